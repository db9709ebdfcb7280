// Keeps apart the launches of one kernel that PoCL before version 7 cannot run at once.
#pragma once

#include <clmulti/range.hpp>

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace clmulti::detail {

/// PoCL loads a *variant* of a kernel for each local size, and another when a launch is wider than
/// the last one allows, or has an offset that it does not. When a launch ends, PoCL releases the
/// last variant used, whichever one ran, and aborts if the count goes wrong. So a launch that may
/// load a variant runs beside launches of its own shape only.
///
/// PoCL keeps its variants for the whole process, so one guard serves all runtimes. Thread-safe.
class VariantGuard {
public:
    struct Shape {
        /// Launches with equal keys get the same local size.
        struct Key {
            /// Equal for kernels that PoCL takes to be the same.
            std::size_t kernel = 0;
            const void* device = nullptr;
            bool local_is_given = false;
            /// The local size, or else the global size that the driver derives it from.
            Range::Sizes sizes{};
            bool operator==(const Key&) const = default;
        } key;
        Range::Sizes global{};
        bool has_offset = false;
        bool operator==(const Shape&) const = default;
    };

    static VariantGuard& of_this_process();

    /// For launches that run one after another in `queue`. Null if they must wait for others to
    /// end. Otherwise they count as running for as long as the result lives.
    std::shared_ptr<void> enter(std::span<const Shape> shapes, const void* queue);
    /// For when kernels have run that the guard did not see.
    void forget_variants();

private:
    /// The launches of one kernel in one queue. They end in order, so the latest of a kind tells
    /// whether any is still running.
    struct InQueue {
        const void* queue = nullptr;
        Shape shape{};
        std::weak_ptr<void> latest{};
        std::weak_ptr<void> latest_of_other_shape{};
        std::weak_ptr<void> latest_that_may_load{};
    };

    bool may_start(const Shape& shape, const void* queue);
    /// Says whether the launch may load a variant.
    bool note_use(const Shape& shape);
    std::list<Shape>::iterator variant_for(const Shape& shape);

    std::mutex mutex_;
    /// Shapes that the last variant used is known to allow, the latest first.
    std::list<Shape> loaded_;
    std::map<std::size_t, std::vector<InQueue>> by_kernel_;
    std::size_t forget_kernels_at_ = 0;
};

} // namespace clmulti::detail
