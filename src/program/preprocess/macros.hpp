// Macro definitions and their expansion, where some definitions depend on the device.
#pragma once

#include "program/preprocess/tokens.hpp"

#include <deque>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>

namespace clmulti::detail {

struct Macro {
    bool takes_arguments = false;
    /// The last parameter takes all remaining arguments.
    bool variadic = false;
    std::unordered_map<std::string_view, std::size_t> parameters;
    Tokens body;
};

/// The definitions that a name may have. Null stands for none.
using Definitions = std::vector<const Macro*>;

class MacroTable {
public:
    /// `line` is what follows `#define`. Throws Unclear.
    void define(std::span<const Token> line);
    void undefine(std::string_view name) { set(name, {nullptr}); }
    const Definitions& find(std::string_view name) const;

    /// How many changes had been made after the latest, and after the latest to that name.
    std::size_t changes() const { return changes_; }
    std::size_t changed_at(std::string_view name) const;

    /// Around an #if whose outcome is unknown: each branch starts from the definitions at fork(),
    /// and join() leaves those of any branch.
    void fork() { forks_.emplace_back(); }
    void end_branch();
    void join();
    bool forked() const { return !forks_.empty(); }

private:
    struct Outcome {
        Definitions definitions;
        std::size_t branches = 0;
    };
    struct Fork {
        std::unordered_map<std::string_view, Definitions> replaced;
        std::unordered_map<std::string_view, Outcome> outcomes;
        std::size_t branches = 0;
    };

    void set(std::string_view name, Definitions definitions);

    std::deque<Macro> macros_;
    std::unordered_map<std::string_view, Definitions> table_;
    std::vector<Fork> forks_;
    std::unordered_map<std::string_view, std::size_t> changed_at_;
    std::size_t changes_ = 0;
};

class Expander {
public:
    /// Pasted tokens point into `storage`.
    Expander(const MacroTable& table, std::deque<std::string>& storage)
        : table_(table), storage_(storage) {}

    /// Throws Unclear on a malformed call, and once all calls together have made too many tokens.
    Tokens expand(std::span<const Token> tokens);

    /// The Token::choice for a macro or a condition, as it stands after that many changes.
    std::uint16_t choice_for(std::string_view question, std::size_t moment);

private:
    Tokens rescan(std::span<const Token> tokens, std::size_t depth);
    bool opens_call(Tokens& stack);
    Tokens take_call(Tokens& stack);
    Tokens replace(const Token& name, const Tokens& call, std::size_t depth);
    Tokens substitute(const Macro& macro, const Tokens& call, std::size_t depth);
    void paste(Tokens& left, std::span<const Token> right);
    Token stringify(std::span<const Token> tokens);
    void spend(std::size_t tokens);

    const MacroTable& table_;
    std::deque<std::string>& storage_;
    std::unordered_set<std::string_view> active_;
    std::map<std::pair<std::string, std::size_t>, std::uint16_t> choices_;
    std::size_t spent_ = 0;
};

} // namespace clmulti::detail
