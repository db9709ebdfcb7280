// The entry point: devices, programs, buffers and the order of work on them.
#pragma once

#include <clmulti/graph.hpp>
#include <clmulti/launcher.hpp>
#include <clmulti/options.hpp>
#include <clmulti/pinned.hpp>
#include <clmulti/stats.hpp>

#include <chrono>
#include <filesystem>

namespace clmulti {

/// Copies share one runtime. The last copy to go waits for the work in flight.
class CLMULTI_API Runtime : public Launcher {
public:
    Runtime();
    explicit Runtime(const Options& options);
    /// Works on the devices of a context of yours. Options that choose devices do not apply.
    explicit Runtime(Native<_cl_context> context, const Options& options = {});

    std::size_t device_count() const;
    Device device(std::size_t index) const;

    Program build(std::string_view source, std::string_view flags = {}) const;
    /// Includes are also looked for beside the file.
    Program build_file(const std::filesystem::path& path, std::string_view flags = {}) const;
    /// These return at once and build in the background.
    Program build_async(std::string_view source, std::string_view flags = {}) const;
    Program build_file_async(const std::filesystem::path& path, std::string_view flags = {}) const;
    /// A program of this runtime's context that you have built or linked, retained and used as it
    /// is. Its kernels are never merged, and count as writing each `global` buffer not given in().
    /// `declarations` is OpenCL C that defines the kernels with empty bodies. It stands in for the
    /// driver's description of the parameters, and is your word that they do not print or use
    /// program-scope variables, without which they run one at a time.
    Program wrap_program(Native<_cl_program> program, std::string_view declarations = {}) const;

    /// `count` elements that read as zeros.
    template <Element T> Buffer<T> buffer(std::size_t count) const {
        return Buffer<T>(allocate(element_type_of<T>(), count));
    }

    /// A copy of `host`.
    template <Element T> Buffer<T> buffer(std::span<const std::type_identity_t<T>> host) const {
        Buffer<T> result = buffer<T>(host.size());
        result.write(host);
        return result;
    }
    template <HostRange R, Element T = std::ranges::range_value_t<R>>
    Buffer<T> buffer(const R& host) const {
        return buffer<T>(std::span<const T>(std::ranges::data(host), std::ranges::size(host)));
    }
    template <std::same_as<bool> T = bool, std::same_as<std::vector<bool>> Bits>
    Buffer<T> buffer(const Bits& host) const {
        Buffer<T> result = buffer<T>(host.size());
        result.write(host);
        return result;
    }
    template <Element T> Buffer<T> buffer(std::initializer_list<T> host) const {
        return buffer<T>(std::span<const T>(host.begin(), host.size()));
    }

    template <Element T> Pinned<T> pinned(std::size_t count) const {
        return {allocate_pinned(element_type_of<T>(), count), count};
    }

    /// A buffer that lives in `host` whenever it is not on a device. Touch `host` again only after
    /// `read_into(host)`, and change it only through the buffer.
    template <Element T> Buffer<T> wrap(const Pinned<T>& host) const {
        return Buffer<T>(adopt(element_type_of<T>(), host.memory_, host.size()));
    }

    /// A buffer of this runtime's context, retained and used in place. Wraps of the same memory,
    /// also through sub-buffers and images, are the same data.
    template <Element T> Buffer<T> wrap(Native<_cl_mem> memory) const {
        return Buffer<T>(adopt(element_type_of<T>(), memory.get()));
    }
    Image wrap_image(Native<_cl_mem> image) const;

    /// The two have equal sizes, and may overlap.
    template <Element T> Event copy(const Buffer<T>& from, const Buffer<T>& to) const {
        return copy_bytes(from, to);
    }
    /// The two rectangles have the same width and height, and may overlap.
    template <Element T>
    Event copy(const Buffer<T>& from, const Rectangle& from_part, const Buffer<T>& to,
               const Rectangle& to_part) const {
        return copy_rectangle(from, from_part, to, to_part);
    }

