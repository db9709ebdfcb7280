// Large copies between the host and a device, with ordinary and with pinned host memory.
#include "harness/data.hpp"
#include "harness/raw_memory.hpp"
#include "harness/suite.hpp"

#include <future>

namespace clmulti::bench {
namespace {

using Words = std::span<std::uint32_t>;
using ConstWords = std::span<const std::uint32_t>;

struct Transfer {
    bool up = false;
    bool pinned = false;
    /// For raw OpenCL: this many threads stage the data. With none, the driver gets it directly.
    std::size_t threads = 0;
};

/// One contender's buffer. Each call returns when its work is done.
struct Link {
    std::function<void(ConstWords)> write;
    std::function<void(Words)> read;
    std::function<void()> clear;
};

const std::vector<std::uint32_t>& payload(Trial& trial) {
    constexpr std::size_t words_per_mib = (1U << 20U) / sizeof(std::uint32_t);
    return trial.shared("payload", [&] {
        return random_words(trial.target().size(512, 128, 8) * words_per_mib, 1);
    });
}

Words ordinary_memory(Trial& trial) {
    return trial.shared("host", [&] { return std::vector<std::uint32_t>(payload(trial).size()); });
}

void time_transfer(Trial& trial, bool up, const Link& link, Words host) {
    const std::vector<std::uint32_t>& data = payload(trial);
    const auto clear_host = [&] { std::ranges::fill(host, 0); };
    std::ranges::copy(data, host.begin());
    Seconds time{};
    if (up) {
        time = trial.time({[&] { link.write(host); }, link.clear});
        clear_host();
        link.read(host);
    } else {
        link.write(host);
        time = trial.time({[&] { link.read(host); }, clear_host});
    }
    expect_same(host, data);
    trial.result().counters["bytes_per_second"] =
        static_cast<double>(host.size_bytes()) / time.count();
}

/// Moves ordinary memory as a careful programmer would. Each thread takes its share through two
/// pinned chunks, and copies one while the driver moves the other. Each chunk has a queue of its
/// own, so that waiting for it needs no event.
class Stager {
public:
    Stager(const raw::Session& session, cl::Buffer buffer, std::size_t threads)
        : buffer_(std::move(buffer)), threads_(threads), queues_(session, 2 * threads),
          chunks_(session, 2 * threads * chunk_words) {}

    void write(ConstWords host) const {
        on_all_threads(host.size(), [&](std::size_t slot, Elements piece, Elements /*last*/) {
            std::ranges::copy(host.subspan(piece.first, piece.count), chunk(slot));
            if (piece.count > 0) {
                queues_[slot].enqueueWriteBuffer(buffer_, CL_FALSE, piece.first * word_bytes,
                                                 piece.count * word_bytes, chunk(slot));
            }
        });
    }

    void read(Words host) const {
        on_all_threads(host.size(), [&](std::size_t slot, Elements piece, Elements last) {
            std::copy_n(chunk(slot), last.count, host.subspan(last.first).begin());
            if (piece.count > 0) {
                queues_[slot].enqueueReadBuffer(buffer_, CL_FALSE, piece.first * word_bytes,
                                                piece.count * word_bytes, chunk(slot));
            }
        });
    }

private:
    static constexpr std::size_t word_bytes = sizeof(std::uint32_t);
    static constexpr std::size_t chunk_words = (2U << 20U) / word_bytes;

    /// Called when a slot's `last` piece has been moved, to start on the next. Either may be empty.
    using Exchange = std::function<void(std::size_t slot, Elements piece, Elements last)>;

    std::uint32_t* chunk(std::size_t slot) const { return &chunks_.values()[slot * chunk_words]; }

    void move_share(std::size_t thread, std::size_t words, const Exchange& exchange) const {
        std::array<Elements, 2> in_flight{};
        std::size_t turn = 0;
        do {
            const std::size_t first = std::min(words, (turn * threads_ + thread) * chunk_words);
            const Elements piece{first, std::min(chunk_words, words - first)};
            const std::size_t slot = 2 * thread + turn % 2;
            queues_[slot].finish();
            exchange(slot, piece, std::exchange(in_flight[turn % 2], piece));
            queues_[slot].flush();
            ++turn;
        } while (in_flight[0].count + in_flight[1].count > 0);
    }

