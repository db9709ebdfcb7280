// Host memory that a device reaches without staging.
#pragma once

#include <clmulti/element.hpp>

#include <memory>
#include <utility>

namespace clmulti {

/// A zeroed array made by Runtime::pinned(). Copies share the memory. Reads and writes of buffers
/// recognise any part of it by its address.
template <Element T> class Pinned {
public:
    Pinned() = default;

    T* data() const { return static_cast<T*>(memory_.get()); }
    std::size_t size() const { return count_; }
    T* begin() const { return data(); }
    T* end() const { return data() + count_; }
    T& operator[](std::size_t index) const { return data()[index]; }

private:
    friend class Runtime;
    Pinned(std::shared_ptr<void> memory, std::size_t count)
        : memory_(std::move(memory)), count_(count) {}

    std::shared_ptr<void> memory_;
    std::size_t count_ = 0;
};

} // namespace clmulti
