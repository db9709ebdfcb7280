#include "execute/launch/table.hpp"

#include "execute/launch/fused_forms.hpp"
#include "schedule/merge/ways.hpp"

#include <cstring>

namespace clmulti::detail {

Table::Table(const LaunchList& list, const Merged& merged, std::size_t rows)
    : list_(list), merged_(merged), kernels_(list.kernels.size()) {
    std::size_t most_words = 0;
    const auto take_in = [&](std::size_t k, const FusedKernel::Member& member) {
        const KernelState& state = *list.kernels[k].state;
        kernels_[k] = {.argument_words = field_of(state.word_count()),
                       .index = field_of(member.index),
                       .variable_bytes = field_of(member.variable_bytes),
                       .state = &state};
        most_words = std::max(most_words, state.word_count());
    };
    if (merged.is_batch()) {
        take_in(list.members[merged.members.front()].kernel, {});
    }
    for (std::size_t k = 0; !merged.is_batch() && k < kernels_.size(); ++k) {
        const FusedCode& code = *merged.form->code;
        const auto found = std::ranges::find(code.serials, list.kernels[k].state->serial);
        if (found != code.serials.end()) {
            take_in(k, code.kernel.members[std::size_t(found - code.serials.begin())]);
        }
    }
    constexpr std::size_t entry_words = sizeof(DirectoryEntry) / sizeof(Word);
    words_ = decltype(words_)((rows + 1) * (longest_row(most_words) + entry_words),
                              boost::container::default_init);
    end_ = words_.data();
}

const Table::Kernel& Table::look_up(const Member& member) {
    Kernel& kernel = kernels_[member.kernel];
    if (kernel.range == member.range) {
        return kernel;
    }
    kernel.range = member.range;
    const KernelState& state = *kernel.state;
    const Range& range = list_.range_of(member);
    const bool is_batch = merged_.is_batch();
    Frame& frame = kernel.frame;
    frame.count = field_of(range.global_size()[0]);
    frame.has_shape = is_batch || state.signature.sees_groups || state.needs_group ||
                      range.dimensions() > 1 || range.global_offset()[0] != 0;
    if (!frame.has_shape) {
        frame.head = row_head(frame.count, kernel.index, 0, 1 + kernel.argument_words);
        return kernel;
    }
    const bool has_teams = state.needs_group && !is_batch;
    frame.head = row_head(frame.count, kernel.index, range.dimensions(),
                          1 + kernel.argument_words + shape_words + (has_teams ? 1 : 0));
    frame.shape = is_batch ? row_shape(range, {}) : row_shape(range, range.local_size());
    frame.count = field_of(volume_of(range.global_size()));
    if (has_teams) {
        add_teams(member, kernel);
    }
    return kernel;
}

void Table::add_teams(const Member& member, Kernel& kernel) {
    std::size_t bytes = kernel.variable_bytes;
    for (const std::size_t word : kernel.state->local_words) {
        bytes += round_up(list_.words_of(member)[word], local_alignment);
        // The next launch over this range may give another size.
        kernel.range = UINT32_MAX;
    }
    const std::size_t size = volume_of(list_.range_of(member).local_size());
    const std::size_t room =
        merged_.form->code->kernel.pool_bytes / std::max<std::size_t>(bytes, 1);
    Frame& frame = kernel.frame;
    frame.count /= field_of(size);
    frame.teams =
        field_of(std::min({teams_in(merged_.local[0], size), std::size_t{frame.count}, room}));
    frame.teams_word = row_teams(frame.count, frame.teams, bytes);
    use.local_bytes = std::max(use.local_bytes, frame.teams * bytes);
}

const Table::Frame& Table::add_row(const Member& member) {
    const Kernel& kernel = look_up(member);
    const Frame& frame = kernel.frame;
    const Word* from = list_.words.data() + member.first_word;
    Word* end = end_;
    *end++ = frame.head;
    Word* const arguments = end;
    // A few words are copied sooner than memcpy() is called. Two at a time keeps it a plain loop.
    for (std::uint32_t left = kernel.argument_words; left > 0; left -= std::min(left, 2U)) {
        *end++ = *from++;
        if (left > 1) {
            *end++ = *from++;
        }
    }
    if (frame.has_shape) {
        std::memcpy(end, frame.shape.data(), sizeof frame.shape);
        end += shape_words;
    }
    if (frame.teams != 0) {
        *end++ = frame.teams_word;
        std::size_t offset = kernel.variable_bytes;
        for (const std::size_t word : kernel.state->local_words) {
            offset += round_up(std::exchange(arguments[word], offset), local_alignment);
        }
    }
    end_ = end;
    return frame;
}

void Table::add_directory(std::span<const DirectoryEntry> directory) {
    std::memcpy(end_, directory.data(), directory.size_bytes());
    end_ += directory.size_bytes() / sizeof(Word);
}

} // namespace clmulti::detail