    void on_all_threads(std::size_t words, const Exchange& exchange) const {
        std::vector<std::future<void>> shares;
        shares.reserve(threads_);
        for (std::size_t thread = 0; thread < threads_; ++thread) {
            shares.push_back(std::async(std::launch::async,
                                        [&, thread] { move_share(thread, words, exchange); }));
        }
        for (std::future<void>& share : shares) {
            share.get();
        }
    }

    cl::Buffer buffer_;
    std::size_t threads_;
    raw::Queues queues_;
    RawPinned<std::uint32_t> chunks_;
};

void raw_transfer(Trial& trial, Transfer transfer) {
    const raw::Session& session = trial.session();
    const std::size_t count = payload(trial).size();
    const cl::CommandQueue queue(session.context, session.device);
    const cl::Buffer buffer = raw_buffer<std::uint32_t>(session, count);
    Link link{[&](ConstWords host) {
                  upload(queue, buffer, host, CL_FALSE);
                  queue.finish();
              },
              [&](Words host) { download(queue, buffer, host); },
              [&] {
                  queue.enqueueFillBuffer(buffer, 0U, 0, count * sizeof(std::uint32_t));
                  queue.finish();
              }};
    std::optional<Stager> stager;
    if (transfer.threads > 0) {
        stager.emplace(session, buffer, transfer.threads);
        link.write = [&](ConstWords host) { stager->write(host); };
        link.read = [&](Words host) { stager->read(host); };
    }
    const auto pin = [&] { return RawPinned<std::uint32_t>(session, count); };
    time_transfer(trial, transfer.up, link,
                  transfer.pinned ? trial.shared("pinned", pin).values() : ordinary_memory(trial));
}

void library_transfer(Trial& trial, Transfer transfer) {
    const Runtime& runtime = trial.runtime();
    const std::size_t count = payload(trial).size();
    const Buffer<std::uint32_t> buffer = runtime.buffer<std::uint32_t>(count);
    const Link link{[&](ConstWords host) { buffer.write(host).wait(); },
                    [&](Words host) { buffer.read_into(host); }, [&] { buffer.fill(0).wait(); }};
    const auto pin = [&] { return runtime.pinned<std::uint32_t>(count); };
    const Stats before = runtime.stats();
    time_transfer(trial, transfer.up, link,
                  transfer.pinned ? Words(trial.shared("pinned", pin)) : ordinary_memory(trial));

    // A copy that was put off, or served from one kept on the host, would look very fast.
    const Stats after = runtime.stats();
    const std::uint64_t moved = transfer.up ? after.bytes_to_devices - before.bytes_to_devices
                                            : after.bytes_from_devices - before.bytes_from_devices;
    if (static_cast<double>(moved) <
        trial.result().counters["rounds"] * static_cast<double>(buffer.size_bytes())) {
        throw std::runtime_error("not every round moved its data, so the time means nothing");
    }
}

const Workloads large_transfers([](Suite& suite) {
    for (const bool pinned : {false, true}) {
        for (const bool up : {true, false}) {
            const std::string workload = std::string(up ? "transfer.up" : "transfer.down") +
                                         (pinned ? "_pinned" : "_vector");
            suite.add(workload, "raw", [=](Trial& trial) { raw_transfer(trial, {up, pinned}); });
            for (const std::size_t threads : {8U, 16U}) {
                if (!pinned) {
                    suite.add(workload, counted("raw_staged", threads, "thread"),
                              [=](Trial& trial) {
                                  raw_transfer(trial, {up, false, threads});
                              });
                }
            }
            suite.add(workload, "clmulti", [=](Trial& trial) {
                library_transfer(trial, {up, pinned});
            });
        }
    }
});

} // namespace
} // namespace clmulti::bench
