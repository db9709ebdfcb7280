// Typed buffers and pinned host memory in plain OpenCL.
#pragma once

#include "raw/session.hpp"

#include <span>

namespace clmulti::bench {

template <class T> cl::Buffer raw_buffer(const raw::Session& session, std::size_t count) {
    return {session.context, CL_MEM_READ_WRITE, count * sizeof(T)};
}

/// These two copy all of `host`, to or from the start of the buffer.
template <class Host>
void upload(const cl::CommandQueue& queue, const cl::Buffer& buffer, const Host& host,
            cl_bool blocking = CL_TRUE) {
    queue.enqueueWriteBuffer(buffer, blocking, 0, std::span(host).size_bytes(), host.data());
}

template <class Host>
void download(const cl::CommandQueue& queue, const cl::Buffer& buffer, Host&& host,
              cl_bool blocking = CL_TRUE) {
    queue.enqueueReadBuffer(buffer, blocking, 0, std::span(host).size_bytes(), host.data());
}

/// Pinned memory as vendors' guides make it: a buffer allocated on the host that stays mapped.
template <class T> class RawPinned {
public:
    RawPinned(const raw::Session& session, std::size_t count)
        : queue_(session.context, session.device),
          buffer_(session.context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, count * sizeof(T)),
          values_(static_cast<T*>(queue_.enqueueMapBuffer(
                      buffer_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, count * sizeof(T))),
                  count) {}

    RawPinned(const RawPinned&) = delete;
    RawPinned& operator=(const RawPinned&) = delete;

    ~RawPinned() {
        clEnqueueUnmapMemObject(queue_(), buffer_(), values_.data(), 0, nullptr, nullptr);
        clFinish(queue_());
    }

    std::span<T> values() const { return values_; }

private:
    cl::CommandQueue queue_;
    cl::Buffer buffer_;
    std::span<T> values_;
};

} // namespace clmulti::bench
