// OpenCL's own handles, declared so that this header suits any OpenCL version a program targets.
#pragma once

#include <concepts>
#include <cstddef>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): OpenCL's names
struct _cl_command_queue;
struct _cl_context;
struct _cl_device_id;
struct _cl_event;
struct _cl_mem;
struct _cl_program;
struct _cl_sampler;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace clmulti {

template <class Wrapper, class Object>
concept WrapperOf = std::same_as<typename Wrapper::cl_type, Object*>;

/// A borrowed OpenCL handle, given as the C handle or as its `cl::` wrapper.
template <class Object> class Native {
public:
    Native(Object* handle) : handle_(handle) {}

    template <WrapperOf<Object> Wrapper> Native(const Wrapper& wrapper) : handle_(wrapper()) {}

    Object* get() const { return handle_; }

private:
    Object* handle_;
};

/// A buffer as a native task sees it. `offset` and `size` count elements.
struct NativeBuffer {
    _cl_mem* memory = nullptr;
    std::size_t offset = 0;
    std::size_t size = 0;
};

} // namespace clmulti
