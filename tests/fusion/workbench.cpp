#include "workbench.hpp"

#include "execute/copy/copies.hpp"
#include "execute/launch/lone_launch.hpp"
#include "execute/launch/merged_launch.hpp"

#include <bit>
#include <numeric>

namespace clmulti::detail::test {
namespace {

Topology topology_for(Making making) {
    Topology topology = test_devices();
    for (OpenDevice& open : topology) {
        // A workbench waits for each compile, so no two threads are in the driver at once.
        open.quirks.single_threaded = false;
        if (open.quirks.shares_host_cores) {
            // A CPU's running work-groups make progress, and its atomics order all memory.
            open.quirks.fusing = {
                making == Making::Loops ? Fusing::Style::Loops : Fusing::Style::Groups, true};
            open.quirks.inline_row_bytes = making == Making::GroupsByValue ? 768 : 0;
            // So that small tests give a work-item several turns.
            open.quirks.items_per_unit = 256;
        }
    }
    return topology;
}

} // namespace

std::string name_of_making(const testing::TestParamInfo<Making>& info) {
    return std::array{"Loops", "Groups", "GroupsByValue"}.at(static_cast<std::size_t>(info.param));
}

bool Workbench::supports(Making making) {
    return making == Making::Groups || test_devices()[first_device].quirks.shares_host_cores;
}

Workbench::Workbench(Making making, std::size_t memory_words, const std::filesystem::path& cache)
    : start(memory_words), topology_(topology_for(making)), builder_(topology_, cache),
      queue_(create_queue(device(), false)),
      storage_(
          memory_
              .allocate({first_device, device().info.has_svm ? MemoryKind::Svm : MemoryKind::Slab,
                         4 * memory_words})
              .value_or(Storage{})) {
    std::minstd_rand random(1);
    for (std::uint32_t& word : start) {
        word = std::bit_cast<std::uint32_t>(1.0F) | (static_cast<std::uint32_t>(random()) >> 8);
    }
}

BuiltProgram& Workbench::program(const Source& source) {
    std::shared_ptr<BuiltProgram>& program = programs_[{source.text, source.flags}];
    if (!program) {
        program = builder_.build(source);
    }
    return *program;
}

std::shared_ptr<KernelState> Workbench::kernel(const Source& source, std::string_view name) {
    const std::shared_ptr<BuiltKernel> built = program(source).kernel(name);
    return std::make_shared<KernelState>(built->signature(), built);
}

std::size_t Workbench::family(KernelState& kernel) const {
    return fusion_family(kernel, device(), first_device);
}

std::shared_ptr<FusedForm>
Workbench::fuse(const std::vector<std::shared_ptr<KernelState>>& kernels) const {
    for (const auto& kernel : kernels) {
        if (family(*kernel) == 0 || family(*kernel) != family(*kernels.front())) {
            throw Error(kernel->signature.name + " is not of the family: " + why_unfused(*kernel));
        }
    }
    auto form = start_fusing(kernels, first_device);
    await_fusing(*kernels.front()->built);
    return form;
}

std::shared_ptr<FusedForm> Workbench::fuse(const Parts& parts) const {
    std::vector<std::shared_ptr<KernelState>> kernels;
    for (const LaunchList::Kernel& kernel : list_of(parts).kernels) {
        kernels.push_back(kernel.state);
    }
    auto form = fuse(kernels);
    if (form->state != FusedForm::State::Ready) {
        std::string reasons = "cannot fuse:";
        for (const auto& kernel : kernels) {
            reasons += "\n" + kernel->signature.name + ": " + why_unfused(*kernel);
        }
        throw Error(reasons);
    }
    return form;
}

LaunchList Workbench::list_of(const Parts& parts) const {
    LaunchList list;
    list.allocations.push_back(storage_.place.allocation);
    std::vector<Call> calls;
    for (const std::vector<Call>& part : parts) {
        calls.insert(calls.end(), part.begin(), part.end());
    }
    for (const Call& call : calls) {
        auto kernel = std::ranges::find(list.kernels, call.kernel, &LaunchList::Kernel::state);
        if (kernel == list.kernels.end()) {
            kernel = list.kernels.insert(kernel, {call.kernel});
        }
        // An effort at which a CPU cuts small launches into pieces too.
        list.members.push_back({.kernel = static_cast<std::uint16_t>(kernel - list.kernels.begin()),
                                .range = static_cast<std::uint32_t>(list.ranges.size()),
                                .first_word = static_cast<std::uint32_t>(list.words.size()),
                                .first_reach = static_cast<std::uint32_t>(list.reaches.size()),
                                .effort = 50});
        const std::vector<Parameter>& parameters = call.kernel->signature.parameters;
        for (std::size_t p = 0; p < parameters.size(); ++p) {
            const auto address = static_cast<std::size_t>(call.words[call.kernel->first_word[p]]);
            if (is_buffer(parameters[p]) && address != 0) {
                list.reaches.push_back({{address, address + 1}, {}, static_cast<std::uint16_t>(p)});
            }
        }
        list.ranges.push_back(call.range);
        list.words.insert(list.words.end(), call.words.begin(), call.words.end());
    }
    return list;
}

Merged Workbench::plan_of(const Parts& parts, std::shared_ptr<FusedForm> form, Way way,
                          std::size_t group_size) {
    Merged fused{std::move(form), way, {group_size, 1, 1}};
    for (const std::vector<Call>& part : parts) {
        fused.members.resize(fused.members.size() + part.size());
        fused.ends.push_back(static_cast<std::uint32_t>(fused.members.size()));
    }
    std::iota(fused.members.begin(), fused.members.end(), 0);
    return fused;
}

void Workbench::enqueue(const std::function<void(const Enqueuer&)>& commands) {
    Held held;
    commands({device(), first_device, memory_, queue_(), held, false, &queue_scratch_});
    check(queue_.finish(), "clFinish");
}

void Workbench::run(const LaunchList& list, Merged& fused, bool keeps_table) {
    enqueue([&](const Enqueuer& to) { enqueue_merged(to, moves_, list, fused, keeps_table); });
}

void Workbench::run_alone(const LaunchList& list) {
    enqueue([&](const Enqueuer& to) {
        for (MemberIndex member = 0; member < list.members.size(); ++member) {
            enqueue_lone(to, moves_, list, {member});
        }
    });
}

Contents Workbench::after(const std::function<void()>& work) {
    const auto copy = [&](const Place& from, const Place& target) {
        enqueue([&](const Enqueuer& to) {
            enqueue_move(to, moves_, {from, target, 4 * start.size()});
        });
    };
    Contents result(start.size());
    copy(Place::on_host(start.data()), storage_.place);
    work();
    copy(storage_.place, Place::on_host(result.data()));
    return result;
}

testing::AssertionResult Workbench::agrees(const Parts& parts,
                                           const std::shared_ptr<FusedForm>& form, Way way,
                                           std::size_t group_size) {
    const LaunchList list = list_of(parts);
    Merged fused = plan_of(parts, form, way, group_size);
    const Contents expected = after([&] { run_alone(list); });
    if (expected == start) {
        return testing::AssertionFailure() << "the launches change nothing";
    }
    // The second run finds the counters as the first left them, and takes the kept table.
    for (const char* which : {"first", "second"}) {
        const Contents found = after([&] { run(list, fused, true); });
        if (const auto [a, b] = std::ranges::mismatch(found, expected); a != found.end()) {
            return testing::AssertionFailure()
                   << "way " << static_cast<int>(way) << ", " << which << " run: word "
                   << a - found.begin() << " is " << *a << ", not " << *b;
        }
    }
    return testing::AssertionSuccess();
}

} // namespace clmulti::detail::test
