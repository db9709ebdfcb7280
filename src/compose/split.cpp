// One launch shared among devices, and streamed through those that it does not fit.
#include "api/launch.hpp"
#include "common/slab_address.hpp"
#include "compose/conflicts.hpp"
#include "compose/reduction.hpp"
#include "core/transfers.hpp"
#include "schedule/merge/batches.hpp"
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
    Split(const std::shared_ptr<Core>& core, const Kernel& kernel, const Range& range,
          std::span<const Argument> arguments)
        : core_(core), engine_(core->engine()),
          kernel_(own_kernel(*core, kernel, arguments.size())), state_(*kernel_.state),
          signature_(state_.signature), range_(range), axis_(range.dimensions() - 1),
          given_local_(range.local_size()[axis_]), arguments_(arguments) {
        settle_range(kernel_, range_, {});
        if (range.dimensions() > 2) {
            refuse("its range has 3 dimensions; split() takes 1 or 2");
        }
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            examine(i);
        }
        examine_halves();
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
        PerDevice<std::vector<AnyBuffer>> partials(shares.size());
        std::vector<std::vector<Access>> touched(pieces.size());
        for (std::size_t p = 0; p < pieces.size(); ++p) {
            const DeviceIndex device = pieces[p].device;
            if (partials[device].empty()) {
                partials[device] = new_partials(device);
            }
            // A share needs room only from the first byte that it touches.
            const bool is_share = pieces.size() > 1 || (!is_empty() && !holds_all(device) &&
                                                        why_no_table(device).empty());
            touched[p] =
                submit_piece(pieces[p], is_share ? share_of(pieces[p]) : nullptr, partials[device]);
        }
        refuse_conflicts(touched);
        for (const std::vector<AnyBuffer>& of_device : partials) {
            combine(of_device, pieces.front().device);
        }
    }

