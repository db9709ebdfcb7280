// The commands that the interface would make for each call.
#include "rig.hpp"

namespace clmulti::detail::simulation {
namespace {

HostBytes held_copy(const Bytes& values) {
    const auto copy = std::make_shared<Bytes>(values);
    return {Place::on_host(copy->data()), copy};
}

} // namespace

Devices devices_of(std::size_t count, std::size_t capacity_bytes) {
    Devices devices(count, roomy_device);
    for (DeviceTraits& device : devices) {
        device.capacity_bytes = capacity_bytes;
    }
    return devices;
}

void fake_kernel(const std::uint8_t* x, std::span<std::uint8_t> y, Word factor) {
    std::uint8_t* const out = y.data();
    for (std::size_t i = 0, size = y.size(); i < size; ++i) {
        out[i] = static_cast<std::uint8_t>(out[i] * factor + (x != nullptr ? x[i] : 0) + 1);
    }
}

Command on(std::size_t device, Command command) {
    command.device = device_at(device);
    return command;
}

Command write_of(const Slice& to, const Bytes& values) {
    return {{}, Write{held_copy(values)}, {to.access(Mode::Overwrite)}};
}

Command read_of(const Slice& from, Bytes& values) {
    values.assign(from.range.size(), 0xdd);
    return {{}, Read{{Place::on_host(values.data())}}, {from.access(Mode::Read)}};
}

Command fill_of(const Slice& to, std::uint8_t value) {
    return {{}, Fill{held_copy({value}), 1}, {to.access(Mode::Overwrite)}};
}

Command copy_of(const Slice& from, const Slice& to) {
    return {{}, Copy{}, {from.access(Mode::Read), to.access(Mode::Overwrite)}};
}

Command host_task_of(const Slice& slice, Mode mode) {
    const auto task = [mode](std::span<const std::span<std::byte>> data) {
        if (mode != Mode::Read) {
            fake_kernel(nullptr, {reinterpret_cast<std::uint8_t*>(data[0].data()), data[0].size()},
                        5);
        }
    };
    return {{},
            std::make_shared<HostCall>(HostCall{task, {slice.range.size()}}),
            {slice.access(mode, 0)}};
}

Command native_task_of(const Slice& slice) {
    return {{},
            std::make_shared<NativeCall>(NativeCall{{}, {{nullptr, 0, slice.range.size()}}, {1}}),
            {slice.access(Mode::ReadWrite, 0)}};
}

Command group_of(std::vector<Command> commands) {
    return {{}, Group{std::make_shared<const std::vector<Command>>(std::move(commands))}};
}

std::shared_ptr<GraphState> graph_of(const Devices& devices, std::vector<Command> commands,
                                     std::vector<ParamSite> sites) {
    auto graph = std::make_shared<GraphState>();
    graph->commands = std::move(commands);
    graph->sites = std::move(sites);
    analyse_graph(*graph, devices);
    return graph;
}

} // namespace clmulti::detail::simulation
