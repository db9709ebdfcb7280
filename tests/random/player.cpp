#include "random/player.hpp"

#include "support/checks.hpp"
#include "support/opencl.hpp"

#include <algorithm>
#include <thread>

namespace random_program {
namespace {

using namespace clmulti;

class Player {
public:
    Player(const Rig& rig, std::uint64_t seed, const Terms& terms)
        : rt_(rig.rt), choose_(rig, seed), terms_(terms),
          large_(choose_.one_in(20) && terms.large) {
        choose_.has_native_tasks = terms.native_tasks;
    }

    void play(const Words& lent) {
        choose_.buffers.push_back({"lent", lent, std::make_shared<Values>(lent.size())});
        for (std::size_t count = choose_.between(2, 8); count > 0; --count) {
            choose_.buffers.push_back(new_buffer());
        }
        static constexpr std::array others{
            &Player::write,     &Player::write,      &Player::read,   &Player::read_later,
            &Player::drop,      &Player::wait,       &Player::record, &Player::run_graph,
            &Player::run_graph, &Player::read_later, &Player::loop};
        for (std::size_t count = choose_.between(10, 60); count > 0; --count) {
            if (choose_.one_in(3)) {
                attempt([&] { (this->*choose_.among(others))(); });
            } else {
                step();
            }
        }
        for (const Mirror& mirror : choose_.buffers) {
            attempt([&] {
                compare(mirror.text() + " at the end", mirror.buffer.read(), mirror.model());
            });
        }
        for (const Promised& promised : readbacks_) {
            attempt([&] { compare(promised.text, promised.readback.get(), promised.expected); });
        }
        while (!attempt([&] { rt_.wait(); })) {
        }
    }

    const std::string& log() const { return log_; }

private:
    struct Promised {
        std::string text;
        Readback<std::uint32_t> readback;
        Values expected;
    };

    struct Recording {
        Graph graph;
        std::vector<Step> steps;
    };

    static void compare(const std::string& what, std::span<const std::uint32_t> actual,
                        std::span<const std::uint32_t> expected) {
        if (const auto result = support::same(actual, expected); !result) {
            throw std::runtime_error(what + ": " + result.message());
        }
    }

    bool attempt(const std::function<void()>& calls) {
        try {
            calls();
        } catch (const Error& error) {
            if (!terms_.errors_allowed) {
                throw;
            }
            note(std::string("threw: ") + error.what());
            return false;
        }
        return true;
    }

    std::string note(const std::string& text) {
        std::string line = std::to_string(++lines_) + ": " + text;
        log_ += "\n  " + line;
        return line;
    }

    Pinned<std::uint32_t> pinned_copy(const Values& values) const {
        auto pinned = rt_.pinned<std::uint32_t>(values.size());
        std::ranges::copy(values, pinned.begin());
        return pinned;
    }

    Mirror new_buffer() {
        const std::size_t size = large_ && choose_.one_in(2)
                                     ? choose_.between(270'000, 600'000)
                                     : choose_.between(terms_.least, terms_.most);
        Mirror mirror{"b" + std::to_string(lines_ + 1), choose_.rig.zeros(size),
                      std::make_shared<Values>(choose_.values(size))};
        Values& values = *mirror.whole;
        if (choose_.one_in(3)) {
            note("make " + mirror.text() + " of zeros");
            values = Values(size);
        } else if (choose_.one_in(10)) {
            note("wrap pinned memory as " + mirror.text());
            mirror.buffer = rt_.wrap(pinned_copy(values));
        } else if (choose_.one_in(10) && !terms_.errors_allowed && !terms_.tight_limit) {
            note("wrap a cl_mem as " + mirror.text());
            const auto memory =
                support::make(clReleaseMemObject, clCreateBuffer, rt_.device(0).native_context(),
                              CL_MEM_COPY_HOST_PTR, mirror.buffer.size_bytes(), values.data());
            mirror.buffer = rt_.wrap<std::uint32_t>(memory.get());
        } else {
            note("make " + mirror.text());
            attempt([&] { mirror.buffer.write(values); });
        }
        return mirror;
    }

    void step() {
        const Step chosen = random_step(choose_);
        note(chosen.text);
        if (is_accepted([&] { events_.push_back(chosen.submit()); })) {
            chosen.simulate();
        }
    }