private:
    [[noreturn]] void refuse(std::string_view reason) const {
        throw Error(fmt::format("kernel '{}' cannot be split: {}", signature_.name, reason));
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
        largest_buffer_ = std::max(largest_buffer_, Handles::inside(*buffer)->state->bytes);
        if (use != nullptr && use->cut) {
            examine_cut(index, *buffer, *use,
                        mode_of(use, signature_.parameters[index].writes) != Mode::Read);
        } else if (use != nullptr && use->reduction) {
            examine_combined(index, *buffer);
        } else {
            uncut_.push_back(index);
        }
    }

    void examine_combined(std::size_t index, const AnyBuffer& buffer) {
        whole_bytes_ += buffer.size_bytes() + storage_alignment;
        for (std::size_t other = 0; other < arguments_.size(); ++other) {
            const AnyBuffer* beside = buffer_in(arguments_[other]).first;
            if (other != index && beside != nullptr && overlap(buffer, *beside)) {
                refuse(fmt::format("'{}' is combined, and overlaps '{}'",
                                   signature_.parameters[index].name,
                                   signature_.parameters[other].name));
            }
        }
    }

    void examine_cut(std::size_t index, const AnyBuffer& buffer, const AnyUse& use, bool writes) {
        const Cut cut = use.cut.value_or(Cut{});
        if (cut.pitch == 0 || parts_named_by(&use) || use.reduction) {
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
        cut_bytes_ += Handles::bytes(buffer).range.end;
    }

    /// Works out what the two halves of the range would touch. That shows how much memory each
    /// index needs, and refuses on one device too what could not be split among several.
    void examine_halves() {
        const std::size_t size = range_.global_size()[axis_];
        const std::size_t unit =
            range_.has_local()
                ? range_.local_size()[axis_]
                : std::bit_floor(std::clamp<std::size_t>(size / 2, 1, free_step[axis_]));
        const std::size_t middle = signature_.has_program_state ? 0 : size / 2 / unit * unit;
        std::array<std::vector<Access>, 2> halves;
        for (std::size_t h = 0; h < halves.size() && middle > 0; ++h) {
            const Piece half{{}, h == 0 ? 0 : middle, h == 0 ? middle : size};
            std::vector<AnyUse> uses;
            halves[h] = accesses_of({kernel_,
                                     range_for(half),
                                     arguments_for(half, uses),
                                     {},
                                     std::make_shared<const Share>(Share{.part = part_for(half)})});
            std::erase_if(halves[h],
                          [&](const Access& access) { return is_combined(access.parameter); });
        }
        refuse_conflicts(halves);
        for (const std::size_t index : uncut_) {
            const Bytes all = Handles::bytes(*buffer_in(arguments_[index]).first);
            const ByteRange first = hull_of(halves[0], index, all);
            const ByteRange second = hull_of(halves[1], index, all);
            if (first == second) {
                const std::size_t end = first.size() > 0 ? first.end : all.range.end;
                whole_bytes_ += end - all.range.begin + storage_alignment;
                continue;
            }
            bytes_per_index_ +=
                std::max(divide_up(first.size(), middle), divide_up(second.size(), size - middle));
            const std::size_t apart = first.size() + second.size();
            whole_bytes_ +=
                apart - std::min(apart, first.hull(second).size()) + 2 * storage_alignment;
            cut_bytes_ += all.range.end;
        }
    }

    bool is_combined(std::size_t index) const {
        const AnyUse* use = index != no_parameter ? buffer_in(arguments_[index]).second : nullptr;
        return use != nullptr && use->reduction;
    }

    void refuse_conflicts(std::span<const std::vector<Access>> pieces) const {
        if (const std::optional<Conflict> conflict = conflict_among(pieces)) {
            refuse(fmt::format("as far as its source shows, one share may write through '{}' what "
                               "another touches through '{}'. If they do not overlap, say so with "
                               "cut(), combine() or in()",
                               signature_.parameters[conflict->writer].name,
                               signature_.parameters[conflict->other].name));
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
                          Handles::bytes(*buffer).range.end <= traits.max_allocation_bytes;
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

    bool is_empty() const { return volume_of(range_.global_size()) == 0; }

    std::vector<Piece> cut(const PerDevice<double>& shares, std::size_t step) const {
        if (is_empty()) {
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
        if (has_plain_) {
            return "one of its buffers is a cl_mem";
        }
        if (const DeviceTraits& traits = engine_.devices()[device]; !traits.has_svm) {
            const auto& parameters = signature_.parameters;
            if (!traits.has_slabs) {
                return traits.name + " has no SVM, and batching is off";
            }
            if (std::min(largest_buffer_, room_on(device)) >= largest_slab_bytes) {
                return fmt::format("{} has no SVM, and a buffer has {} bytes or more", traits.name,
                                   largest_slab_bytes);
            }
            // Only a whole buffer can be copied for a `constant` parameter.
            if (std::cmp_greater(std::ranges::count_if(parameters, is_buffer),
                                 most_slabs_in_a_launch) ||
                (!holds_all(device) &&
                 std::ranges::count(parameters, Parameter::Kind::Constant, &Parameter::kind) > 0)) {
                return fmt::format("{} has no SVM, and the kernel takes more than {} buffers or "
                                   "streams beside a `constant` one",
                                   traits.name, most_slabs_in_a_launch);
            }
        }
        if (!state_.built->prepare_batched() || state_.built->batched(device) == nullptr) {
            return state_.built->why_unbatched() + ".";
        }
        const bool runs =
            fits_a_row(range_) &&
            batch_local_for(state_, range_, state_.built->batched(device)->max_group_size)[0] != 0;
        return runs ? "" : "its range or work-group is too large for the rewritten kernel";
    }

    /// The plain kernel runs a piece as a smaller range with an offset, and takes only pointers
    /// that lie within their memory.
    std::shared_ptr<const Share> share_of(const Piece& piece) const {
        const OpenDevice& device = engine_.topology()[piece.device];
        Share share{.loose_pointers = !holds_all(piece.device)};
        const bool needs_table =
            signature_.sees_extent ||
            (share.loose_pointers &&
             (device.info.has_svm || state_.built->with_offsets(piece.device) == nullptr));
        const std::string obstacle = needs_table || device.quirks.mixes_up_variants
                                         ? why_no_table(piece.device)
                                         : "not needed";
        share.by_table = obstacle.empty();
        if (needs_table && !share.by_table) {
            refuse(
                fmt::format("{}, which needs the kernel's rewritten form, and it has none: {}",
                            signature_.sees_extent
                                ? "it may ask for the size, the offset or the groups of its range"
                                : "its data must be streamed",
                            obstacle));
        }
        share.part = part_for(piece);
        return std::make_shared<const Share>(share);
    }

    /// A kernel that could tell a smaller range from the whole runs a part of the whole.
    std::optional<Stretch> part_for(const Piece& piece) const {
        return signature_.sees_extent ? std::optional(Stretch{piece.begin, piece.end})
                                      : std::nullopt;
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

    /// The arguments with cut() and combine() taken off. They refer to `uses`.
    std::vector<Argument> arguments_for(const Piece& piece, std::vector<AnyUse>& uses) const {
        std::vector<Argument> arguments(arguments_.begin(), arguments_.end());
        uses.resize(arguments.size());
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            const auto [buffer, use] = buffer_in(arguments[i]);
            if (use != nullptr && use->cut) {
                uses[i] = {*buffer, use->intent, {{rows_for(piece, *buffer, *use->cut)}}};
                arguments[i] = uses[i];
            } else if (is_combined(i)) {
                arguments[i] = *buffer;
            }
        }
        return arguments;
    }

    /// A device's own copy of each combined argument, into which all its pieces accumulate.
    std::vector<AnyBuffer> new_partials(DeviceIndex device) const {
        std::vector<AnyBuffer> partials(arguments_.size());
        for (std::size_t i = 0; i < partials.size(); ++i) {
            const auto [buffer, use] = buffer_in(arguments_[i]);
            if (is_combined(i) && own_bytes(*core_, *buffer, "combine").size() > 0) {
                partials[i] = buffer_like(core_, *buffer, buffer->size());
                submit_fill(Handles::bytes(partials[i]),
                            identity_of(*use->reduction, buffer->element_type()), device);
            }
        }
        return partials;
    }

    /// Returns what it touches, apart from the partials.
    std::vector<Access> submit_piece(const Piece& piece, std::shared_ptr<const Share> share,
                                     std::span<const AnyBuffer> partials) const {
        std::vector<AnyUse> uses;
        std::vector<Argument> arguments = arguments_for(piece, uses);
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            if (!partials[i].empty()) {
                arguments[i] = partials[i];
            }
        }
        const std::vector<Command>& commands = Recording::of(engine_)->content.commands;
        const std::size_t launch = commands.size();
        submit_launch({kernel_, range_for(piece), arguments, piece.device, std::move(share)});
        std::vector<Access> touched;
        if (launch < commands.size()) {
            std::ranges::copy_if(commands[launch].access_span(), std::back_inserter(touched),
                                 [&](const Access& each) { return !is_combined(each.parameter); });
        }
        // Streamed results start for the host at once, so that evicting them later takes no time.
        for (const Access& access : touched) {
            if (is_streamed(piece.device) && access.mode != Mode::Read &&
                access.parameter != no_parameter) {
                const AnyBuffer& buffer = *buffer_in(arguments_[access.parameter]).first;
                submit_prefetch({Handles::bytes(buffer).buffer, access.range}, the_host);
            }
        }
        return touched;
    }

    void combine(std::span<const AnyBuffer> partials, DeviceIndex device) const {
        for (std::size_t i = 0; i < partials.size(); ++i) {
            const auto [buffer, use] = buffer_in(arguments_[i]);
            if (is_combined(i)) {
                reduce_into(*core_, *buffer, partials[i], *use->reduction, device);
            }
        }
    }

    const std::shared_ptr<Core>& core_;
    Engine& engine_;
    const KernelHandle& kernel_;
    KernelState& state_;
    const Signature& signature_;
    Range range_;
    const std::size_t axis_;
    const std::size_t given_local_;
    const std::span<const Argument> arguments_;

    /// The buffers for which only the source says what each piece touches.
    std::vector<std::size_t> uncut_;
    bool has_plain_ = false;
    /// In bytes, with what lies outside the slice that was given.
    std::size_t largest_buffer_ = 0;
    PerDevice<std::size_t> pieces_on_;
    /// What every piece needs, what each index adds, and all of the cut buffers.
    std::size_t whole_bytes_ = 0;
    std::size_t bytes_per_index_ = 0;
    std::size_t cut_bytes_ = 0;
};

} // namespace

Event Runtime::split_with(const Kernel& kernel, const Range& range,
                          std::span<const Argument> arguments) const {
    const std::shared_ptr<Core>& core = Handles::runtime(*this).core;
    core->engine().refuse_if_unusable();
    return Handles::event(
        submit_together(*core, [&] { Split(core, kernel, range, arguments).submit(); }));
}

} // namespace clmulti
