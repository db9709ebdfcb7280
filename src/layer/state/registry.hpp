// Finds the layer's record of one of the driver's objects.
#pragma once

#include "common/immortal.hpp"
#include "platform/opencl.hpp"

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace clmulti::detail::layer {

/// A record lives while the program holds a reference to its object, or another record holds it.
/// It owns one of the driver's references, so the handle cannot be given to a new object meanwhile.
/// That one also stands for the program's first, so the driver's count is what the program expects.
template <class Record> class Registry {
public:
    using Handle = typename Record::Handle;

    /// Makes the record of an object that the program has just created.
    template <class... Arguments> static Record& add(Handle handle, Arguments&&... arguments) {
        Registry& all = immortal<Registry>();
        const std::shared_ptr<Record> record(
            new Record(handle, std::forward<Arguments>(arguments)...), [handle](Record* ending) {
                immortal<Registry>().erase(handle);
                delete ending;
            });
        const std::scoped_lock lock(all.mutex_);
        all.entries_[handle] = {record.get(), record, 1};
        return *record;
    }

    /// Null for a handle that is not known. The caller's reference keeps the result alive.
    static Record* find(Handle handle) {
        // A launch looks up about ten handles, so each thread remembers some and takes no lock.
        struct Recent {
            Handle handle = nullptr;
            Record* record = nullptr;
            std::uint64_t erasures = 0;
        };
        constexpr std::size_t remembered = std::is_same_v<Handle, cl_mem> ? 2039 : 61;
        constinit thread_local std::array<Recent, remembered> recents{};
        Recent& recent = recents[reinterpret_cast<std::uintptr_t>(handle) % recents.size()];
        const std::uint64_t erasures = erasures_so_far.load(std::memory_order_acquire);
        if (recent.handle != handle || recent.erasures != erasures || recent.record == nullptr) {
            recent = {handle, look_up(handle), erasures};
        }
        return recent.record;
    }

    /// As find(), for a handle to which the caller has no reference, such as that of an event's
    /// queue.
    static std::shared_ptr<Record> share(Handle handle) {
        Registry& all = immortal<Registry>();
        const std::scoped_lock lock(all.mutex_);
        const auto found = all.entries_.find(handle);
        return found == all.entries_.end() ? nullptr
                                           : found->second.record->weak_from_this().lock();
    }

    /// The references that the program holds.
    static std::size_t references(Handle handle) {
        Registry& all = immortal<Registry>();
        const std::scoped_lock lock(all.mutex_);
        const auto found = all.entries_.find(handle);
        return found == all.entries_.end() ? 0 : found->second.references;
    }

    /// These two say whether the record's own reference serves, so that the driver is not told.
    static bool retain(Handle handle) {
        Registry& all = immortal<Registry>();
        const std::scoped_lock lock(all.mutex_);
        const auto found = all.entries_.find(handle);
        if (found == all.entries_.end()) {
            return false;
        }
        Entry& entry = found->second;
        if (entry.references == 0 && !(entry.held = entry.record->weak_from_this().lock())) {
            return false;
        }
        return ++entry.references == 1;
    }

    static bool release(Handle handle) {
        Registry& all = immortal<Registry>();
        std::shared_ptr<Record> last; // Goes after the lock.
        const std::scoped_lock lock(all.mutex_);
        const auto found = all.entries_.find(handle);
        if (found != all.entries_.end() && found->second.references > 0 &&
            --found->second.references == 0) {
            last = std::move(found->second.held);
        }
        return last != nullptr;
    }

    static std::vector<std::shared_ptr<Record>> all_records() {
        Registry& all = immortal<Registry>();
        std::vector<std::shared_ptr<Record>> records;
        const std::scoped_lock lock(all.mutex_);
        for (const auto& [handle, entry] : all.entries_) {
            if (auto record = entry.record->weak_from_this().lock()) {
                records.push_back(std::move(record));
            }
        }
        return records;
    }

private:
    struct Entry {
        Record* record = nullptr;
        /// While `references` is above 0.
        std::shared_ptr<Record> held;
        std::size_t references = 0;
    };

    static Record* look_up(Handle handle) {
        Registry& all = immortal<Registry>();
        const std::scoped_lock lock(all.mutex_);
        const auto found = all.entries_.find(handle);
        return found == all.entries_.end() ? nullptr : found->second.record;
    }

    void erase(Handle handle) {
        const std::scoped_lock lock(mutex_);
        entries_.erase(handle);
        ++erasures_so_far;
    }

    static inline std::atomic<std::uint64_t> erasures_so_far = 0;

    std::mutex mutex_;
    std::unordered_map<Handle, Entry> entries_;
};

} // namespace clmulti::detail::layer
