// What launches, tasks and transfers have in common: from typed buffers to the core's bytes.
#pragma once

#include "api/handles.hpp"

namespace clmulti::detail {

/// The buffer's bytes. Throws, naming `call`, if it belongs to another runtime.
Bytes own_bytes(const Core& core, const AnyBuffer& buffer, std::string_view call);

/// Throws unless the rectangle lies within `count` elements. An empty one comes back as all zeros.
Rectangle checked_rectangle(const Rectangle& rectangle, std::size_t count, std::string_view call,
                            std::string_view holder);

/// The parts that `only` names; empty if it was not used.
std::optional<Parts> parts_named_by(const AnyUse* use);

/// The two have equal sizes. With a `device`, the copy of `to` there is the one that is written.
Event copy_buffer(Core& core, const AnyBuffer& from, const AnyBuffer& to,
                  std::optional<DeviceIndex> device = {});

/// Leaves the caller's memory free on return: by copying it, or else by waiting for the write.
template <class... Arguments> Event write_now(const Arguments&... arguments) {
    std::optional<Receipt> receipt = submit_write_of_copy(arguments...);
    if (!receipt) {
        receipt = submit_write(arguments...);
        receipt->wait();
    }
    return Handles::event(std::move(*receipt));
}

inline bool overlap(const AnyBuffer& a, const AnyBuffer& b) {
    return Handles::bytes(a).overlaps(Handles::bytes(b));
}

/// `count` elements like those of `model`, which read as zeros.
inline AnyBuffer buffer_like(const std::shared_ptr<Core>& core, const AnyBuffer& model,
                             std::size_t count) {
    return Handles::view(new_bytes(core, count * model.element_type().size), model.element_type());
}

/// The buffer of an argument that is a Buffer or a Use, else null; and the Use, else null.
inline std::pair<const AnyBuffer*, const AnyUse*> buffer_in(const Argument& argument) {
    if (argument.kind() == Argument::Kind::Use) {
        const auto* use = static_cast<const AnyUse*>(argument.object());
        return {&use->buffer, use};
    }
    const bool is_buffer = argument.kind() == Argument::Kind::Buffer;
    return {is_buffer ? static_cast<const AnyBuffer*>(argument.object()) : nullptr, nullptr};
}

/// `writable` says whether the parameter or task could write the buffer.
inline Mode mode_of(const AnyUse* use, bool writable) {
    const Intent intent = use != nullptr ? use->intent : Intent::Declared;
    if (!writable || intent == Intent::Read) {
        return Mode::Read;
    }
    return intent == Intent::Discard ? Mode::Overwrite : Mode::ReadWrite;
}

} // namespace clmulti::detail
