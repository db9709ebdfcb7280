// Recorded work.
#pragma once

#include <clmulti/event.hpp>

#include <memory>

namespace clmulti {

namespace detail {
struct GraphHandle;
}

/// Made by Runtime::record(). It keeps its buffers alive. A default-constructed Graph is empty.
class CLMULTI_API Graph {
public:
    Graph() = default;

    /// As if the recorded calls were made again here, with each Param's present value.
    Event run() const;

private:
    friend struct detail::Handles;
    std::shared_ptr<detail::GraphHandle> handle_;
};

} // namespace clmulti
