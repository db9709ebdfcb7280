// The meaning of Options::devices.
#include <clmulti/error.hpp>

#include "platform/discovery.hpp"

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace clmulti::detail {
namespace {

using DeviceList = std::vector<DeviceInfo>;

/// Two drivers for one piece of hardware would compete for it.
bool same_hardware(const DeviceInfo& a, const DeviceInfo& b, const Identify& identify) {
    if (a.native == b.native || a.platform == b.platform) {
        return a.native == b.native;
    }
    if (a.kind == DeviceKind::Cpu && b.kind == DeviceKind::Cpu) {
        return true;
    }
    // Names are the last resort: drivers name one GPU differently, and two like GPUs the same.
    return is_same(identify(a), identify(b)).value_or(a.name == b.name);
}

DeviceList each_once(const DeviceList& all, std::initializer_list<DeviceKind> kinds,
                     const Identify& identify) {
    DeviceList chosen;
    for (const DeviceInfo& device : all) {
        const auto is_twin = [&](const DeviceInfo& other) {
            return same_hardware(device, other, identify);
        };
        if (std::ranges::count(kinds, device.kind) > 0 && std::ranges::none_of(chosen, is_twin)) {
            chosen.push_back(device);
        }
    }
    return chosen;
}

DeviceList default_choice(const DeviceList& all, const Identify& identify) {
    const DeviceList fast = each_once(all, {DeviceKind::Gpu, DeviceKind::Accelerator}, identify);
    return fast.empty() ? DeviceList{all.front()} : fast;
}

DeviceList matching(const DeviceList& all, const std::string& term, const Identify& identify) {
    if (boost::iequals(term, "all")) {
        return all;
    }
    if (boost::iequals(term, "gpu")) {
        return each_once(all, {DeviceKind::Gpu}, identify);
    }
    if (boost::iequals(term, "cpu")) {
        return each_once(all, {DeviceKind::Cpu}, identify);
    }
    const bool is_index = boost::all(term, boost::is_digit());
    DeviceList found;
    std::ranges::copy_if(all, std::back_inserter(found), [&](const DeviceInfo& device) {
        return is_index
                   ? term == std::to_string(device.index)
                   : boost::icontains(device.name, term) || boost::icontains(device.platform, term);
    });
    return found;
}

[[noreturn]] void refuse_term(const DeviceList& all, const std::string& term) {
    std::string message = fmt::format("no device matches '{}'. The devices are:", term);
    for (const DeviceInfo& device : all) {
        message += fmt::format("\n  {}: {} ({})", device.index, device.name, device.platform);
    }
    throw Error(message);
}

} // namespace

DeviceList choose_devices(const DeviceList& all, std::string_view selection,
                          const Identify& identify) {
    if (boost::all(selection, boost::is_space())) {
        return default_choice(all, identify);
    }
    std::vector<std::string> terms;
    boost::split(terms, selection, [](char c) { return c == ','; });
    DeviceList chosen;
    for (const std::string& term : terms) {
        const DeviceList found = matching(all, boost::trim_copy(term), identify);
        if (found.empty()) {
            refuse_term(all, term);
        }
        for (const DeviceInfo& device : found) {
            if (std::ranges::count(chosen, device.index, &DeviceInfo::index) == 0) {
                chosen.push_back(device);
            }
        }
    }
    return chosen;
}

} // namespace clmulti::detail
