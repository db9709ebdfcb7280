#include "conformance/fixture.hpp"

#include <map>

namespace {

class RigCache : public testing::Environment {
public:
    const Rig& get(const Options& options) {
        return rigs_.try_emplace({options.devices, options.sub_devices}, options).first->second;
    }
    void TearDown() override { rigs_.clear(); }

private:
    using Setting = std::optional<std::string>;
    std::map<std::pair<Setting, Setting>, Rig> rigs_;
};

auto* const rig_cache = static_cast<RigCache*>(testing::AddGlobalTestEnvironment(new RigCache));

} // namespace

SharedRig::SharedRig(const Options& options) : Rig(rig_cache->get(options)) {}

NoRuntime::NoRuntime() { rig_cache->TearDown(); }

std::size_t Counting::devices_used() const {
    const Stats now = rt_.stats();
    std::size_t used = 0;
    for (std::size_t i = 0; i < now.launches_by_device.size(); ++i) {
        used += now.launches_by_device[i] > before_.launches_by_device.at(i) ? 1 : 0;
    }
    return used;
}
