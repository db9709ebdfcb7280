#include "execute/copy/bulk_copier.hpp"

#include "execute/clock.hpp"
#include "execute/copy/copies.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

namespace clmulti::detail {
namespace {

/// Threads queue up in the driver, for about 20 µs a chunk, so smaller chunks are no faster.
constexpr std::size_t largest_chunk = 2 * mib;
/// A chunk that has taken longer may have failed.
constexpr double patience_seconds = 5e-3;

std::size_t most_copy_threads() {
    return std::clamp<std::size_t>(std::thread::hardware_concurrency() * 3 / 4, 1, 12);
}

} // namespace

/// One thread's part. Each chunk is loaded into a slot and then drained from it, by a command or,
/// at a host end, by memcpy.
class BulkCopier::Pipe {
public:
    /// `shared_target` is null if it has a queue of its own for the target.
    Pipe(BulkCopier& copier, const Move& move, std::size_t chunk_bytes, Channel* shared_target)
        : copier_(copier), move_(move), chunk_bytes_(chunk_bytes),
          target_(shared_target != nullptr ? *shared_target : own_target_) {}
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;

    /// After an error, commands may still be using the slots.
    ~Pipe() {
        for (Channel* channel : {&source_, &target_}) {
            const std::scoped_lock lock(channel->mutex);
            if (!is_done_ && channel->queue.handle() != nullptr) {
                clFinish(channel->queue.handle());
            }
        }
    }

    void run(std::atomic<std::size_t>& next_offset) {
        Slot* loading = nullptr;
        for (std::size_t turn = 0;; ++turn) {
            const std::size_t offset = next_offset.fetch_add(chunk_bytes_);
            if (offset >= move_.bytes) {
                break;
            }
            Slot& slot = slots_[turn % slots_.size()];
            load(slot, offset);
            drain(std::exchange(loading, &slot));
        }
        drain(loading);
        std::ranges::for_each(slots_, finish);
        is_done_ = true;
        copier_.give_back(move_.from.device, std::move(source_.queue));
        copier_.give_back(move_.to.device, std::move(own_target_.queue));
    }

private:
    struct Slot {
        std::shared_ptr<void> memory;
        std::size_t offset = 0;
        Held held;
        /// Where its commands have no events: their queue, and the signal that follows them.
        Channel* channel = nullptr;
        std::uint64_t signal = 0;
    };

    static void finish(Slot& slot) {
        for (const cl::Event& event : slot.held.events) {
            check(clWaitForEvents(1, &event()), "clWaitForEvents");
        }
        if (Channel* channel = std::exchange(slot.channel, nullptr)) {
            auto& [handle, beacon] = channel->queue;
            for (const double start = now(); beacon && beacon->arrived() < slot.signal;) {
                // Seldom, so as not to stand in the way of threads that have a chunk to send.
                if (now() - start > patience_seconds) {
                    const std::scoped_lock lock(channel->mutex);
                    check(beacon->check_health(handle(), now()), "the copy");
                }
                relax_after(now() - start);
            }
        }
        slot.held = {};
    }

    static Place place_of(const Slot& slot) {
        return Place::on_host(slot.memory.get(), MemoryKind::Pinned);
    }

    void load(Slot& slot, std::size_t offset) {
        finish(slot);
        if (!slot.memory) {
            const bool for_source =
                move_.to.is_host() || !copier_.topology_[move_.to.device].quirks.prefers_pinned;
            const DeviceIndex device =
                for_source && !move_.from.is_host() ? move_.from.device : move_.to.device;
            slot.memory = copier_.memory_.staging(device).allocate(chunk_bytes_);
        }
        slot.offset = offset;
        start(slot, move_.from + offset, place_of(slot), source_);
    }

    void drain(Slot* slot) {
        if (slot != nullptr) {
            finish(*slot);
            start(*slot, place_of(*slot), move_.to + slot->offset, target_);
        }
    }

    void start(Slot& slot, const Place& from, const Place& to, Channel& channel) {
        const Move hop{from, to, std::min(chunk_bytes_, move_.bytes - slot.offset)};
        const DeviceIndex device = from.is_host() ? to.device : from.device;
        if (device == the_host) {
            move_on_host(hop);
            return;
        }
        const std::scoped_lock lock(channel.mutex);
        Queue& queue = channel.queue;
        if (queue.handle() == nullptr) {
            queue = copier_.take_queue(device);
        }
        enqueue_move({copier_.topology_[device], device, copier_.memory_, queue.handle(), slot.held,
                      !queue.beacon},
                     copier_.kernels_, hop);
        if (queue.beacon) {
            slot.signal = queue.beacon->send(queue.handle());
            slot.channel = &channel;
        } else {
            check(clFlush(queue.handle()), "clFlush");
        }
    }

    BulkCopier& copier_;
    const Move& move_;
    std::size_t chunk_bytes_;
    std::array<Slot, 3> slots_;
    Channel source_;
    Channel own_target_;
    Channel& target_;
    bool is_done_ = false;
};

BulkCopier::BulkCopier(const Topology& topology, const Memory& memory, MoveKernels& kernels,
                       Beacons& beacons)
    : topology_(topology), memory_(memory), kernels_(kernels), beacons_(beacons),
      idle_queues_(topology.size()), workers_(most_copy_threads()) {}

std::size_t BulkCopier::threads_for(const Move& move) const {
    // Between devices no core copies anything.
    if (!move.from.is_host() && !move.to.is_host()) {
        return 1;
    }
    return std::clamp<std::size_t>(move.bytes / largest_chunk, 1, most_copy_threads());
}

void BulkCopier::copy(const Move& move) {
    const std::size_t threads = threads_for(move);
    const std::size_t chunk_bytes = std::min(move.bytes, largest_chunk);
    std::atomic<std::size_t> next_offset = 0;
    Channel shared;
    Channel* const target = threads > 1 && move.to.is_in_cl_mem() ? &shared : nullptr;
    const auto work = [&] { Pipe(*this, move, chunk_bytes, target).run(next_offset); };
    if (threads == 1) {
        work();
        return;
    }
    std::vector<std::future<void>> parts;
    for (std::size_t i = 0; i < threads; ++i) {
        const auto part = std::make_shared<std::packaged_task<void()>>(work);
        parts.push_back(part->get_future());
        workers_.post([part] { (*part)(); });
    }
    // All must have ended before one's error leaves this frame.
    std::ranges::for_each(parts, &std::future<void>::wait);
    std::ranges::for_each(parts, &std::future<void>::get);
    give_back(move.to.device, std::move(shared.queue));
}

BulkCopier::Queue BulkCopier::take_queue(DeviceIndex device) {
    const std::scoped_lock lock(mutex_);
    std::vector<Queue>& idle = idle_queues_[device];
    if (idle.empty()) {
        return {create_queue(topology_[device], false), beacons_.make(device)};
    }
    Queue queue = std::move(idle.back());
    idle.pop_back();
    return queue;
}

void BulkCopier::give_back(DeviceIndex device, Queue queue) {
    if (queue.handle() != nullptr) {
        const std::scoped_lock lock(mutex_);
        idle_queues_[device].push_back(std::move(queue));
    }
}

} // namespace clmulti::detail
