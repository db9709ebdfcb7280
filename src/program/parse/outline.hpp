// The functions, types and variables that a program's tokens declare.
#pragma once

#include "program/preprocess/preprocessor.hpp"

namespace clmulti::detail {

/// Token positions from `first` up to, and not including, `last`.
struct TokenRange {
    std::size_t first = 0;
    std::size_t last = 0;
};

/// A definition or a prototype, as token positions.
struct Function {
    TokenRange whole;
    /// The parameter list opens right after it.
    std::size_t name = 0;
    /// The opening brace, or 0 for a prototype.
    std::size_t body = 0;
};

using Names = std::unordered_set<std::string_view>;

class Outline {
public:
    explicit Outline(Preprocessed source);

    const Preprocessed& source() const { return source_; }
    /// Why nothing can be told about the program, or empty. If so, it has no functions.
    const std::string& unclear() const { return source_.unclear; }

    /// Kind::End outside the program.
    const Token& operator[](std::size_t position) const;
    bool opens(std::size_t position) const;
    bool closes(std::size_t position) const;
    /// The other bracket of a pair; any other token is its own partner.
    std::size_t partner(std::size_t position) const;
    /// The opening bracket around a token, or a position outside the program.
    std::size_t enclosing(std::size_t position) const { return enclosing_[position]; }
    /// The comma-separated parts inside a bracket: none for `()` and `(void)`.
    std::vector<TokenRange> items(std::size_t open) const;
    /// Whether an #if that depends on the device divides what a bracket holds.
    bool branches(std::size_t open) const;
    /// The position of the name that a parameter declares.
    std::size_t declared_name(TokenRange parameter) const;

    const std::vector<Function>& functions() const { return functions_; }
    /// Indices into functions().
    std::span<const std::size_t> functions_named(std::string_view name) const;

    /// Typedef names, and those of them that involve a pointer, local memory or a sampler.
    Names types;
    Names pointer_types;
    Names local_types;
    Names sampler_types;
    /// Typedef names that may stand for an array.
    Names array_types;
    /// For a member of a struct or union, the most dimensions that one of its name has.
    std::unordered_map<std::string_view, std::size_t> member_ranks;
    /// Program-scope variables that can be written, or can lead to one.
    Names state;

private:
    void pair_brackets();
    void read_declarations();
    std::size_t function_name(TokenRange head) const;
    void read_statement(TokenRange statement);
    std::vector<std::size_t> declarators(TokenRange statement) const;
    void read_types();
    std::size_t read_typedef(std::size_t keyword);
    void read_members(std::size_t brace);
    bool mentions(TokenRange range, const Names& names) const;

    Preprocessed source_;
    std::vector<std::uint32_t> partners_;
    std::vector<std::uint32_t> enclosing_;
    std::vector<Function> functions_;
    std::unordered_map<std::string_view, std::vector<std::size_t>> by_name_;
};

} // namespace clmulti::detail
