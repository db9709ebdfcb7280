#include "execute/launch/slab_arguments.hpp"

namespace clmulti::detail {
namespace {

std::uintptr_t pointer_for(const LaunchList& list, MemberIndex index, const Reach& reach) {
    const Member& member = list.members[index];
    return static_cast<std::uintptr_t>(
        list.words_of(member)[list.kernel_of(member).first_word[reach.parameter]]);
}

} // namespace

bool has_slice_of_slab(const SlabSpace& slabs, const LaunchList& list, MemberIndex member) {
    return std::ranges::any_of(list.reaches_of(member), [&](const Reach& reach) {
        return reach.parameter != no_parameter &&
               pointer_for(list, member, reach) != slabs.block_start(reach.addresses.begin);
    });
}

std::vector<PlainArgument> plain_arguments_of(const SlabSpace& slabs, const LaunchList& list,
                                              MemberIndex member, DeviceIndex device) {
    const std::span<const PlainArgument> own = list.plain_of(member);
    std::vector<PlainArgument> all(own.begin(), own.end());
    for (const Reach& reach : list.reaches_of(member)) {
        if (reach.parameter == no_parameter) {
            continue;
        }
        const std::uintptr_t start = slabs.block_start(reach.addresses.begin);
        const ByteRange touched{reach.addresses.begin - start, reach.addresses.end - start};
        const auto known = std::ranges::find(all, reach.parameter, &PlainArgument::parameter);
        if (known != all.end()) {
            known->touched = known->touched.hull(touched);
            known->writes |= reach.writes;
        } else {
            const Place pointer{MemoryKind::Plain, device, slabs.block_buffer(start),
                                pointer_for(list, member, reach) - start};
            all.push_back({member, reach.parameter, pointer, touched, reach.writes});
        }
    }
    return all;
}

} // namespace clmulti::detail
