// Checks a launch's arguments against the kernel's parameters, and packs them.
#pragma once

#include "api/submission.hpp"

namespace clmulti::detail {

/// Fills the submission's launch with the arguments' words and accesses.
void pack_arguments(const Submission& submission, Launch& launch, const KernelHandle& kernel,
                    const KernelHandle::Limits& limits, std::span<const Argument> arguments);

/// Converts the Param's present value for a parameter, into words_for() words.
void pack_param(ParamCell& cell, const Signature& kernel, std::size_t parameter, Word* words);

[[noreturn]] void refuse_argument_count(const Signature& kernel, std::size_t given);

inline void check_argument_count(const Signature& kernel, std::size_t given) {
    if (given != kernel.parameters.size()) {
        refuse_argument_count(kernel, given);
    }
}

[[noreturn]] void refuse_argument(const Signature& kernel, std::size_t parameter,
                                  std::string_view expected, std::string_view given);

/// `float`, `uint`, or `12-byte struct`.
std::string name_of(ElementType type);
/// "a buffer of float", "the integer 3".
std::string describe(const Argument& argument);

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
