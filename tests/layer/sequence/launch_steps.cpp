// Steps that launch kernels: one at a time, and in long runs that the layer can merge.
#include "layer/sequence/player.hpp"

namespace layer_test {
namespace {

/// In the order of buffer_kernels.cl. Copy and Fill stand for small transfers among launches.
enum class Op : std::uint8_t { Scale, Add, Blur, Scatter, Stamp, Mirror, Blend, Copy, Fill };
constexpr std::array op_names{"scale",  "add",   "blur", "scatter", "stamp",
                              "mirror", "blend", "copy", "fill"};
constexpr std::size_t kernel_count = 7;

struct Launch {
    Op op = Op::Scale;
    const Buffer* source = nullptr;
    const Buffer* target = nullptr;
    /// The kernel's `from`, `to` and `a`.
    std::array<Word, 3> numbers{};
    cl_uint dimensions = 1;
    std::array<std::size_t, 2> global{256, 1};
    std::array<std::size_t, 2> local{16, 1};
    std::array<std::size_t, 2> offset{};
    bool has_local = true;
    Kernel* kernel = nullptr;

    const char* name() const { return op_names.at(static_cast<std::size_t>(op)); }
};

/// `is_regular` keeps to whole windows and one range, as the loops of real programs do.
Launch plan_launch(Script& script, Op op, const Buffer& source, const Buffer& target,
                   bool is_regular) {
    Launch launch{op, &source, &target};
    const std::size_t from = script.below(std::min<std::size_t>(source.words / window, 16));
    const std::size_t to = script.below(std::min<std::size_t>(target.words / window, 16));
    // One launch may use two windows of one buffer, but not a buffer beside its sub-buffer.
    if (source.storage == target.storage && (&source != &target || from == to)) {
        launch.op = Op::Scale;
        launch.source = &target;
    }
    launch.numbers = {static_cast<Word>(from * window), static_cast<Word>(to * window),
                      script.word()};
    if (is_regular) {
        return launch;
    }
    launch.numbers[1] += script.among<Word>({0, 0, 1, 7});
    launch.global[0] = script.among<std::size_t>({64, 256});
    launch.has_local = launch.op == Op::Mirror || script.one_in(2);
    if (launch.op == Op::Stamp && script.one_in(2)) {
        launch.dimensions = 2;
        launch.global = {32, 4};
        launch.local = {16, 2};
    }
    if (script.one_in(6)) {
        // PoCL 5 aborts if launches of a kernel overlap that differ in their offsets, but not in
        // their local sizes.
        launch.offset[0] = 16;
        launch.local[0] = 8;
        launch.has_local = true;
    }
    if (launch.op == Op::Blend && script.one_in(3)) {
        launch.source = nullptr;
    }
    return launch;
}

std::string describe(const Launch& launch) {
    return fmt::format("{}({}, {}, {}, {}, {}) on {}x{}+{}{}", launch.name(),
                       launch.source != nullptr ? launch.source->name : "null", launch.target->name,
                       launch.numbers[0], launch.numbers[1], launch.numbers[2], launch.global[0],
                       launch.global[1], launch.offset[0], launch.has_local ? " in groups" : "");
}

std::vector<Use> uses_of(const Launch& launch) {
    return {launch.target->use(true),
            (launch.source != nullptr ? launch.source : launch.target)->use(false)};
}

void set_buffer(const Api& cl, cl_kernel kernel, cl_uint index, const Buffer* buffer) {
    must(buffer != nullptr && buffer->svm != nullptr
             ? cl.clSetKernelArgSVMPointer(kernel, index, buffer->svm)
             : cl.clSetKernelArg(kernel, index, sizeof(cl_mem),
                                 buffer != nullptr ? &buffer->handle : nullptr));
}

/// Sets only the arguments that have changed, since a kernel must remember the others.
void set_changed_arguments(const Api& cl, Kernel& kernel, const Launch& launch) {
    if (std::exchange(kernel.source, launch.source) != launch.source) {
        set_buffer(cl, kernel.handle, 0, launch.source);
    }
    if (std::exchange(kernel.target, launch.target) != launch.target) {
        set_buffer(cl, kernel.handle, 1, launch.target);
    }
    const auto before = std::exchange(kernel.numbers, launch.numbers);
    for (cl_uint i = 0; i < 3; ++i) {
        if (!before || (*before)[i] != launch.numbers[i]) {
            must(cl.clSetKernelArg(kernel.handle, 2 + i, sizeof(Word), &launch.numbers[i]));
        }
    }
    if (launch.op == Op::Mirror && !before) {
        must(cl.clSetKernelArg(kernel.handle, 5, 16 * sizeof(Word), nullptr));
    } else if (launch.op == Op::Blend) {
        const std::array<Word, 4> vector{3, launch.numbers[2], 0, 11};
        must(cl.clSetKernelArg(kernel.handle, 5, sizeof vector, vector.data()));
    }
}

cl_int enqueue_launch(const Api& cl, const Launch& launch, Kernel& kernel, const Slot& slot) {
    set_changed_arguments(cl, kernel, launch);
    return calling(cl.clEnqueueNDRangeKernel, kernel.handle, launch.dimensions,
                   launch.offset[0] != 0 ? launch.offset.data() : nullptr, launch.global.data(),
                   launch.has_local ? launch.local.data() : nullptr)(slot);
}

void submit(Player& player, Queue& queue, const Launch& launch, Kernel& kernel,
            std::string_view how) {
    const auto id = player.order.enqueue(
        queue, {describe(launch).append(how), uses_of(launch),
                [&](const Slot& slot) { return enqueue_launch(player.cl, launch, kernel, slot); }});
    player.order.commands[id.value()].is_launch = true;
}

void submit_and_release(Player& player, Queue& queue, const Launch& launch, Kernel kernel,
                        std::string_view how) {
    submit(player, queue, launch, kernel, how);
    must(player.cl.clReleaseKernel(kernel.handle));
}

Op any_kernel(Script& script) { return static_cast<Op>(script.below(kernel_count)); }

Launch any_launch(Player& player, Context& context) {
    const Buffer& source = player.any_buffer(context);
    const Buffer& target = player.any_buffer(context, Need::Writable);
    return plan_launch(player.script, any_kernel(player.script), source, target, false);
}

void launch_from(Player& player, Queue& queue, Origin origin, std::string_view how) {
    const Launch launch = any_launch(player, *queue.context);
    submit(player, queue, launch, player.kept_kernel(*queue.context, origin, launch.name()), how);
}

void launch_clone(Player& player) {
    Queue& queue = player.any_queue();
    const Launch launch = any_launch(player, *queue.context);
    // The driver may be too old to clone, and PoCL 3 clones null and vector arguments wrongly.
    if (!queue.context->has_svm || launch.op >= Op::Mirror) {
        return;
    }
    Kernel& original = player.kept_kernel(*queue.context, Origin::Source, launch.name());
    set_changed_arguments(player.cl, original, launch);
    Kernel clone = original;
    clone.handle = created(player.cl.clCloneKernel, original.handle);
    player.order.open_all_gates();
    submit_and_release(player, queue, launch, clone, ", a clone");
}

/// The program is released before its kernel is used, and the kernel before it has run.
void launch_from_passing_program(Player& player) {
    if (!player.script.one_in(4)) {
        return; // A build takes longer than the rest of a sequence.
    }
    Queue& queue = player.any_queue();
    const Launch launch = any_launch(player, *queue.context);
    player.order.open_all_gates();
    cl_program program = queue.context->build(Origin::Source);
    const Kernel kernel{created(player.cl.clCreateKernel, program, launch.name())};
    must(player.cl.clReleaseProgram(program));
    submit_and_release(player, queue, launch, kernel, ", of a released program");
}

/// The layer uses released kernels again. They must not keep their arguments or their program.
void rebuild_program(Player& player) {
    if (!player.script.one_in(4)) {
        return;
    }
    const Api& cl = player.cl;
    Queue& queue = player.any_queue();
    const Buffer& buffer = player.any_buffer(*queue.context, Need::Writable);
    const Launch launch = plan_launch(player.script, Op::Scale, buffer, buffer, true);
    player.order.open_all_gates();
    cl_program program = queue.context->build(Origin::Source);
    for (const char* flags : {"", "-DFACTOR=5"}) {
        // A driver may count a kernel as attached until a moment after its last launch has ended.
        const auto is_free = [&] {
            return info<cl_uint>(cl.clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT) == 1;
        };
        player.script.note("the program has one reference: {}", eventually(is_free));
        must(*flags == 0 ? CL_SUCCESS
                         : cl.clBuildProgram(program, 0, nullptr, flags, nullptr, nullptr));
        for (int turn = 0; turn < 5; ++turn) {
            submit_and_release(player, queue, launch,
                               {created(cl.clCreateKernel, program, launch.name())}, flags);
        }
        cl_kernel unset = created(cl.clCreateKernel, program, launch.name());
        launch_as_set(player, queue, unset, "a new kernel with no arguments", {buffer.use(true)});
        must(cl.clReleaseKernel(unset));
        player.order.finish(queue);
    }
    must(cl.clReleaseProgram(program));
}

void launch_on_svm(Player& player) {
    Queue& queue = player.any_queue();
    Context& context = *queue.context;
    // With several threads, clSVMAlloc sometimes fails on NVIDIA.
    if (!context.has_svm || (player.world.limits.is_nvidia && player.has_company)) {
        return;
    }
    const Api& cl = player.cl;
    constexpr std::size_t bytes = window * sizeof(Word);
    Buffer& shared = player.new_record(context, window);
    shared.svm = static_cast<Word*>(cl.clSVMAlloc(context.handle, CL_MEM_READ_WRITE, bytes, 0));
    must(shared.svm != nullptr ? CL_SUCCESS : CL_OUT_OF_RESOURCES);
    const HostSpan host = player.any_host_span(window, true);
    player.order.enqueue(
        queue, {fmt::format("copy {} to new SVM {}", host.name, shared.name),
                {host.use(false), shared.use(true)},
                calling(cl.clEnqueueSVMMemcpy, CL_FALSE, shared.svm, host.words.data(), bytes)});
    for (const bool is_target : {true, false}) {
        launch_some(player, queue);
        const Buffer& other = player.any_buffer(context, Need::Writable);
        const Launch launch = plan_launch(player.script, Op::Add, is_target ? other : shared,
                                          is_target ? shared : other, true);
        submit_and_release(player, queue, launch,
                           {player.new_kernel(context, Origin::Source, "add")}, "");
    }
    const Buffer& target = player.any_buffer(context, Need::Writable);
    cl_kernel follow = player.new_kernel(context, Origin::Source, "follow");
    set_arguments(cl, follow, cl_ulong{reinterpret_cast<std::uintptr_t>(shared.svm)},
                  target.handle);
    must(cl.clSetKernelExecInfo(follow, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof(void*), &shared.svm));
    launch_as_set(player, queue, follow, fmt::format("follow({}, {})", shared.name, target.name),
                  {shared.use(false), target.use(true)});
    must(cl.clReleaseKernel(follow));
    const HostSpan result = player.any_host_span(window, true);
    player.order.enqueue(
        queue, {fmt::format("copy {} to {}", shared.name, result.name),
                {shared.use(false), result.use(true)},
                calling(cl.clEnqueueSVMMemcpy, CL_FALSE, result.words.data(), shared.svm, bytes)});
    if (player.script.one_in(2)) {
        player.release(shared);
    }
}

/// What a program does around each launch of a loop.
enum class Habit : std::uint8_t { Nothing, Event, WaitList, NewKernel, Flush, Finish };
constexpr std::array habit_names{"nothing else", "an event", "a wait for the one before",
                                 "a new kernel", "clFlush",  "clFinish"};

/// Launches that are planned first and then enqueued at full speed, one behind the other.
struct Burst {
    const Api& cl;
    Habit habit;
    cl_program program;
    std::vector<Launch> launches{};

