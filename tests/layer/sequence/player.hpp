// One thread of a sequence: its objects, and the steps that it can take with them. Every step is
// valid in every state, so a sequence stays valid when steps are left out.
#pragma once

#include "layer/sequence/ordering.hpp"

#include <tuple>

namespace layer_test {

/// Sizes are multiples of this many words. One launch stays within one window of each buffer.
inline constexpr std::size_t window = 320;

/// What a buffer shares with its sub-buffers.
struct Storage {
    /// For CL_MEM_USE_HOST_PTR.
    std::vector<Word> host;
    bool is_mapped = false;
    bool is_watched = false;
    std::atomic<int> destructor_calls = 0;
};

/// A buffer, a sub-buffer or shared virtual memory.
struct Buffer {
    std::string name;
    Context* context = nullptr;
    Storage* storage = nullptr;
    std::size_t words = 0;
    cl_mem_flags flags = CL_MEM_READ_WRITE;
    /// Both are null once it has been released.
    cl_mem handle = nullptr;
    Word* svm = nullptr;
    /// Where a sub-buffer begins in its parent.
    std::optional<std::size_t> origin{};

    /// Uses of SVM count as writes, since not every driver lets a copy run beside a kernel.
    Use use(bool writes) const {
        return {storage, origin.value_or(0), words, writes || svm != nullptr};
    }
};

/// Part of one of the host's arrays.
struct HostSpan {
    std::string name;
    std::span<Word> words;
    Use reading;

    Use use(bool writes) const {
        return {reading.memory, reading.first, reading.count, writes, true};
    }
};

/// A kernel object, with the arguments that it was last given.
struct Kernel {
    cl_kernel handle = nullptr;
    std::optional<const Buffer*> source{};
    std::optional<const Buffer*> target{};
    std::optional<std::array<Word, 3>> numbers{};
};

enum class Need : std::uint8_t { Readable, Writable, Parent };

class Player {
public:
    /// It starts with one queue and a few buffers. `common` is a queue that other threads use too.
    Player(World& its_world, std::uint64_t seed, Context& first_context, cl_command_queue common);

    /// Notes the contents of all memory, and releases everything.
    void end();

    Queue& any_queue();
    Queue& add_queue(Context& context, cl_command_queue_properties properties);
    void release(Queue& queue);

    /// A `cl_mem` that is not mapped. One is made if there is none.
    Buffer& any_buffer(Context& context, Need need = Need::Readable);
    Buffer& add_buffer(Context& context, std::size_t words, cl_mem_flags flags);
    /// A record with no memory yet.
    Buffer& new_record(Context& context, std::size_t words, Storage* storage = nullptr);
    void release(Buffer& buffer);

    HostSpan any_host_span(std::size_t most_words, bool exactly = false);
    void add_host_array(std::size_t words);
    /// Maps a buffer until the end, as programs do to get pinned memory.
    void add_pinned_array(Queue& queue);

    /// The caller releases it.
    cl_kernel new_kernel(Context& context, Origin origin, const char* name);
    Kernel& kept_kernel(Context& context, Origin origin, const char* name);

    World& world;
    const Api& cl;
    Script script;
    Ordering order;
    std::deque<Queue> queues;
    std::deque<Buffer> buffers;
    const bool has_company;

private:
    struct HostArray {
        std::vector<Word> own;
        std::span<Word> words;
        cl_mem pinned = nullptr;
        Context* context = nullptr;
    };

    void note_contents(const Buffer& buffer);
    Queue& queue_of(Context& context);

    std::deque<Storage> storages_;
    std::deque<HostArray> arrays_;
    std::map<std::tuple<const Context*, Origin, std::string>, Kernel> kernels_;
};

struct StepKind {
    const char* name;
    void (*take)(Player&);
    /// How often it is chosen, in the sequences that have it at all.
    std::size_t weight;
    /// The strict driver can judge it, and none of its calls fails.
    bool is_plain = true;
};

std::vector<StepKind> launch_steps();
std::vector<StepKind> transfer_steps();
std::vector<StepKind> object_steps();
std::vector<StepKind> event_steps();
std::vector<StepKind> image_steps();
std::vector<StepKind> misuse_steps();

/// Launches a few kernels, so that a step has work around it.
void launch_some(Player& player, Queue& queue);

/// Sets a kernel's arguments from the first on.
template <class... Args> void set_arguments(const Api& cl, cl_kernel kernel, const Args&... args) {
    cl_uint index = 0;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are passed by their size
    (must(cl.clSetKernelArg(kernel, index++, sizeof(args), &args)), ...);
}

/// Launches 256 work-items with the arguments that the kernel has.
void launch_as_set(Player& player, Queue& queue, cl_kernel kernel, std::string what,
                   std::vector<Use> uses);

} // namespace layer_test
