// From the buffers that a launch is given to the bytes that it touches, by the kernel's footprint.
#include "core/launch/last_launch.hpp"
#include "core/launch/sweep.hpp"
#include "core/launch/touched_before.hpp"

#include <fmt/format.h>

namespace clmulti::detail {
namespace {

/// A region that leaves out at most an eighth of an argument of this size counts as all of it.
/// Little could run beside it, and the scheduler is fastest with whole buffers.
constexpr std::size_t largest_rounded_up = mib;

std::size_t nearly(std::size_t size) { return size - size / 8; }

/// Calls `visit(Part)` for what lies of the region within the first `size` bytes from its pointer.
template <class Visit> void clip(const Region& region, std::int64_t size, const Visit& visit) {
    const auto add = [&](std::int64_t from, std::int64_t to, Stripes stripes) {
        from = std::max<std::int64_t>(from, 0);
        to = std::min({to, region.end, size});
        if (from < to) {
            visit(Part{{std::size_t(from), std::size_t(to)}, stripes});
        }
    };
    const std::int64_t width = region.stripes.width;
    const std::int64_t pitch = region.stripes.pitch;
    if (pitch == 0) {
        add(region.begin, region.end, {});
        return;
    }
    // A rectangle holds whole rows, so a row that an end of the argument cuts goes by itself.
    std::int64_t first = region.begin < 0 ? region.begin % pitch : region.begin;
    if (first < 0) {
        add(first, first + width, {});
        first += pitch;
    }
    const std::int64_t end = std::min(region.end, size);
    if (first < end) {
        const std::int64_t rows = end - first < width ? 0 : (end - first - width) / pitch + 1;
        add(first, first + (rows - 1) * pitch + width, region.stripes);
        add(first + rows * pitch, end, {});
    }
}

} // namespace

class LaunchSubmission::Narrowing {
public:
    explicit Narrowing(const LaunchSubmission& submission)
        : submission_(submission), launch_(submission.launch_),
          signature_(submission.kernel_.signature()), accesses_(submission.command().accesses),
          given_(accesses_.begin(), accesses_.end()),
          is_exact_(launch_.share || submission.core().checking) {}

    void rebuild_accesses() {
        TouchedBefore* const before =
            submission_.is_usual_ ? TouchedBefore::of_this_thread() : nullptr;
        if (before == nullptr) {
            evaluate(nullptr);
        } else if (!recall(*before)) {
            evaluate_and_remember(*before);
        }
        if (!is_exact_) {
            widen_sweeps();
        }
    }

private:
    bool recall(TouchedBefore& before) const {
        const Touched* found = before.narrow(submission_.kernel_.number, submission_.unnarrowed());
        // The copy pays only for a kernel whose launches are mostly alike.
        LastLaunch& last = submission_.last_;
        if (found != nullptr && std::exchange(last.found, found) == found &&
            !found->has_rectangles) {
            last.touched = *found;
        }
        return found != nullptr;
    }

    [[gnu::noinline]] void evaluate_and_remember(TouchedBefore& before) {
        const Unnarrowed given = submission_.unnarrowed();
        const std::uint64_t kernel = submission_.kernel_.number;
        const std::size_t key = TouchedBefore::key_of(kernel, given);
        Touched touched;
        if (evaluate(touched.begin(given) ? &touched : nullptr)) {
            before.remember(key, kernel, launch_.range, touched);
        }
    }

