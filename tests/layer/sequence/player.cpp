#include "layer/sequence/player.hpp"

namespace layer_test {
namespace {

constexpr std::size_t array_words = 16 * window;

} // namespace

Player::Player(World& its_world, std::uint64_t seed, Context& first_context,
               cl_command_queue common)
    : world(its_world), cl(its_world.cl), order(its_world, script), has_company(common != nullptr) {
    script.reseed(seed);
    if (has_company) {
        must(cl.clRetainCommandQueue(common));
        queues.push_back({"common", &first_context, common});
    }
    if (!has_company || script.one_in(2)) {
        add_queue(first_context, 0);
    }
    add_host_array(array_words);
    for (const std::size_t windows : {1, 4, 16}) {
        add_buffer(first_context, windows * window, CL_MEM_READ_WRITE);
    }
}

Queue& Player::any_queue() {
    while (true) {
        Queue& queue = queues[script.below(queues.size())];
        if (queue.handle != nullptr) {
            return queue;
        }
    }
}

Queue& Player::queue_of(Context& context) {
    for (Queue& queue : queues) {
        if (queue.handle != nullptr && queue.context == &context) {
            return queue;
        }
    }
    return add_queue(context, 0);
}

Queue& Player::add_queue(Context& context, cl_command_queue_properties properties) {
    const std::size_t device = script.below(context.devices.size());
    const std::string name = fmt::format("q{}", queues.size());
    script.note("{} = queue on device {} of {}, properties {}", name, device,
                context.devices.size(), properties);
    const std::array<cl_queue_properties, 3> list{CL_QUEUE_PROPERTIES, properties, 0};
    cl_command_queue handle =
        script.one_in(2) && context.has_svm
            ? created(cl.clCreateCommandQueueWithProperties, context.handle,
                      context.devices[device], list.data())
            : created(cl.clCreateCommandQueue, context.handle, context.devices[device], properties);
    return queues.emplace_back(Queue{name, &context, handle, properties});
}

void Player::release(Queue& queue) {
    order.open_all_gates();
    queue.farewell = order.mark(queue, false);
    if (queue.name == "common") {
        order.flush(queue); // Not every driver flushes for a release that is not the last.
    }
    script.note("release {}", queue.name);
    must(cl.clReleaseCommandQueue(std::exchange(queue.handle, nullptr)));
}

Buffer& Player::any_buffer(Context& context, Need need) {
    std::vector<Buffer*> fitting;
    for (Buffer& buffer : buffers) {
        const bool is_read_only = (buffer.flags & CL_MEM_READ_ONLY) != 0;
        if (buffer.handle != nullptr && buffer.context == &context && !buffer.storage->is_mapped &&
            (need == Need::Readable || !is_read_only) && (need != Need::Parent || !buffer.origin)) {
            fitting.push_back(&buffer);
        }
    }
    return fitting.empty() ? add_buffer(context, 4 * window, CL_MEM_READ_WRITE)
                           : *fitting[script.below(fitting.size())];
}

Buffer& Player::new_record(Context& context, std::size_t words, Storage* storage) {
    return buffers.emplace_back(Buffer{fmt::format("m{}", buffers.size()), &context,
                                       storage != nullptr ? storage : &storages_.emplace_back(),
                                       words});
}

Buffer& Player::add_buffer(Context& context, std::size_t words, cl_mem_flags flags) {
    Buffer& buffer = new_record(context, words);
    buffer.flags = flags;
    script.note("{} = buffer of {} words, flags {:#x}", buffer.name, words, flags);
    std::vector<Word> copied;
    std::vector<Word>& first = (flags & CL_MEM_USE_HOST_PTR) != 0 ? buffer.storage->host : copied;
    first.resize(words);
    script.scribble(first);
    const bool is_given = (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0;
    const std::size_t bytes = words * sizeof(Word);
    buffer.handle =
        created(cl.clCreateBuffer, context.handle, flags, bytes, is_given ? first.data() : nullptr);
    if (!is_given) {
        order.enqueue(queue_of(context), {"blocking write of all " + buffer.name,
                                          {buffer.use(true)},
                                          calling(cl.clEnqueueWriteBuffer, buffer.handle, CL_TRUE,
                                                  0, bytes, first.data()),
                                          Blocks::Perhaps});
    }
    script.scribble(copied);
    return buffer;
}

void Player::release(Buffer& buffer) {
    order.open_all_gates();
    if (buffer.svm != nullptr) {
        order.await(buffer.use(true));
        script.note("free {}", buffer.name);
        cl.clSVMFree(buffer.context->handle, std::exchange(buffer.svm, nullptr));
    } else {
        script.note("release {}", buffer.name);
        must(cl.clReleaseMemObject(std::exchange(buffer.handle, nullptr)));
    }
}

HostSpan Player::any_host_span(std::size_t most_words, bool exactly) {
    const std::size_t index = script.below(arrays_.size());
    const std::span<Word> all = arrays_[index].words;
    const std::size_t most = std::min(most_words, all.size());
    const std::size_t count =
        exactly ? most : script.among<std::size_t>({1, 2, 1 + script.below(most), most, most});
    // Few places, so that spans often overlap.
    const std::size_t first = std::min(script.below(4) * window / 2, all.size() - count);
    return {fmt::format("h{}[{}, +{}]", index, first, count),
            all.subspan(first, count),
            {all.data(), first, count}};
}

void Player::add_host_array(std::size_t words) {
    script.note("h{} = host array of {} words", arrays_.size(), words);
    HostArray& array = arrays_.emplace_back();
    array.own.resize(words);
    array.words = array.own;
    script.scribble(array.words);
}

void Player::add_pinned_array(Queue& queue) {
    order.open_all_gates();
    order.finish(queue);
    script.note("h{} = mapped buffer", arrays_.size());
    constexpr std::size_t bytes = array_words * sizeof(Word);
    HostArray& array = arrays_.emplace_back();
    array.context = queue.context;
    array.pinned =
        created(cl.clCreateBuffer, queue.context->handle, world.limits.pinned, bytes, nullptr);
    void* start = created(cl.clEnqueueMapBuffer, queue.handle, array.pinned, CL_TRUE,
                          CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr);
    array.words = {static_cast<Word*>(start), array_words};
    script.scribble(array.words);
}

cl_kernel Player::new_kernel(Context& context, Origin origin, const char* name) {
    order.open_all_gates(); // Building a program releases others.
    return created(cl.clCreateKernel, context.program(origin), name);
}

Kernel& Player::kept_kernel(Context& context, Origin origin, const char* name) {
    Kernel& kernel = kernels_[{&context, origin, name}];
    if (kernel.handle == nullptr) {
        kernel.handle = origin == Origin::Source
                            ? created(cl.clCreateKernel, context.program(origin), name)
                            : new_kernel(context, origin, name);
    }
    return kernel;
}

void Player::note_contents(const Buffer& buffer) {
    std::vector<Word> words(buffer.words);
    const std::size_t bytes = buffer.words * sizeof(Word);
    Request request{"last read of " + buffer.name, {buffer.use(false)}, {}, Blocks::UntilDone};
    if (buffer.svm != nullptr) {
        request.call = calling(cl.clEnqueueSVMMemcpy, CL_TRUE, words.data(), buffer.svm, bytes);
    } else {
        request.call =
            calling(cl.clEnqueueReadBuffer, buffer.handle, CL_TRUE, 0, bytes, words.data());
    }
    order.enqueue(queue_of(*buffer.context), request);
    script.note_data(buffer.name, words);
}

void Player::end() {
    for (Buffer& buffer : buffers) {
        if (buffer.handle != nullptr || buffer.svm != nullptr) {
            note_contents(buffer);
            release(buffer);
        }
    }
    for (const HostArray& array : arrays_) {
        order.await(Use{array.words.data(), 0, array.words.size(), true});
        script.note_data("host array", array.words);
        if (array.pinned != nullptr) {
            order.enqueue(queue_of(*array.context),
                          {"unmap",
                           {},
                           calling(cl.clEnqueueUnmapMemObject, array.pinned, array.words.data())});
            order.open_all_gates();
            must(cl.clReleaseMemObject(array.pinned));
        }
    }
    order.end();
    for (const auto& [key, kernel] : kernels_) {
        must(cl.clReleaseKernel(kernel.handle));
    }
    for (const Queue& queue : queues) {
        if (queue.handle != nullptr) {
            must(cl.clFinish(queue.handle));
            must(cl.clReleaseCommandQueue(queue.handle));
        }
    }
    for (const Storage& storage : storages_) {
        if (storage.is_watched) {
            eventually([&] { return storage.destructor_calls > 0; });
            script.note("a buffer's destructor callback: {} calls",
                        storage.destructor_calls.load());
        }
    }
}

} // namespace layer_test
