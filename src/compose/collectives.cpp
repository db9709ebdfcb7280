// Transfers that involve every device.
#include "api/submission.hpp"
#include "compose/reduction.hpp"

#include <fmt/format.h>

namespace clmulti {

using namespace detail;

namespace {

/// The piece of `whole` that belongs to each part.
std::vector<AnyBuffer> pieces_for(const AnyBuffer& whole, const std::vector<AnyBuffer>& parts,
                                  std::string_view call) {
    std::size_t total = 0;
    for (const AnyBuffer& part : parts) {
        total += part.size();
    }
    if (total != whole.size()) {
        throw Error(fmt::format("{}: expected parts with {} elements in all, given {}", call,
                                whole.size(), total));
    }
    std::vector<AnyBuffer> pieces;
    std::size_t first = 0;
    for (const AnyBuffer& part : parts) {
        pieces.push_back(Handles::slice(whole, {first, part.size()}));
        first += part.size();
    }
    return pieces;
}

Event together(const Runtime& runtime, const std::function<void()>& calls) {
    return Handles::event(submit_together(Handles::core(runtime), calls));
}

void copy_each(Core& core, const std::vector<AnyBuffer>& from, const std::vector<AnyBuffer>& to) {
    for (std::size_t i = 0; i < from.size(); ++i) {
        copy_buffer(core, from[i], to[i]);
    }
}

bool coincide(const AnyBuffer& a, const AnyBuffer& b) {
    return overlap(a, b) && Handles::bytes(a).range == Handles::bytes(b).range;
}

/// Stand-ins for the pieces of `whole`, if the copy for one part could overwrite the source of
/// another.
std::optional<std::vector<AnyBuffer>> stand_ins_for(const AnyBuffer& whole,
                                                    const std::vector<AnyBuffer>& pieces,
                                                    const std::vector<AnyBuffer>& parts) {
    for (std::size_t i = 0; i < parts.size(); ++i) {
        if (overlap(parts[i], whole) && !coincide(parts[i], pieces[i])) {
            return pieces_for(buffer_like(Handles::inside(whole)->core, whole, whole.size()), parts,
                              {});
        }
    }
    return std::nullopt;
}

void check_parts(const Core& core, const std::vector<AnyBuffer>& parts) {
    std::vector<const AnyBuffer*> by_place;
    for (const AnyBuffer& part : parts) {
        own_bytes(core, part, "all_reduce");
        if (part.size() != parts.front().size()) {
            throw Error(
                fmt::format("all_reduce: expected parts of equal size, given {} and {} elements",
                            parts.front().size(), part.size()));
        }
        by_place.push_back(&part);
    }
    std::ranges::sort(by_place, {}, [](const AnyBuffer* part) {
        const auto [buffer, range] = Handles::bytes(*part);
        return std::pair(buffer != nullptr ? buffer->state : nullptr, range.begin);
    });
    if (std::ranges::adjacent_find(by_place, [](const AnyBuffer* a, const AnyBuffer* b) {
            return overlap(*a, *b) && !coincide(*a, *b);
        }) != by_place.end()) {
        throw Error("all_reduce: expected parts that can each hold the result, given two that "
                    "partly overlap");
    }
}

} // namespace

Event Runtime::broadcast(const AnyBuffer& buffer) const {
    own_bytes(Handles::core(*this), buffer, "broadcast");
    return together(*this, [&] {
        for (std::size_t d = 0; d < device_count(); ++d) {
            device(d).prefetch(buffer);
        }
    });
}

Event Runtime::scatter_bytes(const AnyBuffer& whole, const std::vector<AnyBuffer>& parts) const {
    Core& core = Handles::core(*this);
    const std::vector<AnyBuffer> pieces = pieces_for(whole, parts, "scatter");
    const auto stand_ins = stand_ins_for(whole, pieces, parts);
    return together(*this, [&] {
        if (stand_ins) {
            copy_each(core, pieces, *stand_ins);
        }
        const std::vector<AnyBuffer>& sources = stand_ins ? *stand_ins : pieces;
        for (std::size_t i = 0; i < parts.size(); ++i) {
            copy_buffer(core, sources[i], parts[i], device_at(i % device_count()));
        }
    });
}

Event Runtime::gather_bytes(const std::vector<AnyBuffer>& parts, const AnyBuffer& whole) const {
    Core& core = Handles::core(*this);
    const std::vector<AnyBuffer> pieces = pieces_for(whole, parts, "gather");
    const auto stand_ins = stand_ins_for(whole, pieces, parts);
    return together(*this, [&] {
        if (stand_ins) {
            copy_each(core, parts, *stand_ins);
        }
        copy_each(core, stand_ins ? *stand_ins : parts, pieces);
    });
}

Event Runtime::all_reduce_bytes(const std::vector<AnyBuffer>& parts, Reduction reduction) const {
    const std::shared_ptr<Core>& core = Handles::runtime(*this).core;
    check_parts(*core, parts);
    if (parts.size() < 2) {
        return {};
    }
    // Each device reduces one stretch of all the parts and hands it out, so the links share the
    // traffic and every part gets the very same bits.
    const std::size_t size = parts.front().size();
    const std::size_t stretches =
        size * parts.size() < 64 * kib ? 1 : std::min(parts.size(), device_count());
    return together(*this, [&] {
        for (std::size_t d = 0; d < stretches; ++d) {
            const Elements stretch{size * d / stretches,
                                   size * (d + 1) / stretches - size * d / stretches};
            const AnyBuffer total = buffer_like(core, parts.front(), stretch.count);
            copy_buffer(*core, Handles::slice(parts.front(), stretch), total, device_at(d));
            for (std::size_t i = 1; i < parts.size(); ++i) {
                reduce_into(*core, total, Handles::slice(parts[i], stretch), reduction,
                            device_at(d));
            }
            for (std::size_t i = 0; i < parts.size(); ++i) {
                copy_buffer(*core, total, Handles::slice(parts[i], stretch),
                            device_at(i % device_count()));
            }
        }
    });
}

} // namespace clmulti
