// From the buffers that a launch is given to the bytes that it touches, by the kernel's footprint.
#include "core/launch.hpp"

#include <fmt/format.h>

namespace clmulti::detail {
namespace {

/// A region that leaves out at most an eighth of an argument of this size counts as all of it.
/// Little could run beside it, and the scheduler is fastest with whole buffers.
constexpr std::size_t largest_rounded_up = mib;

/// The parts of the region that lie within the first `size` bytes from its pointer.
Parts clipped(const Region& region, std::int64_t size) {
    Parts parts;
    const auto add = [&](std::int64_t from, std::int64_t to, Stripes stripes) {
        from = std::max<std::int64_t>(from, 0);
        to = std::min({to, region.end, size});
        if (from < to) {
            parts.push_back({{std::size_t(from), std::size_t(to)}, stripes});
        }
    };
    const std::int64_t width = region.stripes.width;
    const std::int64_t pitch = region.stripes.pitch;
    if (pitch == 0) {
        add(region.begin, region.end, {});
        return parts;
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
    return parts;
}

std::size_t bytes_in(const Part& part) {
    const auto [width, pitch] = part.stripes;
    return pitch == 0 ? part.range.size() : (part.range.size() / pitch + 1) * width;
}

/// A launch that touched all of each argument. One that agrees with it in all that a footprint
/// depends on does so too, which is far quicker to check than to work out.
class WholeLaunch {
public:
    bool matches(const KernelHandle& kernel, const Launch& launch,
                 std::span<const Access> given) const {
        if (kernel_ != kernel.number || arguments_ != given.size() || !is_range(launch.range)) {
            return false;
        }
        const Word* fact = facts_.data();
        return std::ranges::all_of(given,
                                   [&](const Access& each) { return *fact++ == fact_of(each); }) &&
               std::ranges::all_of(kernel.footprint_words,
                                   [&](std::size_t word) { return *fact++ == launch.words[word]; });
    }

    void set(const KernelHandle& kernel, const Launch& launch, std::span<const Access> given) {
        if (given.size() + kernel.footprint_words.size() <= facts_.size()) {
            kernel_ = kernel.number;
            arguments_ = given.size();
            range_ = launch.range;
            std::ranges::transform(kernel.footprint_words,
                                   std::ranges::transform(given, facts_.data(), fact_of).out,
                                   [&](std::size_t word) { return launch.words[word]; });
        }
    }

private:
    static Word fact_of(const Access& argument) {
        return (argument.range.size() << 16 | argument.parameter) * 4 + Word(argument.mode);
    }

    /// Range's own comparison calls memcmp(), which takes twice as long.
    bool is_range(const Range& other) const {
        const auto same = [](const Range::Sizes& a, const Range::Sizes& b) {
            return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
        };
        return same(range_.global_size(), other.global_size()) &&
               same(range_.global_offset(), other.global_offset()) &&
               range_.dimensions() == other.dimensions() &&
               range_.has_local() == other.has_local() &&
               (!other.has_local() || same(range_.local_size(), other.local_size()));
    }

    std::uint64_t kernel_ = 0;
    std::size_t arguments_ = 0;
    Range range_;
    std::array<Word, 20> facts_{};
};

/// Each thread remembers the last one of each of a few kernels.
WholeLaunch& last_whole_launch(const KernelHandle& kernel) {
    constinit thread_local std::array<WholeLaunch, 16> launches{};
    return launches[kernel.number % launches.size()];
}

} // namespace

class LaunchSubmission::Narrowing {
public:
    explicit Narrowing(const LaunchSubmission& submission)
        : submission_(submission), launch_(submission.launch_),
          signature_(submission.kernel_.signature()), accesses_(submission.command().accesses),
          given_(accesses_.begin(), accesses_.end()),
          is_exact_(launch_.share || submission.core().checking) {}

    [[gnu::noinline]] static void run(const LaunchSubmission& submission) {
        Narrowing(submission).rebuild_accesses();
    }

private:
    std::span<const Word> words() const { return {launch_.words.data(), launch_.words.size()}; }

    void rebuild_accesses() {
        if (!submission_.footprint_varies_) {
            signature_.footprint.evaluate(launch_.range, words(), regions_);
            refuse_overruns();
        }
        accesses_.clear();
        boost::container::small_vector<Access, 4> untouched;
        for (const Access& whole : given_) {
            const std::size_t before = accesses_.size();
            add_accesses(whole);
            if (accesses_.size() == before) {
                untouched.push_back(whole);
            }
        }
        for (const Access& whole : untouched) {
            add_pointer(whole, {untouched.data(), untouched.size()});
        }
        const auto same = [](const Access& a, const Access& b) {
            return a.buffer == b.buffer && a.range == b.range && a.mode == b.mode &&
                   a.stripes.is_solid();
        };
        if (submission_.limits_.empty() && !submission_.footprint_varies_ && !launch_.share &&
            std::ranges::equal(submission_.command().access_span(), given_span(), same)) {
            last_whole_launch(submission_.kernel_).set(submission_.kernel_, launch_, given_span());
        }
    }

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

    [[noreturn]] void refuse_overrun(std::size_t parameter, std::int64_t byte,
                                     std::int64_t size) const {
        const std::int64_t unit = std::max(signature_.parameters[parameter].size, 1U);
        const std::int64_t element = (byte < 0 ? byte - unit + 1 : byte) / unit;
        refuse_argument(signature_, parameter,
                        fmt::format("{}, since the launch is certain to write element {}",
                                    element < 0 ? "no write before the buffer"
                                                : fmt::format("at least {} elements", element + 1),
                                    element),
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
        if (parameter == nullptr || parameter->kind == Parameter::Kind::Image ||
            (whole.mode == Mode::Overwrite && !launch_.share)) {
            accesses_.push_back(whole);
        } else if (!submission_.footprint_varies_) {
            add_regions(whole);
        } else if (parameter->reads || parameter->writes) {
            accesses_.push_back(whole);
        }
    }

    /// Writes come first, since they make reads of the same bytes needless.
    void add_regions(const Access& whole) const {
        const auto first = std::ssize(accesses_);
        for (const bool writes : {true, false}) {
            for (const Region& region : regions_) {
                if (region.parameter != whole.parameter || region.writes != writes) {
                    continue;
                }
                for (const Part& part : parts_of(region, whole.range.size())) {
                    add_part(whole, part, writes ? whole.mode : Mode::Read, first);
                }
            }
        }
    }

    Parts parts_of(const Region& region, std::size_t size) const {
        const Part all{{0, size}};
        Parts parts = region.is_proved ? clipped(region, std::int64_t(size)) : Parts{all};
        if (!is_exact_ && size <= largest_rounded_up &&
            std::ranges::any_of(
                parts, [&](const Part& part) { return bytes_in(part) >= size - size / 8; })) {
            parts.assign(1, all);
        }
        return parts;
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
    void add_pointer(Access whole, std::span<const Access> untouched) const {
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
    const Launch& launch_;
    const Signature& signature_;
    decltype(Command::accesses)& accesses_;
    /// One access to the whole of each argument.
    const boost::container::small_vector<Access, 8> given_;
    /// The shares of a split launch must not overlap, and the checking mode tests each byte.
    const bool is_exact_;
    Regions regions_;
};

void LaunchSubmission::narrow() {
    if (!limits_.empty() || launch_.share ||
        !last_whole_launch(kernel_).matches(kernel_, launch_, command().access_span())) {
        Narrowing::run(*this);
    }
}

} // namespace clmulti::detail
