#include "execute/queues/beacon.hpp"

#include <numeric>

namespace clmulti::detail {
namespace {

std::atomic_ref<std::uint32_t> word_in(const std::shared_ptr<void>& memory) {
    return std::atomic_ref(*static_cast<std::uint32_t*>(memory.get()));
}

} // namespace

Beacon::Beacon(cl::Buffer numbers, std::shared_ptr<void> word)
    : numbers_(std::move(numbers)), word_(std::move(word)) {
    word_in(word_) = 0;
}

std::uint64_t Beacon::send(cl_command_queue queue) {
    constexpr std::size_t bytes = sizeof(std::uint32_t);
    const std::uint64_t signal = ++std::atomic_ref(sent_);
    const cl_int status =
        clEnqueueReadBuffer(queue, numbers_(), CL_FALSE, signal % capacity * bytes, bytes,
                            word_.get(), 0, nullptr, nullptr);
    if (status != CL_SUCCESS) {
        --std::atomic_ref(sent_);
        throw_status(status, "clEnqueueReadBuffer");
    }
    silent_since_ = 0;
    check(clFlush(queue), "clFlush");
    return signal;
}

std::uint64_t Beacon::arrived() const {
    // In this order, so that the word is never ahead of the count.
    const std::uint32_t word = word_in(word_).load(std::memory_order_acquire);
    const std::uint64_t sent = std::atomic_ref(sent_).load();
    return sent - (sent - word) % capacity;
}

cl_int Beacon::check_health(cl_command_queue queue, double time) {
    constexpr double longest_silence = 5e-3;
    if (silent_since_ > 0 && time - silent_since_ < longest_silence) {
        return CL_SUCCESS;
    }
    // A flush reports a fault of the device, which a marker's status does not.
    return std::exchange(silent_since_, time) > 0 ? clFlush(queue) : CL_SUCCESS;
}

std::optional<Beacon> Beacons::make(DeviceIndex device) {
    const OpenDevice& open = topology_[device];
    if (!open.quirks.events_wait_for_all || !open.quirks.fails_as_a_whole) {
        return std::nullopt;
    }
    PinnedPool& pinned = memory_.staging(device);
    std::shared_ptr<void> word = pinned.allocate(sizeof(std::uint32_t));
    if (!pinned.pins()) {
        return std::nullopt;
    }
    const std::scoped_lock lock(mutex_);
    if (numbers_[device]() == nullptr) {
        std::vector<std::uint32_t> numbers(Beacon::capacity);
        std::iota(numbers.begin(), numbers.end(), 0);
        numbers_[device] = create<cl::Buffer>("clCreateBuffer", clCreateBuffer, open.context(),
                                              cl_mem_flags{CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR},
                                              std::span(numbers).size_bytes(), numbers.data());
    }
    return Beacon(numbers_[device], std::move(word));
}

} // namespace clmulti::detail