    /// Says whether `touched` could be completed.
    [[gnu::noinline, gnu::flatten]] bool evaluate(Touched* touched) {
        if (submission_.footprint_varies_) {
            launch_.effort = std::numeric_limits<float>::infinity();
        } else {
            const Stretch part =
                launch_.share ? launch_.share->part.value_or(Stretch{}) : Stretch{};
            launch_.effort = signature_.footprint.evaluate(launch_.range, words(), regions_, part);
            refuse_overruns();
        }
        accesses_.clear();
        boost::container::small_vector<Access, 4> untouched;
        for (std::size_t index = 0; index < given_.size(); ++index) {
            const std::size_t first = accesses_.size();
            add_accesses(given_[index]);
            if (accesses_.size() == first) {
                untouched.push_back(given_[index]);
            }
            for (std::size_t i = first; touched != nullptr && i < accesses_.size(); ++i) {
                touched = touched->add(index, given_[index], accesses_[i]) ? touched : nullptr;
            }
        }
        for (const Access& whole : untouched) {
            add_pointer(whole, {untouched.data(), untouched.size()});
        }
        if (touched != nullptr) {
            touched->effort = launch_.effort;
        }
        return touched != nullptr && untouched.empty();
    }

    std::span<const Word> words() const { return {launch_.words.data(), launch_.words.size()}; }
    std::span<const Access> given_span() const { return {given_.data(), given_.size()}; }

    void refuse_overruns() const {
        for (const Region& region : regions_) {
            if (!region.writes || !region.is_proved) {
                continue;
            }
            const auto whole = std::ranges::find(given_, region.parameter, &Access::parameter);
            const auto size = std::int64_t(whole != given_.end() ? whole->range.size() : 0);
            if (region.begin >= 0 && region.end <= size) {
                continue;
            }
            if (const auto byte = signature_.footprint.certain_write_outside(
                    region.parameter, 0, size, launch_.range, words())) {
                refuse_overrun(region.parameter, *byte, size);
            }
        }
    }

    [[noreturn, gnu::noinline]] void refuse_overrun(std::size_t parameter, std::int64_t byte,
                                                    std::int64_t size) const {
        const std::int64_t unit = std::max(signature_.parameters[parameter].size, 1U);
        const std::int64_t element = (byte < 0 ? byte - unit + 1 : byte) / unit;
        if (element < 0) {
            refuse_argument(signature_, parameter, "indices of 0 or more",
                            fmt::format("a launch that is certain to write element {}, before the "
                                        "start of the buffer",
                                        element));
        }
        refuse_argument(signature_, parameter,
                        fmt::format("at least {} elements, since the launch is certain to write "
                                    "element {}",
                                    element + 1, element),
                        fmt::format("{} elements", size / unit));
    }

    void add_accesses(const Access& whole) const {
        const auto& limits = submission_.limits_;
        const auto told = std::ranges::find(limits, whole.parameter,
                                            [](const auto& limit) { return limit.first; });
        if (told != limits.end()) {
            Access hinted = whole;
            hinted.basis = Basis::Hint;
            for (const Part& part : told->second) {
                submission_.touch_part(hinted, part);
            }
            return;
        }
        const Parameter* parameter =
            whole.parameter != no_parameter ? &signature_.parameters[whole.parameter] : nullptr;
        const bool is_whole = parameter == nullptr || parameter->kind == Parameter::Kind::Image ||
                              (whole.mode == Mode::Overwrite && !launch_.share);
        if (!is_whole && !submission_.footprint_varies_) {
            add_regions(whole);
        } else if (is_whole || parameter->reads || parameter->writes) {
            accesses_.push_back(whole);
        }
    }

    /// Writes come first, since they make reads of the same bytes needless.
    void add_regions(const Access& whole) const {
        const auto first = std::ssize(accesses_);
        const std::size_t size = whole.range.size();
        const std::size_t nearly_all = is_exact_ || size > largest_rounded_up ? size : nearly(size);
        for (const bool writes : {true, false}) {
            const auto add = [&](const Part& part) {
                const bool is_all = part.stripes.bytes_in(part.range.size()) >= nearly_all;
                add_part(whole, is_all ? Part{{0, size}} : part, writes ? whole.mode : Mode::Read,
                         first);
            };
            for (const Region& region : regions_) {
                if (region.parameter == whole.parameter && region.writes == writes) {
                    clip(region.is_proved ? region : Region{0, INT64_MAX}, std::int64_t(size), add);
                }
            }
        }
    }