    /// Makes the same launches often enough for their plan to be used again.
    void loop() {
        if (!choose_.one_in(2)) {
            return;
        }
        const Step body = fusable_step(choose_);
        for (std::size_t count = choose_.between(6, 9); count > 0; --count) {
            note("wait, then " + body.text);
            events_.back().wait();
            if (is_accepted([&] { events_.push_back(body.submit()); })) {
                body.simulate();
            }
            if (choose_.one_in(8)) {
                step();
            }
        }
    }

    /// Three refusals are fair, and they must change nothing.
    bool is_accepted(const std::function<void()>& calls) {
        try {
            calls();
        } catch (const Error& error) {
            const bool too_large =
                terms_.tight_limit &&
                support::mentions(error.what(), {std::to_string(*terms_.tight_limit)});
            // The first call that needs one of the library's own kernels builds it.
            const bool driver_failed = terms_.errors_allowed && error.status() != 0;
            if (!too_large && !driver_failed &&
                !support::mentions(error.what(), {"needs the kernel's rewritten form"})) {
                throw;
            }
            note(std::string("refused: ") + error.what());
            return false;
        }
        return true;
    }

    void order_through_the_driver() {
        note("turn an event into a cl_event, and order later work after it");
        const Device device = rt_.device(choose_.between(0, rt_.device_count() - 1));
        const std::shared_ptr<_cl_event> native(
            choose_.among(events_).native(device.native_context()), clReleaseEvent);
        events_.push_back(rt_.after(native.get()));
    }

    void write() {
        const Mirror to = choose_.slice();
        const Values values = choose_.values(to.size());
        const bool pinned = choose_.one_in(10);
        note("write " + to.text() + (pinned ? " from pinned memory" : ""));
        std::ranges::copy(values, to.model().begin());
        events_.push_back(pinned ? to.buffer.write(pinned_copy(values)) : to.buffer.write(values));
    }

    void read() {
        const Mirror from = choose_.slice();
        if (choose_.one_in(10)) {
            const std::string text = note("read " + from.text() + " to pinned memory");
            const auto pinned = rt_.pinned<std::uint32_t>(from.size());
            from.buffer.read_into(pinned);
            compare(text, pinned, from.model());
        } else {
            const std::string text = note("read " + from.text());
            compare(text, from.buffer.read(), from.model());
        }
    }

    void read_later() {
        const Mirror from = choose_.slice();
        readbacks_.push_back({note("read_async " + from.text()), from.buffer.read_async(),
                              Values(from.model().begin(), from.model().end())});
    }

    void drop() {
        Mirror& mirror = choose_.among(choose_.buffers);
        note("drop " + mirror.name);
        mirror = {};
        mirror = new_buffer();
    }

    void wait() {
        if (choose_.one_in(4) && !terms_.errors_allowed) {
            order_through_the_driver();
            return;
        }
        const Event event = choose_.among(events_);
        if (choose_.one_in(2)) {
            note("wait for an event");
            event.wait();
            return;
        }
        note("poll an event");
        while (!event.done()) {
            std::this_thread::yield();
        }
    }

    void record() {
        Recording& recording = choose_.among(recordings_);
        recording = {};
        for (std::size_t count = choose_.between(1, 6); count > 0; --count) {
            note("record in graph " + std::to_string(&recording - recordings_.data()) + ": " +
                 recording.steps.emplace_back(random_step(choose_)).text);
        }
        const auto calls = [&] {
            for (const Step& recorded : recording.steps) {
                recorded.submit();
            }
        };
        if (!is_accepted([&] { recording.graph = rt_.record(calls); })) {
            recording = {};
        }
        run(recording);
    }

    void run_graph() { run(choose_.among(recordings_)); }

    void run(const Recording& recording) {
        for (std::size_t count = choose_.between(0, 2); count > 0; --count) {
            note("run graph " + std::to_string(&recording - recordings_.data()));
            events_.push_back(recording.graph.run());
            for (const Step& recorded : recording.steps) {
                recorded.simulate();
            }
            const auto& param = choose_.among(choose_.params);
            param.set(choose_.value());
        }
    }

    Runtime rt_;
    Chooser choose_;
    Terms terms_;
    bool large_;
    std::vector<Event> events_{Event()};
    std::vector<Promised> readbacks_;
    std::array<Recording, 2> recordings_;
    std::string log_;
    std::size_t lines_ = 0;
};

} // namespace

testing::AssertionResult play(const Rig& rig, std::uint64_t seed, const Terms& terms,
                              const Words& lent) {
    Player player(rig, seed, terms);
    try {
        player.play(lent);
    } catch (const std::exception& error) {
        return testing::AssertionFailure() << player.log() << "\n" << error.what();
    }
    return testing::AssertionSuccess();
}

} // namespace random_program
