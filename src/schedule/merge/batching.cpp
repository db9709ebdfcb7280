#include "schedule/merge/batching.hpp"

#include "common/batch_row.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace clmulti::detail {
namespace {

/// Each layer of work-groups takes a row, and some drivers allow 65,535 groups in a dimension.
constexpr std::size_t deepest_member = 1024;
constexpr std::size_t deepest_batch = 32768;

constexpr std::size_t links_before_sharing = 8;
constexpr std::size_t most_links_in_a_step = 64;

/// Field by field: a RowHeader built first and then copied would stall on its own stores.
void write_header(const Range& range, Word* row) {
    auto* bytes = reinterpret_cast<std::byte*>(row);
    const auto put = [bytes](std::size_t offset, std::size_t value) {
        const auto narrow = static_cast<std::uint32_t>(value);
        std::memcpy(bytes + offset, &narrow, sizeof narrow);
    };
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::size_t at = axis * sizeof(std::uint32_t);
        put(offsetof(RowHeader, size) + at, range.global_size()[axis]);
        put(offsetof(RowHeader, offset) + at, range.global_offset()[axis]);
        put(offsetof(RowHeader, first_group) + at, 0);
    }
    put(offsetof(RowHeader, dimensions), range.dimensions());
}

[[gnu::noinline]] void add_plain_argument(Launches& launches, const Access& access,
                                          const Replica& replica) {
    const ByteRange touched{replica.at(access.range.begin).offset,
                            replica.at(access.range.end).offset};
    if (!launches.plain.empty() && launches.plain.back().parameter == access.parameter) {
        PlainArgument& same = launches.plain.back();
        same.touched = same.touched.hull(touched);
        same.writes |= access.mode != Mode::Read;
    } else {
        launches.plain.push_back(
            {access.parameter, replica.at(access.base), touched, access.mode != Mode::Read});
    }
}

void note_memory(Launches& launches, const Access& access, const Replica& replica) {
    void* allocation = replica.storage.place.allocation;
    auto& known = launches.allocations;
    if (access.parameter == no_parameter || (!known.empty() && known.back() == allocation)) {
        return;
    }
    if (replica.is_plain()) {
        add_plain_argument(launches, access, replica);
    } else if (std::find(known.begin(), known.end(), allocation) == known.end()) {
        known.push_back(allocation);
    }
}

/// The launch's words, with the addresses of what lies in SVM.
void write_words(const Command& command, std::span<const Touch> touches, Word* words) {
    const Launch& launch = *std::get_if<Launch>(&command.action);
    std::memcpy(words, launch.words.data(), launch.words.size() * sizeof(Word));
    const Access* access = command.accesses.data();
    for (const Touch& touch : touches) {
        if (access->parameter != no_parameter && !touch.replica->is_plain()) {
            const Place pointer = touch.replica->at(access->base);
            words[launch.kernel->first_word[access->parameter]] =
                reinterpret_cast<std::uintptr_t>(pointer.allocation) + pointer.offset;
        }
        ++access;
    }
}

std::size_t rows_at_worst(const Launch& launch, std::size_t items, const DeviceTraits& device) {
    const Range::Sizes& local = launch.range.local_size();
    return needs_exact_rows(launch.kernel->signature, device.has_inline_rows)
               ? items / (local[0] * local[1] * local[2])
               : launch.range.global_size()[2];
}

Word* append_row(Launches& launches, std::size_t words) {
    auto& rows = launches.rows;
    if (rows.capacity() - rows.size() < words) {
        rows.reserve(4 * rows.size() + words);
    }
    rows.resize(rows.size() + words, boost::container::default_init);
    ++launches.count;
    return rows.data() + rows.size() - words;
}

} // namespace

[[gnu::noinline]] Range::Sizes batch_local_for(KernelState& kernel, const Range& range,
                                               DeviceIndex device) {
    const std::size_t limit = kernel.batched_group_limit(device);
    if (kernel.fixes_groups()) {
        const Range::Sizes& local = range.local_size();
        return local[0] * local[1] * local[2] <= limit ? local : Range::Sizes{};
    }
    if (limit == 0) {
        return {};
    }
    const std::size_t size = std::bit_floor(std::min(limit, usual_group_size));
    const std::size_t width = range.dimensions() == 1 ? size : std::min(size, usual_group_width);
    return {width, size / width, 1};
}

bool fits_row_header(const Range& range) {
    const Range::Sizes& size = range.global_size();
    const Range::Sizes& offset = range.global_offset();
    return ((size[0] | size[1] | size[2] | offset[0] | offset[1] | offset[2]) >> 31) == 0;
}

bool Batcher::can_share(const Launch& launch, const Launches& batch) const {
    const KernelState& kernel = *launch.kernel;
    const Range::Sizes& own = launch.range.local_size();
    const Range::Sizes& theirs = batch.range.local_size();
    const bool same_groups =
        kernel.fixes_groups() ? own[0] == theirs[0] && own[1] == theirs[1] && own[2] == theirs[2]
                              : (launch.range.dimensions() == 1) == (batch.range.dimensions() == 1);
    return same_groups && std::ranges::all_of(kernel.shared_words, [&](std::size_t word) {
               return words_[word] == batch.rows[row_header_words + word];
           });
}

