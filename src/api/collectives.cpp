// Transfers that involve every device.
#include "api/buffer.hpp"
#include "api/reduction.hpp"
#include "api/submission.hpp"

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

} // namespace

Event Runtime::broadcast(const AnyBuffer& buffer) const {
    return submit_together(Handles::core(*this), [&] {
        for (std::size_t d = 0; d < device_count(); ++d) {
            device(d).prefetch(buffer);
        }
    });
}

Event Runtime::scatter_bytes(const AnyBuffer& whole, const std::vector<AnyBuffer>& parts) const {
    Core& core = Handles::core(*this);
    const std::vector<AnyBuffer> pieces = pieces_for(whole, parts, "scatter");
    return submit_together(core, [&] {
        for (std::size_t i = 0; i < parts.size(); ++i) {
            copy_buffer(core, pieces[i], parts[i], device_at(i % device_count()));
        }
    });
}

Event Runtime::gather_bytes(const std::vector<AnyBuffer>& parts, const AnyBuffer& whole) const {
    Core& core = Handles::core(*this);
    const std::vector<AnyBuffer> pieces = pieces_for(whole, parts, "gather");
    return submit_together(core, [&] {
        for (std::size_t i = 0; i < parts.size(); ++i) {
            copy_buffer(core, parts[i], pieces[i]);
        }
    });
}

Event Runtime::all_reduce_bytes(const std::vector<AnyBuffer>& parts, Reduction reduction) const {
    RuntimeHandle& runtime = Handles::runtime(*this);
    for (const AnyBuffer& part : parts) {
        check_owner(*runtime.core, part, "all_reduce");
        if (part.size() != parts.front().size()) {
            throw Error(
                fmt::format("all_reduce: expected parts of equal size, given {} and {} elements",
                            parts.front().size(), part.size()));
        }
    }
    if (parts.size() < 2) {
        return {};
    }
    // Each device reduces one stretch of all the parts and hands it out, so the links share the
    // traffic and every part gets the very same bits.
    const std::size_t size = parts.front().size();
    const std::size_t stretches =
        size * parts.size() < 64 * kib ? 1 : std::min(parts.size(), device_count());
    return submit_together(*runtime.core, [&] {
        for (std::size_t d = 0; d < stretches; ++d) {
            const Elements stretch{size * d / stretches,
                                   size * (d + 1) / stretches - size * d / stretches};
            const AnyBuffer total =
                new_buffer(runtime.core, parts.front().element_type(), stretch.count);
            copy_buffer(*runtime.core, Handles::slice(parts.front(), stretch), total, device_at(d));
            for (std::size_t i = 1; i < parts.size(); ++i) {
                reduce_into(runtime, total, Handles::slice(parts[i], stretch), reduction,
                            device_at(d));
            }
            for (std::size_t i = 0; i < parts.size(); ++i) {
                copy_buffer(*runtime.core, total, Handles::slice(parts[i], stretch),
                            device_at(i % device_count()));
            }
        }
    });
}

} // namespace clmulti
