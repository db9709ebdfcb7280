// Large copies between the host and a device, with ordinary and with pinned host memory.
#include "harness/data.hpp"
#include "harness/raw_memory.hpp"
#include "harness/suite.hpp"

namespace clmulti::bench {
namespace {

using Words = std::span<std::uint32_t>;
using ConstWords = std::span<const std::uint32_t>;

struct Transfer {
    bool up = false;
    bool pinned = false;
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

void raw_transfer(Trial& trial, Transfer transfer) {
    const raw::Session& session = trial.session();
    const std::size_t count = payload(trial).size();
    const cl::CommandQueue queue(session.context, session.device);
    const cl::Buffer buffer = raw_buffer<std::uint32_t>(session, count);
    const Link link{[&](ConstWords host) {
                        upload(queue, buffer, host, CL_FALSE);
                        queue.finish();
                    },
                    [&](Words host) { download(queue, buffer, host); },
                    [&] {
                        queue.enqueueFillBuffer(buffer, 0U, 0, count * sizeof(std::uint32_t));
                        queue.finish();
                    }};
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
            suite.add(workload, "clmulti", [=](Trial& trial) {
                library_transfer(trial, {up, pinned});
            });
        }
    }
});

} // namespace
} // namespace clmulti::bench
