// One launch shared among devices, and streamed through those that it does not fit.
#include "api/buffer.hpp"
#include "api/launch.hpp"
#include "common/batch_row.hpp"
#include "compose/reduction.hpp"
#include "schedule/placement/shares.hpp"

#include <fmt/format.h>

#include <bit>

namespace clmulti {

using namespace detail;

namespace {

/// A streamed piece takes this share of a device's memory, so that others can be on their way in
/// and out while it runs.
constexpr std::size_t pieces_in_memory = 8;
/// Coarser cuts would leave the shares more than a few percent off.
constexpr std::size_t fewest_steps_in_a_share = 16;
/// Where the kernel does not fix its groups, shares are cut where any batched form can cut them.
constexpr std::array<std::size_t, 2> free_step{usual_group_size,
                                               usual_group_size / usual_group_width};

class Split {
public:
    Split(RuntimeHandle& runtime, const Kernel& kernel, const Range& range,
          std::span<const Argument> arguments)
        : runtime_(runtime), engine_(runtime.core->engine()), kernel_(kernel),
          state_(*own_kernel(*runtime.core, kernel).state), signature_(state_.signature),
          range_(range), axis_(range.dimensions() - 1), given_local_(range.local_size()[axis_]),
          arguments_(arguments) {
        settle_range(Handles::kernel(kernel), range_, {});
        if (range.dimensions() > 2) {
            refuse("its range has 3 dimensions; split() takes 1 or 2");
        }
        check_argument_count(signature_, arguments.size());
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            examine(i);
        }
    }

    void submit() {
        PerDevice<double> shares{1.0};
        if (engine_.devices().size() > 1) {
            engine_.inspect(false,
                            [&](const Scheduler& scheduler) { shares = scheduler.shares(state_); });
        }
        const std::size_t size = range_.global_size()[axis_];
        std::vector<Piece> pieces = cut(shares, step());

        if (pieces.empty()) {
            // Nothing runs, but the arguments are checked.
            pieces.push_back({device_at(0), 0, size});
        }
        if (pieces.size() > 1 && signature_.has_program_state) {
            refuse("its program has writable program-scope variables, which live on one device");
        }
        pieces_on_.resize(shares.size());
        for (const Piece& piece : pieces) {
            ++pieces_on_[piece.device];
        }
        std::vector<std::vector<AnyBuffer>> partials;
        partials.reserve(pieces.size());
        for (const Piece& piece : pieces) {
            partials.push_back(submit_piece(piece, pieces.size() > 1 ? share_of(piece) : nullptr));
        }
        for (const std::vector<AnyBuffer>& of_piece : partials) {
            combine(of_piece, pieces.front().device);
        }
    }

private:
    [[noreturn]] void refuse(std::string_view reason) const {
        throw Error(fmt::format("kernel '{}' cannot be split: {}", signature_.name, reason));
    }

    Mode mode_at(std::size_t index) const {
        return mode_of(buffer_in(arguments_[index]).second, signature_.parameters[index].writes);
    }

    void examine(std::size_t index) {
        if (arguments_[index].kind() == Argument::Kind::Image) {
            refuse("an image stays on one device");
        }
        const auto [buffer, use] = buffer_in(arguments_[index]);
        if (buffer == nullptr || buffer->empty()) {
            return;
        }
        has_plain_ |= Handles::inside(*buffer)->is_plain;
        const bool writes = mode_at(index) != Mode::Read;
        if (use != nullptr && use->cut) {
            examine_cut(index, *buffer, *use, writes);
        } else if (writes && (use == nullptr || !use->reduction)) {
            refuse_argument(signature_, index,
                            "cut(), combine() or in(), since the kernel may write it",
                            "a plain buffer");
        } else {
            whole_bytes_ += buffer->size_bytes() + storage_alignment;
        }
        for (std::size_t other = 0; other < index; ++other) {
            examine_aliasing(index, other);
        }
    }

    void examine_cut(std::size_t index, const AnyBuffer& buffer, const AnyUse& use, bool writes) {
        const Cut cut = use.cut.value_or(Cut{});
        if (cut.pitch == 0 || use.only || use.reduction) {
            refuse_argument(signature_, index,
                            "cut() with a pitch above 0, and no only() or combine()",
                            cut.pitch == 0 ? "a pitch of 0" : "one of those with it");
        }
        if (writes && (cut.before > 0 || cut.after > 0)) {
            refuse_argument(signature_, index, "no halo on a buffer that the kernel may write",
                            "one; pass in(cut(...).halo(...)) if it is only read");
        }
        const std::size_t row_bytes =
            std::min(cut.pitch, buffer.size()) * buffer.element_type().size;
        const std::size_t rows = divide_up(buffer.size(), cut.pitch);
        // Range::round_up() may have added most of a work-group beyond the data.
        const std::size_t indices = range_.global_offset()[axis_] + range_.global_size()[axis_];
        if (rows + given_local_ <= indices) {
            refuse_argument(signature_, index,
                            fmt::format("{} elements for each of {} indices", cut.pitch, indices),
                            fmt::format("{} elements", buffer.size()));
        }
        bytes_per_index_ += row_bytes;
        whole_bytes_ += (std::min(cut.before, rows) + std::min(cut.after, rows)) * row_bytes +
                        2 * storage_alignment;
        cut_bytes_ += Handles::bytes(buffer).end;
    }

