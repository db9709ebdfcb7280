#include "execute/launch/rows.hpp"

#include "execute/launch/fused_forms.hpp"
#include "schedule/merge/ways.hpp"

#include <cstring>

namespace clmulti::detail {

Rows::Rows(const LaunchList& list, const Merged& merged)
    : list_(list), merged_(merged), kernels_(list.kernels.size()) {
    for (std::size_t k = 0; !merged.is_batch() && k < kernels_.size(); ++k) {
        const FusedCode& code = *merged.form->code;
        const auto found = std::ranges::find(code.serials, list.kernels[k].state->serial);
        if (found != code.serials.end()) {
            const auto& member = code.kernel.members[std::size_t(found - code.serials.begin())];
            kernels_[k] = {.index = member.index, .variable_bytes = member.variable_bytes};
        }
    }
}

void Rows::make_frame(const Member& member, Kernel& kernel) {
    const KernelState& state = list_.kernel_of(member);
    const Range& range = list_.range_of(member);
    const bool is_batch = merged_.is_batch();
    const bool has_shape = is_batch || state.signature.sees_groups || state.needs_group ||
                           range.dimensions() > 1 || range.global_offset()[0] != 0;
    Frame& frame = kernel.frame;
    kernel.range = member.range;
    frame.argument_words = state.word_count();
    frame.words = 1 + frame.argument_words;
    frame.count = static_cast<std::uint32_t>(volume_of(range.global_size()));
    if (has_shape) {
        frame.shape = row_shape(range, is_batch ? Range::Sizes{} : range.local_size());
        frame.words += shape_words;
    }
    if (state.needs_group && !is_batch) {
        add_teams(member, kernel);
    }
    frame.head = row_head(range.global_size()[0], kernel.index, has_shape ? range.dimensions() : 0,
                          frame.words);
}

void Rows::add_teams(const Member& member, Kernel& kernel) {
    std::size_t bytes = kernel.variable_bytes;
    for (const std::size_t word : list_.kernel_of(member).local_words) {
        bytes += round_up(list_.words_of(member)[word], local_alignment);
        // The next launch over this range may give another size.
        kernel.range = UINT32_MAX;
    }
    const std::size_t size = volume_of(list_.range_of(member).local_size());
    const std::size_t room =
        merged_.form->code->kernel.pool_bytes / std::max<std::size_t>(bytes, 1);
    Frame& frame = kernel.frame;
    frame.count /= static_cast<std::uint32_t>(size);
    frame.teams = static_cast<std::uint32_t>(
        std::min({teams_in(merged_.local[0], size), std::size_t{frame.count}, room}));
    frame.teams_word = row_teams(frame.count, frame.teams, bytes);
    ++frame.words;
    local_bytes_ = std::max(local_bytes_, frame.teams * bytes);
}

Word* Rows::write(const Member& member, Word* row) {
    const Kernel& kernel = look_up(member);
    const Frame& frame = kernel.frame;
    Word* const arguments = row + 1;
    Word* const shape = arguments + frame.argument_words;
    Word* const end = row + frame.words;
    *row = frame.head;
    std::copy_n(list_.words.data() + member.first_word, shape - arguments, arguments);
    if (shape == end) {
        return end;
    }
    std::memcpy(shape, frame.shape.data(), sizeof frame.shape);
    if (frame.teams != 0) {
        shape[shape_words] = frame.teams_word;
        std::size_t offset = kernel.variable_bytes;
        for (const std::size_t word : list_.kernel_of(member).local_words) {
            offset += round_up(std::exchange(arguments[word], offset), local_alignment);
        }
    }
    return end;
}

} // namespace clmulti::detail
