// Lets work that enters the driver end before the process starts to take the driver apart.
#pragma once

#include <functional>
#include <memory>

namespace clmulti::detail {

/// Compilers inside drivers make static objects as they run. These are destroyed before a global
/// Runtime is, so its destructor comes too late to compile, or to wait for a compile.
class ExitHook {
public:
    explicit ExitHook(std::function<void()> action)
        : action_(std::make_shared<std::function<void()>>(std::move(action))) {}

    /// On the main thread, arranges for the action to run when that thread returns from main() or
    /// calls exit(): before any static destructor, if this object still exists, and not in a forked
    /// child. On other threads, whose end means nothing, it does nothing.
    void arm() const;

private:
    std::shared_ptr<std::function<void()>> action_;
};

} // namespace clmulti::detail