    /// Pieces run as separate launches, so one must not read what another writes.
    void examine_aliasing(std::size_t index, std::size_t other) const {
        const auto [a, a_use] = buffer_in(arguments_[index]);
        const auto [b, b_use] = buffer_in(arguments_[other]);
        if (b == nullptr || !overlap(*a, *b) ||
            (mode_at(index) == Mode::Read && mode_at(other) == Mode::Read)) {
            return;
        }
        const auto own_rows = [](const AnyBuffer& buffer, const AnyUse* use) {
            const bool exact =
                use != nullptr && use->cut && use->cut->before + use->cut->after == 0;
            return std::pair(Handles::bytes(buffer).begin,
                             exact ? use->cut->pitch * buffer.element_type().size : 0);
        };
        if (own_rows(*a, a_use).second == 0 || own_rows(*a, a_use) != own_rows(*b, b_use)) {
            refuse(fmt::format("'{}' and '{}' overlap, one is written, and they are not cut alike",
                               signature_.parameters[other].name,
                               signature_.parameters[index].name));
        }
    }

    std::size_t room_on(DeviceIndex device) const {
        const DeviceTraits& traits = engine_.devices()[device];
        return std::min(traits.capacity_bytes, traits.max_allocation_bytes);
    }

    /// Whether the device can hold the buffers as they are, with their pointers inside.
    bool holds_all(DeviceIndex device) const {
        const DeviceTraits& traits = engine_.devices()[device];
        return whole_bytes_ + cut_bytes_ <= traits.capacity_bytes &&
               std::ranges::all_of(arguments_, [&](const Argument& argument) {
                   const AnyBuffer* buffer = buffer_in(argument).first;
                   return buffer == nullptr ||
                          Handles::bytes(*buffer).end <= traits.max_allocation_bytes;
               });
    }

    /// Pieces begin at multiples of this.
    std::size_t step() const {
        if (signature_.sees_extent && !state_.fixes_groups()) {
            return free_step[axis_];
        }
        if (range_.has_local()) {
            return range_.local_size()[axis_];
        }
        // A driver picks a local size that divides the piece, so an odd piece gets groups of one.
        std::size_t longest =
            range_.global_size()[axis_] / (fewest_steps_in_a_share * engine_.devices().size());
        for (std::size_t d = 0; d < engine_.devices().size(); ++d) {
            longest = std::min(longest, indices_that_fit(device_at(d)) / pieces_in_memory);
        }
        return std::bit_floor(std::clamp<std::size_t>(longest, 1, free_step[axis_]));
    }

    std::size_t indices_that_fit(DeviceIndex device) const {
        const std::size_t room = room_on(device) - std::min(room_on(device), whole_bytes_);
        return room / std::max<std::size_t>(bytes_per_index_, 1);
    }

    std::vector<Piece> cut(const PerDevice<double>& shares, std::size_t step) const {
        if (range_.global_size()[0] * range_.global_size()[1] == 0) {
            return {};
        }
        return cut_into_pieces(range_.global_size()[axis_], step, shares, [&](const Piece& piece) {
            const std::size_t fitting = indices_that_fit(piece.device);
            // What cannot fit at all is left whole, to be refused with its sizes.
            const bool whole =
                holds_all(piece.device) || fitting < step || fitting >= piece.end - piece.begin;
            return whole ? SIZE_MAX : fitting / pieces_in_memory;
        });
    }

    bool is_streamed(DeviceIndex device) const { return pieces_on_[device] > 1; }

    std::string why_no_table(DeviceIndex device) const {
        if (!engine_.devices()[device].has_svm || has_plain_) {
            return has_plain_ ? "one of its buffers is a cl_mem"
                              : engine_.devices()[device].name + " has no SVM";
        }
        if (!state_.built->prepare_batched() || state_.built->batched(device) == nullptr) {
            return state_.built->why_unbatched() + ".";
        }
        const bool runs =
            fits_row_header(range_) && batch_local_for(state_, range_, device)[0] != 0;
        return runs ? "" : "its range or work-group is too large for the rewritten kernel";
    }