Step* Batcher::batch_for(const Launch& launch, DeviceIndex device) {
    KernelState& kernel = *launch.kernel;
    bool met_other_groups = false;
    Step* step = window_.find_sharable([&](const Step& open) {
        const Launches* batch = open.launches();
        if (batch == nullptr || batch->kernel.get() != &kernel || open.device != device) {
            return false;
        }
        met_other_groups = !can_share(launch, *batch);
        return !met_other_groups && batch->depth < deepest_batch;
    });
    if (step == nullptr) {
        kernel.counts.other_groups += met_other_groups ? 1 : 0;
        return nullptr;
    }
    Launches& batch = *std::get_if<Launches>(&step->work->what);
    if (batch.by_table()) {
        return step;
    }
    batch.batch_local = batch_local_for(kernel, launch.range, device);
    kernel.counts.no_batched_form += batch.by_table() ? 0 : 1;
    return batch.by_table() ? step : nullptr;
}

/// A step costs the host a sixth of what a launch costs the driver, which a long chain can spare.
[[gnu::noinline]] Step* Batcher::chain_for(const Launch& launch, DeviceIndex device) {
    KernelState& kernel = *launch.kernel;
    if (!settings_.links_share_steps || kernel.chains_run_side_by_side) {
        return nullptr;
    }
    Step* step = window_.sole_predecessor();
    const Launches* chain = step != nullptr ? step->launches() : nullptr;
    if (chain == nullptr || chain->kernel.get() != &kernel || step->device != device) {
        kernel.chains_run_side_by_side =
            settings_.batching && window_.has_chain() && step == nullptr;
        return nullptr;
    }
    const bool joins = step->level >= links_before_sharing && chain->count < most_links_in_a_step &&
                       chain->are_small && !chain->by_table() && chain->plain.empty() &&
                       chain->range == launch.range && !launch.keep;
    return joins ? step : nullptr;
}

[[gnu::noinline]] Step& Batcher::open_step(const Launch& launch, DeviceIndex device, bool small,
                                           bool sharable) {
    const std::shared_ptr<Work> work = std::make_shared<Work>();
    Launches& fresh = work->what.emplace<Launches>();
    fresh.kernel = launch.kernel->shared_from_this();
    fresh.range = launch.range;
    fresh.keep = launch.keep;
    fresh.are_small = small;
    fresh.is_share = launch.share != nullptr;
    if (launch.share && launch.share->by_table) {
        fresh.part = launch.share->part;
        fresh.batch_local = batch_local_for(*launch.kernel, launch.range, device);
    }
    Step& step = window_.open(Route::KernelLane, device, work);
    if (sharable) {
        window_.share(step);
    }
    return step;
}

/// A launch passes through about a thousand instructions, and calls would add half as many again.
[[gnu::flatten]] Step& Batcher::add(const Command& command, DeviceIndex device,
                                    std::span<const Touch> touches) {
    const Launch& launch = *std::get_if<Launch>(&command.action);
    KernelState& kernel = *launch.kernel;
    window_.gather(touches);
    if (window_.waiting_parameter() != no_parameter) {
        ++kernel.counts.waits[window_.waiting_parameter()];
    }
    const std::size_t items = launch.work_items();
    const std::size_t depth = rows_at_worst(launch, items, devices_[device]);
    const bool small = items < devices_[device].filling_items && depth <= deepest_member &&
                       !launch.share && fits_row_header(launch.range);
    const bool all_in_svm =
        std::ranges::none_of(touches, [](const Touch& touch) { return touch.replica->is_plain(); });
    const bool may_share = small && all_in_svm;
    if (!may_share) {
        ++(small ? kernel.counts.not_in_svm : kernel.counts.too_large);
    }
    if (!kernel.shared_words.empty()) {
        words_.resize(launch.words.size());
        write_words(command, touches, words_.data());
    }

    Step* step = may_share && settings_.batching ? batch_for(launch, device) : nullptr;
    Step* const chain = step == nullptr && may_share ? chain_for(launch, device) : nullptr;
    if (step == nullptr) {
        step = chain != nullptr
                   ? chain
                   : &open_step(launch, device, small, may_share && settings_.batching);
    }
    Launches& launches = *std::get_if<Launches>(&step->work->what);
    Word* const row = append_row(launches, row_header_words + launch.words.size());
    write_header(launch.range, row);
    write_words(command, touches, row + row_header_words);
    launches.work_items += items;
    launches.depth += depth;
    const Access* access = command.accesses.data();
    for (const Touch& touch : touches) {
        note_memory(launches, *access++, *touch.replica);
    }
    if (chain != nullptr) {
        window_.extend(*step, touches);
    } else {
        window_.commit(*step, touches);
    }
    return *step;
}

} // namespace clmulti::detail
