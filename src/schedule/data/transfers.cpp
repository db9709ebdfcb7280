#include "schedule/data/transfers.hpp"

namespace clmulti::detail {
namespace {

constexpr std::size_t most_packed_bytes = 4 * mib;
constexpr std::size_t most_unpacked_moves = 8;

bool is_packable(const Move& move) {
    return move.bytes <= largest_packed_move && move.from.kind != MemoryKind::Plain &&
           move.to.kind != MemoryKind::Plain &&
           (move.from.is_host() || move.to.is_host() || move.from.device == move.to.device);
}

bool is_pack_with_room(const Step& step, DeviceIndex device, const Dependencies& dependencies) {
    const auto* pack = std::get_if<Moves>(step.work.get());
    return pack != nullptr && step.device == device && pack->bytes < most_packed_bytes &&
           step.behind.slow == dependencies.behind.slow &&
           pack->is_upkeep == dependencies.is_upkeep;
}

} // namespace

void Transfers::count(DeviceIndex source, DeviceIndex target, std::size_t bytes) {
    if (source != target) {
        (source == the_host   ? stats_.bytes_to_devices
         : target == the_host ? stats_.bytes_from_devices
                              : stats_.bytes_between_devices) += bytes;
    }
}

StepId Transfers::copy(const Endpoint& from, const Endpoint& to, std::size_t bytes) {
    const DeviceIndex source = from.place.device;
    const DeviceIndex target = to.place.device;
    count(source, target, bytes);
    if (source == target || source == the_host || target == the_host) {
        return add(from, to, {from.place, to.place, bytes});
    }
    const bool share_context = devices_[source].context == devices_[target].context;
    Move move{from.place, to.place, bytes};
    if (share_context && is_host_memory(from.place) && is_host_memory(to.place)) {
        move.from.device = target;
        return add(from, to, move);
    }
    if (Place& either = is_host_memory(move.from) ? move.from : move.to;
        !share_context && is_host_memory(either)) {
        either = Place::on_host(either.address());
        // Up to this size the other device stages it.
        Endpoint staged = from;
        staged.keep = bytes <= largest_small_transfer ? in_transit_.hold(bytes, {}) : nullptr;
        return add(staged, to, move);
    }
    // Through the host, small moves are packed. Within a context that pays only for many.
    if (bytes <= largest_packed_move &&
        (!share_context || count_small_move(from, bytes) > most_unpacked_moves)) {
        if (const auto staging = allocator_.allocate({the_host, MemoryKind::Pinned, bytes})) {
            return relay(from, to, bytes, *staging);
        }
    }
    // Only a device's own queues name its memory, so the driver moves a buffer that both may use.
    return share_context ? relay(from, to, bytes, allocator_.allocate_transit(source, bytes))
                         : add(from, to, move);
}

/// Counts it among the small moves between devices that could start together with it.
std::size_t Transfers::count_small_move(const Endpoint& from, std::size_t bytes) {
    if (std::exchange(counted_window_, window_.first_ticket()) != window_.first_ticket()) {
        small_moves_by_level_.clear();
    }
    const Touch source{from.replica, {from.byte, from.byte + bytes}};
    return ++small_moves_by_level_[window_.dependencies_of({&source, 1}).level];
}

StepId Transfers::relay(const Endpoint& from, const Endpoint& to, std::size_t bytes,
                        const Storage& storage) {
    Endpoint transit(HostBytes{storage.place, in_transit_.hold(bytes, storage.owner)});
    transit.is_upkeep = to.is_upkeep;
    const StepId sent = add(from, transit, {from.place, transit.place, bytes});
    transit.place.device = transit.place.is_host() ? the_host : to.place.device;
    return add(transit, to, {transit.place, to.place, bytes}, sent);
}

StepId Transfers::fill(const Fill& fill, const Endpoint& to, std::size_t bytes) {
    return add(Endpoint(fill.pattern), to,
               {fill.pattern.place, to.place, bytes, fill.pattern_bytes});
}

StepId Transfers::zero(const Endpoint& to, std::size_t bytes) {
    static constexpr std::byte zero_byte{};
    return fill({{Place::on_host(&zero_byte)}, 1}, to, bytes);
}

Route Transfers::route_of(const Move& move, DeviceIndex device) const {
    if (device == the_host) {
        return Route::HostThread;
    }
    if (move.period != 0 || move.from.device == move.to.device) {
        return Route::KernelLane;
    }
    if (!move.from.is_host() && !move.to.is_host()) {
        return Route::HostThread;
    }
    // A small transfer follows its chain: an event between queues would take longer than it does.
    if (move.bytes <= largest_small_transfer) {
        return Route::KernelLane;
    }
    const Place& host = move.from.is_host() ? move.from : move.to;
    if (host.kind == MemoryKind::Pageable && devices_[device].prefers_pinned) {
        return Route::HostThread;
    }
    return move.from.is_host() ? Route::UploadLane : Route::DownloadLane;
}

StepId Transfers::add(const Endpoint& from, const Endpoint& to, const Move& move, StepId after) {
    boost::container::small_vector<Touch, 2> touches;
    for (const auto& [end, place, mode] :
         {std::tuple(&from, &move.from, Mode::Read), {&to, &move.to, Mode::Overwrite}}) {
        if (end->replica != nullptr) {
            touches.push_back({end->replica,
                               {end->byte, end->byte + move.bytes},
                               mode,
                               no_parameter,
                               place->is_host()});
        }
    }
    Dependencies dependencies = window_.dependencies_of({touches.data(), touches.size()});
    dependencies.is_upkeep = to.is_upkeep && window_.gate() != StepId::None;
    if (after != StepId::None) {
        window_.add(dependencies, {.step = after,
                                   .buffer = to.replica->id,
                                   .data = true,
                                   .on_host = from.place.is_host()});
    }

    const DeviceIndex device = move.to.is_host() ? move.from.device : move.to.device;
    const bool packable = is_packable(move);
    Step* step = packable
                     ? window_.find_shared(dependencies,
                                           [&](const Step& open) {
                                               return is_pack_with_room(open, device, dependencies);
                                           })
                     : nullptr;
    if (step == nullptr) {
        step = &window_.open(route_of(move, device), device,
                             make_work(Moves{.is_upkeep = dependencies.is_upkeep}), dependencies);
        if (move.bytes > largest_small_transfer) {
            window_.note_slow(*step);
        }
        if (packable) {
            window_.share(*step);
        }
    }
    auto& pack = std::get<Moves>(*step->work);
    pack.moves.push_back(move);
    pack.bytes += move.bytes;
    pack.between_devices |=
        after != StepId::None ||
        (!from.place.is_host() && !to.place.is_host() && from.place.device != to.place.device);
    for (const Endpoint* end : {&from, &to}) {
        if (end->keep && (pack.keep.empty() || pack.keep.back().owner_before(end->keep) ||
                          end->keep.owner_before(pack.keep.back()))) {
            pack.keep.push_back(end->keep);
        }
    }
    window_.commit(*step, dependencies, {touches.data(), touches.size()});
    return step->id;
}

} // namespace clmulti::detail