    /// Makes one solid range of the accesses to each argument that is being swept.
    void widen_sweeps() const {
        for (std::size_t i = 0; i < accesses_.size(); ++i) {
            const Access rectangle = accesses_[i];
            if (rectangle.stripes.is_solid() || rectangle.basis != Basis::Source) {
                continue;
            }
            const auto is_sibling = [&](const Access& other) {
                return other.parameter == rectangle.parameter && other.basis == Basis::Source;
            };
            const auto first = std::find_if(accesses_.begin(), accesses_.end(), is_sibling);
            const auto last = std::find_if_not(first, accesses_.end(), is_sibling);
            ByteRange span = rectangle.range;
            std::for_each(first, last, [&](const Access& part) { span = span.hull(part.range); });
            i = std::size_t(last - accesses_.begin()) - 1;
            // If any of them writes, the first does.
            if (const auto swept =
                    Sweeps::of_this_thread().widen(submission_.kernel_.number, *first, span)) {
                const ByteRange whole =
                    std::ranges::find(given_, rectangle.parameter, &Access::parameter)->range;
                span = {std::max(swept->begin, whole.begin), std::min(swept->end, whole.end)};
                first->range = span.size() >= nearly(whole.size()) ? whole : span;
                first->stripes = {};
                i = std::size_t(first - accesses_.begin());
                accesses_.erase(std::next(first), last);
            }
        }
    }

    /// `part` counts from the pointer. The argument's accesses so far begin at `first`.
    void add_part(Access access, Part part, Mode mode, std::ptrdiff_t first) const {
        part.range = {access.base + part.range.begin, access.base + part.range.end};
        access.mode = mode == Mode::Overwrite && !part.stripes.is_solid() ? Mode::ReadWrite : mode;
        const auto covers_it = [&](const Access& known) {
            return known.stripes.is_solid()
                       ? known.range.contains(part.range)
                       : known.range == part.range && known.stripes == part.stripes;
        };
        if (std::none_of(accesses_.begin() + first, accesses_.end(), covers_it)) {
            submission_.touch_part(access, part);
        }
    }

    /// An argument that is not touched still needs an address, which an access gives it. That of a
    /// stand-in orders nothing, and keeps the pointer's alignment. But the kernel may compare the
    /// pointer with another into the same buffer, as the end of a loop, and then it must be true.
    [[gnu::noinline]] void add_pointer(Access whole, std::span<const Access> untouched) const {
        const auto is_twin = [&](const Access& other) {
            return other.buffer == whole.buffer && other.base == whole.base;
        };
        const auto is_neighbour = [&](const Access& other) { return other.buffer == whole.buffer; };
        BufferState* stand_in = submission_.core().stand_in_for_pointer(
            std::size_t(std::ranges::find_if(untouched, is_twin) - untouched.begin()));
        if (stand_in != nullptr && std::ranges::count_if(untouched, is_twin) ==
                                       std::ranges::count_if(given_span(), is_neighbour)) {
            submission_.touch(*stand_in, Mode::Read, whole.parameter,
                              whole.base % storage_alignment);
            return;
        }
        // It reads one byte: if it can, one that the launch touches anyway.
        const auto touched =
            std::find_if(accesses_.begin(), accesses_.end(), [&](const Access& other) {
                return is_neighbour(other) && other.range.end > whole.base;
            });
        const std::size_t end = touched != accesses_.end() ? touched->range.end : whole.base + 1;
        whole.mode = Mode::Read;
        whole.basis = Basis::Address;
        submission_.touch_part(whole, {{end - 1, end}});
    }

    const LaunchSubmission& submission_;
    Launch& launch_;
    const Signature& signature_;
    decltype(Command::accesses)& accesses_;
    /// One access to the whole of each argument.
    const boost::container::small_vector<Access, 8> given_;
    /// The shares of a split launch must not overlap, and the checking mode tests each byte.
    const bool is_exact_;
    Regions regions_;
};

[[gnu::flatten]] void LaunchSubmission::narrow() { Narrowing(*this).rebuild_accesses(); }

} // namespace clmulti::detail
