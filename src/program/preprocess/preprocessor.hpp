// Makes one self-contained text of a source and its headers, and the tokens that it expands to.
#pragma once

#include "program/preprocess/condition.hpp"
#include "program/preprocess/source.hpp"

namespace clmulti::detail {

/// Each #if that the preprocessor decides is checked by the device's compiler: the branches not
/// taken hold an #error with this word. That also catches a compiler too old to know #elifdef.
inline constexpr std::string_view misjudged_marker = "clmulti_misjudged_this_branch";

struct Preprocessed {
    /// What the driver compiles. Macros are unexpanded, and #line keeps the user's lines and files.
    std::string text;
    /// With macros expanded, and each branch that the device may take as an alternative. Offsets
    /// are into `text`.
    Tokens tokens;
    /// Why `tokens` cannot be trusted, or empty.
    std::string unclear;
    /// False when the driver must still find headers, so that `text` does not decide the result.
    bool complete = true;
    /// The working directory has another file of some header's name. Drivers differ on which they
    /// take.
    bool has_ambiguous_header = false;
    /// What the tokens point into.
    std::deque<std::string> storage;

    Preprocessed() = default;
    // NOLINTNEXTLINE(performance-noexcept-move-constructor): moving a deque may allocate
    Preprocessed(Preprocessed&&) = default;
    Preprocessed& operator=(Preprocessed&&) = default;
    Preprocessed(const Preprocessed&) = delete;
    Preprocessed& operator=(const Preprocessed&) = delete;
    ~Preprocessed() = default;
};

/// Throws an Error only for a file that is not source text. Mistakes are left to the compiler.
Preprocessed preprocess(const Source& source, const Flags& flags, Guessing guessing);

/// The source with its directives left to the driver, for the reason given.
Preprocessed leave_to_driver(const Source& source, std::string reason);

} // namespace clmulti::detail