    /// The plain kernel runs a piece as a smaller range with an offset, and takes only pointers
    /// that lie within their memory.
    std::shared_ptr<const Share> share_of(const Piece& piece) const {
        const OpenDevice& device = engine_.topology()[piece.device];
        Share share{.loose_pointers = !holds_all(piece.device)};
        const bool needs_table =
            signature_.sees_extent || (share.loose_pointers && device.info.has_svm);
        const std::string obstacle = needs_table || device.quirks.mixes_up_variants
                                         ? why_no_table(piece.device)
                                         : "not needed";
        share.by_table = obstacle.empty();
        if (needs_table && !share.by_table) {
            refuse(fmt::format("{}, which needs the kernel's rewritten form, and it has none: {}",
                               signature_.sees_extent
                                   ? "it asks for the size, the offset or the groups of its range"
                                   : "its data must be streamed",
                               obstacle));
        }
        if (signature_.sees_extent) {
            share.part = Stretch{piece.begin, piece.end};
        }
        return std::make_shared<const Share>(share);
    }

    Range range_for(const Piece& piece) const {
        if (signature_.sees_extent) {
            return range_;
        }
        Range::Sizes size = range_.global_size();
        Range::Sizes offset = range_.global_offset();
        size[axis_] = piece.end - piece.begin;
        offset[axis_] += piece.begin;
        const Range part =
            (axis_ == 0 ? Range(size[0]) : Range(size[0], size[1])).offset(offset[0], offset[1]);
        return range_.has_local() ? part.local(range_.local_size()[0], range_.local_size()[1])
                                  : part;
    }

    Elements rows_for(const Piece& piece, const AnyBuffer& buffer, const Cut& cut) const {
        const std::size_t rows = divide_up(buffer.size(), cut.pitch);
        const std::size_t offset = range_.global_offset()[axis_];
        const std::size_t own_first = offset + piece.begin;
        const std::size_t own_end = std::min(offset + piece.end, rows);
        const std::size_t first = std::min(own_first - std::min(own_first, cut.before), rows);
        const std::size_t end = own_end + std::min(cut.after, rows - own_end);
        const auto element = [&](std::size_t row) {
            return row < rows ? row * cut.pitch : buffer.size();
        };
        return {element(first), element(end) - element(first)};
    }

    /// Returns the piece's own copy of each combined argument.
    std::vector<AnyBuffer> submit_piece(const Piece& piece,
                                        std::shared_ptr<const Share> share) const {
        std::vector<AnyBuffer> partials(arguments_.size());
        std::vector<AnyUse> uses(arguments_.size());
        std::vector<Argument> arguments(arguments_.begin(), arguments_.end());
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            const auto [buffer, use] = buffer_in(arguments[i]);
            if (use != nullptr && use->cut) {
                uses[i] = {*buffer, use->intent, {{rows_for(piece, *buffer, *use->cut)}}};
                arguments[i] = uses[i];
            } else if (use != nullptr && use->reduction) {
                check_owner(*runtime_.core, *buffer, "combine");
                partials[i] = new_buffer(runtime_.core, buffer->element_type(), buffer->size());
                fill_buffer(partials[i], identity_of(*use->reduction, buffer->element_type()),
                            piece.device);
                arguments[i] = partials[i];
            }
        }
        submit_launch(*runtime_.core,
                      {kernel_, range_for(piece), arguments, piece.device, std::move(share)});
        for (std::size_t i = 0; i < uses.size(); ++i) {
            // Streamed results start for the host at once, so that evicting them later takes no
            // time.
            if (uses[i].only && mode_at(i) != Mode::Read && is_streamed(piece.device)) {
                prefetch_buffer(Handles::slice(uses[i].buffer, uses[i].only->front()), the_host);
            }
        }
        return partials;
    }

    void combine(std::span<const AnyBuffer> partials, DeviceIndex device) const {
        for (std::size_t i = 0; i < partials.size(); ++i) {
            const auto [buffer, use] = buffer_in(arguments_[i]);
            if (use != nullptr && use->reduction) {
                reduce_into(runtime_, *buffer, partials[i], *use->reduction, device);
            }
        }
    }

    RuntimeHandle& runtime_;
    Engine& engine_;
    const Kernel& kernel_;
    RunnableKernel& state_;
    const Signature& signature_;
    Range range_;
    const std::size_t axis_;
    const std::size_t given_local_;
    const std::span<const Argument> arguments_;

    bool has_plain_ = false;
    PerDevice<std::size_t> pieces_on_;
    /// What every piece needs, what each index adds, and all of the cut buffers.
    std::size_t whole_bytes_ = 0;
    std::size_t bytes_per_index_ = 0;
    std::size_t cut_bytes_ = 0;
};

} // namespace

Event Runtime::split_with(const Kernel& kernel, const Range& range,
                          std::span<const Argument> arguments) const {
    RuntimeHandle& runtime = Handles::runtime(*this);
    runtime.core->engine().refuse_if_unusable();
    return submit_together(*runtime.core,
                           [&] { Split(runtime, kernel, range, arguments).submit(); });
}

} // namespace clmulti
