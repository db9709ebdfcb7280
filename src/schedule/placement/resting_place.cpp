#include "schedule/placement/resting_place.hpp"

#include "schedule/data/residency.hpp"

namespace clmulti::detail {
namespace {

/// Where the bytes were last used. If they never were, `otherwise`, provided that the buffer fits.
DeviceIndex last_used_on(const Access& access, DeviceIndex otherwise, const Devices& devices) {
    const BufferState& buffer = *access.buffer;
    if (buffer.anchor != nullptr) {
        return buffer.anchor->device();
    }
    const Replica* latest = nullptr;
    for (const auto& replica : buffer.replicas) {
        if (replica->extent.contains(access.range) &&
            (latest == nullptr || replica->last_use > latest->last_use)) {
            latest = replica.get();
        }
    }
    if (latest != nullptr) {
        return latest->device();
    }
    const Demand whole{access.buffer, buffer.whole()};
    return otherwise != the_host && fit_on(devices[otherwise], {&whole, 1}) ? otherwise : the_host;
}

} // namespace

DeviceIndex resting_place(const Command& store, const Devices& devices) {
    const Access& source = store.accesses.front();
    const Access& target = store.accesses.back();
    // With several devices, new data waits on the host until a launch shows which one wants it.
    const DeviceIndex beside_source =
        last_used_on(source, devices.size() == 1 ? device_at(0) : the_host, devices);
    if (!std::holds_alternative<Copy>(store.action)) {
        return beside_source;
    }
    // A small buffer that is replaced as a whole follows its source. Moving it later costs no more.
    const DeviceIndex usual = last_used_on(target, beside_source, devices);
    const bool follows =
        usual != beside_source && usual != the_host && beside_source != the_host &&
        target.buffer->anchor == nullptr && target.range == target.buffer->whole() &&
        target.range.size() <=
            std::min(largest_small_transfer, devices[beside_source].capacity_bytes / 4) &&
        bytes_missing(*source.buffer, source.range, usual) > 0;
    return follows ? beside_source : usual;
}

} // namespace clmulti::detail
