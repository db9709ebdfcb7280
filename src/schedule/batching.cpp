#include "schedule/batching.hpp"

#include "common/batch_row.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace clmulti::detail {
namespace {

/// Each layer of work-groups takes a row, and some drivers allow 65,535 groups in a dimension.
constexpr std::size_t deepest_member = 1024;
constexpr std::size_t deepest_batch = 32768;
constexpr std::size_t preferred_group_size = 256;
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

void add_plain_argument(Launches& launches, const Access& access, const Replica& replica) {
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
    launches.bytes_touched += access.range.size();
    if (access.parameter == no_parameter) {
        return;
    }
    void* allocation = replica.storage.place.allocation;
    auto& known = launches.allocations;
    if (replica.is_plain()) {
        add_plain_argument(launches, access, replica);
    } else if (std::find(known.rbegin(), known.rend(), allocation) == known.rend()) {
        known.push_back(allocation);
    }
}

} // namespace

Range::Sizes batch_local_for(KernelState& kernel, const Range& range, DeviceIndex device) {
    const std::size_t limit = kernel.batched_group_limit(device);
    if (kernel.fixes_groups()) {
        const Range::Sizes& local = range.local_size();
        return local[0] * local[1] * local[2] <= limit ? local : Range::Sizes{};
    }
    if (limit == 0) {
        return {};
    }
    const std::size_t size = std::bit_floor(std::min(limit, preferred_group_size));
    const std::size_t width = range.dimensions() == 1 ? size : std::min<std::size_t>(size, 32);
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
    auto& batch = std::get<Launches>(step->work->what);
    if (!batch.by_table()) {
        batch.batch_local = batch_local_for(kernel, launch.range, device);
    }
    kernel.counts.no_batched_form += batch.by_table() ? 0 : 1;
    return batch.by_table() ? step : nullptr;
}

/// A step costs the host a sixth of what a launch costs the driver, which a long chain can spare.
Step* Batcher::chain_for(const Launch& launch, DeviceIndex device) {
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

Step& Batcher::open_step(const Launch& launch, DeviceIndex device) {
    const std::shared_ptr<Work> work = std::make_shared<Work>();
    Launches& fresh = work->what.emplace<Launches>();
    fresh.kernel = launch.kernel->shared_from_this();
    fresh.range = launch.range;
    fresh.keep = launch.keep;
    if (launch.share && launch.share->by_table) {
        fresh.part = launch.share->part;
        fresh.batch_local = batch_local_for(*launch.kernel, launch.range, device);
    }
    return window_.open(Route::KernelLane, device, work);
}

void Batcher::append_row(Launches& launches, const Range& range) const {
    const std::size_t at = launches.rows.size();
    launches.rows.resize(at + row_header_words + words_.size(), boost::container::default_init);
    Word* const row = launches.rows.data() + at;
    write_header(range, row);
    for (std::size_t i = 0; i < words_.size(); ++i) {
        row[row_header_words + i] = words_[i];
    }
}

Step& Batcher::add(const Command& command, DeviceIndex device, std::span<const Touch> touches) {
    const auto& launch = std::get<Launch>(command.action);
    KernelState& kernel = *launch.kernel;

    words_.resize(launch.words.size());
    Word* const words = words_.data();
    for (std::size_t i = 0; i < words_.size(); ++i) {
        words[i] = launch.words[i];
    }
    bool all_in_svm = true;

    for (std::size_t i = 0; i < touches.size(); ++i) {
        const Access& access = command.accesses[i];
        if (touches[i].replica->is_plain()) {
            all_in_svm = false;
        } else if (access.parameter != no_parameter) {

            const Place pointer = touches[i].replica->at(access.base);
            words[kernel.first_word[access.parameter]] =
                reinterpret_cast<std::uintptr_t>(pointer.allocation) + pointer.offset;
        }
    }

    window_.gather(touches);
    if (window_.waiting_parameter() != no_parameter) {
        ++kernel.counts.waits[window_.waiting_parameter()];
    }
    const std::size_t items = launch.work_items();
    const std::size_t depth = launch.range.global_size()[2];
    const bool small = items < devices_[device].filling_items && depth <= deepest_member &&
                       !launch.share && fits_row_header(launch.range);
    kernel.counts.too_large += small ? 0 : 1;
    kernel.counts.not_in_svm += all_in_svm ? 0 : 1;
    const bool may_share = small && all_in_svm;
    const bool batchable = settings_.batching && may_share;

    Step* step = batchable ? batch_for(launch, device) : nullptr;
    Step* const chain = step == nullptr && may_share ? chain_for(launch, device) : nullptr;
    if (chain != nullptr) {
        step = chain;
    } else if (step == nullptr) {
        step = &open_step(launch, device);
        if (batchable) {
            window_.share(*step);
        }
    }
    auto& launches = std::get<Launches>(step->work->what);
    append_row(launches, launch.range);
    launches.are_small = small;
    ++launches.count;
    launches.work_items += items;
    launches.depth += depth;
    for (std::size_t i = 0; i < touches.size(); ++i) {
        note_memory(launches, command.accesses[i], *touches[i].replica);
    }
    if (chain != nullptr) {
        window_.extend(*step, touches);
    } else {
        window_.commit(*step, touches);
    }
    return *step;
}

} // namespace clmulti::detail
