// Follows a pointer through expressions, variables and calls, to see whether it could be written.
#pragma once

#include "program/parse/outline.hpp"

#include <map>

namespace clmulti::detail {

/// Types play no part, so casts change nothing. A pointer that goes where it cannot be followed,
/// such as into an integer, an aggregate or an unknown function, counts as written.
class PointerFlow {
public:
    /// `elements_decay` says that what a pointer points to may be an array.
    PointerFlow(const Outline& outline, bool elements_decay)
        : at_(outline), elements_decay_(elements_decay) {}

    /// `function` is an index into Outline::functions().
    bool may_write(std::size_t function, std::string_view parameter);

private:
    struct Fate {
        bool written = false;
        bool returned = false;
    };

    /// The variables of one function that may hold the pointer.
    struct Holders {
        std::vector<std::string_view> names;
        Fate fate{};
    };

    /// An expression, by its first and last tokens, and what it is to the pointer.
    struct Step {
        enum class Is : std::uint8_t { Pointer, Element, Harmless, Written };
        Is is;
        std::size_t first = 0;
        std::size_t last = 0;
    };

    Fate fate_of(std::size_t function, std::string_view name);
    Step after_pointer(Step step, Holders& holders);
    Step after_element(Step step);
    Step after_cast(Step step) const;
    Step consumer(Step step, Holders& holders);
    Step inside(std::size_t open, Step step);
    Step passed(std::size_t open, std::size_t position);
    bool assign(std::size_t target, Holders& holders);

    bool is_type(std::size_t position) const;
    bool ends_cast(std::size_t close) const;
    bool ends_operand(std::size_t position) const;
    bool is_grouping(std::size_t open) const;
    bool dereferences(std::size_t star);
    bool exhausted(std::size_t steps = 1);

    const Outline& at_;
    bool elements_decay_;
    std::map<std::pair<std::size_t, std::string_view>, Fate> known_;
    std::size_t steps_ = 0;
    std::size_t depth_ = 0;
};

} // namespace clmulti::detail