    cl_int operator()(const Slot& slot) const {
        cl_event previous = nullptr;
        for (const Launch& launch : launches) {
            const bool is_last = &launch == &launches.back();
            const bool has_event = habit == Habit::Event || habit == Habit::WaitList;
            cl_event event = nullptr;
            Slot own = &launch == &launches.front() ? slot : Slot{slot.queue};
            if (habit == Habit::WaitList && previous != nullptr) {
                own = {slot.queue, 1, &previous};
            }
            own.event = has_event ? &event : nullptr;
            own.event = is_last ? slot.event : own.event;
            enqueue_one(launch, own);
            if (previous != nullptr) {
                must(cl.clReleaseEvent(previous));
            }
            previous = event;
        }
        return CL_SUCCESS;
    }

    void enqueue_one(const Launch& launch, const Slot& slot) const {
        const auto [from, to, a] = launch.numbers;
        const std::size_t bytes = (1 + a % 64) * sizeof(Word);
        if (launch.op == Op::Copy) {
            must(calling(cl.clEnqueueCopyBuffer, launch.source->handle, launch.target->handle,
                         from * sizeof(Word), to * sizeof(Word), bytes)(slot));
        } else if (launch.op == Op::Fill) {
            must(calling(cl.clEnqueueFillBuffer, launch.target->handle, &launch.numbers[2],
                         sizeof(Word), to * sizeof(Word), bytes)(slot));
        } else if (habit == Habit::NewKernel) {
            Kernel kernel{created(cl.clCreateKernel, program, launch.name())};
            must(enqueue_launch(cl, launch, kernel, slot));
            must(cl.clReleaseKernel(kernel.handle));
        } else {
            must(enqueue_launch(cl, launch, *launch.kernel, slot));
        }
        if (habit == Habit::Flush || habit == Habit::Finish) {
            must((habit == Habit::Flush ? cl.clFlush : cl.clFinish)(slot.queue));
        }
    }
};

/// Few sets of kernels recur, because the layer compiles a fused kernel for each set.
Op op_of_family(Script& script, std::size_t family) {
    switch (family) {
    case 0:
        return script.among({Op::Scale, Op::Add});
    case 1:
        return script.among({Op::Scale, Op::Add, Op::Blur, Op::Copy, Op::Fill});
    default:
        return any_kernel(script);
    }
}

void launch_burst(Player& player) {
    Script& script = player.script;
    Queue& queue = player.any_queue();
    Context& context = *queue.context;
    const std::size_t family = script.among<std::size_t>({0, 0, 1, 1, 2});
    const Origin origin = family == 0 && script.one_in(8) ? Origin::Binary : Origin::Source;
    Habit habit =
        script.one_in(2) ? Habit::Nothing : static_cast<Habit>(script.below(habit_names.size()));
    habit = queue.is_in_order() ? habit : Habit::WaitList;
    const std::size_t count = habit == Habit::Finish ? 6 : 20 + script.below(60);
    const std::array pool{&player.any_buffer(context, Need::Writable),
                          &player.any_buffer(context, Need::Writable),
                          &player.any_buffer(context, Need::Writable), &player.any_buffer(context)};
    if (habit == Habit::NewKernel || origin == Origin::Binary) {
        player.order.open_all_gates();
    }
    Burst burst{player.cl, habit, context.program(origin)};
    while (burst.launches.size() < count) {
        const Op op = op_of_family(script, family);
        const Buffer& source = *pool.at(script.below(4));
        Launch launch = plan_launch(script, op, source, *pool.at(script.below(3)), family != 2);
        launch.kernel =
            launch.op < Op::Copy ? &player.kept_kernel(context, origin, launch.name()) : nullptr;
        burst.launches.push_back(launch);
    }
    player.order.enqueue(
        queue,
        {fmt::format("{} launches of family {}{} on {} {} {} {}, each with {}", count, family,
                     origin == Origin::Binary ? " from a binary" : "", pool[0]->name, pool[1]->name,
                     pool[2]->name, pool[3]->name, habit_names.at(static_cast<std::size_t>(habit))),
         {pool[0]->use(true), pool[1]->use(true), pool[2]->use(true), pool[3]->use(false)},
         burst,
         habit == Habit::Finish ? Blocks::Perhaps : Blocks::No});
}

} // namespace

void launch_some(Player& player, Queue& queue) {
    for (std::size_t left = 1 + player.script.below(3); left > 0; --left) {
        launch_from(player, queue, Origin::Source, "");
    }
}

void launch_as_set(Player& player, Queue& queue, cl_kernel kernel, std::string what,
                   std::vector<Use> uses) {
    const std::size_t items = 256;
    player.order.enqueue(
        queue, {std::move(what), std::move(uses),
                calling(player.cl.clEnqueueNDRangeKernel, kernel, 1, nullptr, &items, nullptr)});
}

std::vector<StepKind> launch_steps() {
    return {
        {"burst", launch_burst, 12},
        {"launches", [](Player& p) { launch_some(p, p.any_queue()); }, 12},
        {"other flags",
         [](Player& p) { launch_from(p, p.any_queue(), Origin::OtherFlags, ", other flags"); }, 2},
        {"binary",
         [](Player& p) {
             launch_from(p, p.any_queue(), Origin::BinaryWithOtherFlags, ", from a binary");
         },
         2},
        {"linked", [](Player& p) { launch_from(p, p.any_queue(), Origin::Linked, ", linked"); }, 2,
         false},
        {"clone", launch_clone, 2, false},
        {"passing program", launch_from_passing_program, 1},
        {"rebuild", rebuild_program, 1, false},
        {"SVM", launch_on_svm, 2},
    };
}

} // namespace layer_test
