// Short-lived `cl_mem`s for tables and temporaries, reused because creating one is slow.
#pragma once

#include "platform/opencl.hpp"

#include <map>
#include <memory>
#include <mutex>

namespace clmulti::detail {

/// For one device. Thread-safe; it outlives what it hands out.
class ScratchPool {
public:
    explicit ScratchPool(cl::Context context) : context_(std::move(context)) {}

    /// Hold the result until the commands that use it have ended.
    std::shared_ptr<_cl_mem> take(std::size_t bytes);

private:
    cl::Context context_;
    std::mutex mutex_;
    std::multimap<std::size_t, cl::Buffer> idle_;
    std::size_t idle_bytes_ = 0;
};

} // namespace clmulti::detail