    /// One launch of a 1-D or 2-D range, shared among all devices along its last dimension. Each
    /// share gets what the kernel's source shows that it touches, or what cut() or combine() say.
    template <class... Args>
    Event split(const Kernel& kernel, const Range& range, const Args&... args) const {
        return split_with(kernel, range, arguments_of(args...));
    }
    Event split_with(const Kernel& kernel, const Range& range,
                     std::span<const Argument> arguments) const;

    /// Gives every device its copy of the buffer.
    Event broadcast(const AnyBuffer& buffer) const;

    /// Copies consecutive pieces of `whole` into `parts`, and back. In these three calls part i
    /// belongs to device i, modulo the number of devices.
    template <Element T>
    Event scatter(const Buffer<T>& whole, const std::vector<Buffer<T>>& parts) const {
        return scatter_bytes(whole, {parts.begin(), parts.end()});
    }
    template <Element T>
    Event gather(const std::vector<Buffer<T>>& parts, const Buffer<T>& whole) const {
        return gather_bytes({parts.begin(), parts.end()}, whole);
    }

    /// Leaves in every part the element-wise reduction of all of them.
    template <Number T>
    Event all_reduce(const std::vector<Buffer<T>>& parts, Reduction reduction) const {
        return all_reduce_bytes({parts.begin(), parts.end()}, reduction);
    }

    /// Runs `task(std::span<T>...)` on the buffers' data in program order, on a thread of the
    /// runtime's. in(b) gives a span of const. The task must not call the runtime, and what it
    /// throws reaches whoever waits for it.
    template <class Task, Usable... Buffers>
    Event host(Task task, const Buffers&... buffers) const {
        auto unpack = [task = std::move(task)](std::span<const std::span<std::byte>> data) mutable {
            [&]<std::size_t... Index>(std::index_sequence<Index...>) {
                task(elements_in<typename Buffers::value_type>(data[Index])...);
            }
            (std::index_sequence_for<Buffers...>());
        };
        return host_with(std::move(unpack), arguments_of(buffers...));
    }

    /// Work submitted from now on starts after an outside event, whose queue you have flushed.
    /// If the event fails, so does all later work, until a call has thrown that failure.
    Event after(Native<_cl_event> event) const;

    /// Records, without running them, the launches, copies, fills and tasks that `calls` makes on
    /// this thread.
    Graph record(const std::function<void()>& calls) const;

    /// Waits for all work submitted so far, and throws a failure that nobody has seen.
    void wait() const;

    /// Waits for earlier work, then gives the time from calling `calls` until its work is done.
    std::chrono::duration<double> timed(const std::function<void()>& calls) const;

    Stats stats() const;
    /// What kept kernels from overlapping or batching, and what would help.
    std::string explain() const;

private:
    using HostTask = std::function<void(std::span<const std::span<std::byte>>)>;

    template <class T> static std::span<T> elements_in(std::span<std::byte> bytes) {
        return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
    }

    AnyBuffer allocate(ElementType type, std::size_t count) const;
    std::shared_ptr<void> allocate_pinned(ElementType type, std::size_t count) const;
    AnyBuffer adopt(ElementType type, const std::shared_ptr<void>& pinned, std::size_t count) const;
    AnyBuffer adopt(ElementType type, _cl_mem* memory) const;
    Event copy_bytes(const AnyBuffer& from, const AnyBuffer& to) const;
    Event copy_rectangle(const AnyBuffer& from, const Rectangle& from_part, const AnyBuffer& to,
                         const Rectangle& to_part) const;
    Event scatter_bytes(const AnyBuffer& whole, const std::vector<AnyBuffer>& parts) const;
    Event gather_bytes(const std::vector<AnyBuffer>& parts, const AnyBuffer& whole) const;
    Event all_reduce_bytes(const std::vector<AnyBuffer>& parts, Reduction reduction) const;
    Event host_with(HostTask task, std::span<const Argument> buffers) const;
};

} // namespace clmulti
