// Follows a kernel's code once, for all work-items and all launches together, and notes each
// access.
#pragma once

#include "common/signature.hpp"
#include "program/analyse/accesses.hpp"
#include "program/analyse/integers.hpp"

#include <functional>
#include <set>

namespace clmulti::detail {

/// A place that a pointer may point to.
struct Pointee {
    std::uint16_t parameter = 0;
    /// In bytes.
    Integer offset{};
    /// What holds if it does.
    Facts when{};

    friend bool operator==(const Pointee&, const Pointee&) = default;
};

/// What is known of a value. An empty one could be anything but a pointer into a parameter that is
/// still followed: a parameter whose pointer goes out of sight *escapes*, and counts as wholly read
/// and written.
struct Value {
    std::optional<Integer> integer{};
    std::vector<Pointee> pointees{};
    /// The members or elements of a small record, vector or array.
    std::vector<Value> parts{};
    bool from_memory = false;

    friend bool operator==(const Value&, const Value&) = default;
};

class Walker {
public:
    /// With `trusts_sizes`, the signature's sizes stand for those that the source leaves open.
    Walker(const Tree& tree, const Signature& signature, std::size_t budget, bool trusts_sizes);

    /// One definition of the kernel. Throws Unclear if it is too deep or too long to follow.
    void walk(const Function& kernel);

    const Accesses& accesses() const { return accesses_; }
    /// The operations of one work-item.
    Register effort();

private:
    using Parameters = std::set<std::uint16_t>;

    /// What is known at one point of a function.
    struct State {
        /// By Variable::slot.
        std::vector<std::shared_ptr<const Value>> variables{};
        Facts facts{};
        /// The value that a `return` or an arm of `?:` carries to where paths meet.
        Value result{};
        bool is_dead = true;
    };

    /// Paths that meet later, and how many facts they had when they parted.
    struct Meeting {
        State state{};
        std::size_t shared_facts = 0;
    };

    struct Frame {
        const Function* function = nullptr;
        Facts facts_at_entry{};
        /// Every parameter that a variable has pointed into. If that grows after the variable was
        /// forgotten, the function is followed again.
        std::map<std::uint32_t, Parameters> held{};
        std::set<std::uint32_t> forgotten{};
        bool must_repeat = false;
        Meeting returns{};
        Meeting* breaks = nullptr;
        Meeting* continues = nullptr;
    };

    /// What an expression designates.
    struct Place {
        enum class Kind : std::uint8_t { Temporary, Variable, Memory };
        /// Which of how many parts; an index that is not known is out of range.
        struct Step {
            std::size_t index = 0;
            std::size_t count = 0;
        };

        Kind kind = Kind::Temporary;
        /// The temporary, or the address.
        Value value{};
        const Variable* variable = nullptr;
        std::vector<Step> path{};
        /// If set, it lies somewhere in an object of this type at the address.
        const Type* inside = nullptr;
    };

    /// A variable that changes by the same amount in each round of a loop.
    struct Induction {
        const Variable* variable = nullptr;
        Value start{};
        Integer step{};
    };

    // walk_values.cpp
    static void gather(const Value& value, Parameters& into);
    static std::size_t part_count(const Type& type);
    static const Type& part_type(const Type& type, std::size_t index);
    static Value anywhere_in(const Parameters& parameters);
    std::optional<std::int64_t> size_of(const Type& type) const;
    Integer integer_of(const Value& value, const Type& type);
    Value settled(Value value, const Type& type);
    Value argument(const Type& type, std::uint64_t byte, std::size_t& allowance);
    Value convert(Value value, const Type& from, const Type& to);
    Test test_of(const Value& value, const Type& type);
    Value either(const Value& a, const Facts& when_a, const Value& b, const Facts& when_b);
    Integer scaled_index(const Value& index, const Type& type, const Type& element);
    Value moved(Value pointer, const Integer& bytes, std::int64_t direction = 1);
    void escape(const Value& value);
    void touch(const Value& pointer, bool writes, std::optional<std::int64_t> bytes,
               std::int64_t stored = 0);
    Place place_of(const Node& node);
    Place element_place(Value pointer, const Value& index, const Node& node);
    Place variable_place(const Variable& variable);
    Place part_place(const Node& node);
    Value address_of(Place place);
    Value load(const Place& place, const Type& type);
    void store(const Place& place, const Type& type, Value value);
    void set(const Variable& variable, Value value);

    // walk_expressions.cpp
    Value evaluate(const Node& node);
    Value evaluate_as(const Node& node, const Type& type);
    Value initial_value(const Node& node, const Type& type);
    Value binary_chain(const Node& node);
    Value logical(const Node& node, const Value& left);
    Value combine(Operator op, const Value& a, const Type& a_type, const Value& b,
                  const Type& b_type);
    Integer combine_integers(Operator op, const Integer& a, const Type& a_type, const Integer& b,
                             const Type& b_type);
    Value combine_pointers(Operator op, const Value& a, const Value& b, const Type& type);
    Value assign(const Node& node);
    Value conditional(const Node& node);

    // walk_calls.cpp
    Value call(const Node& node);
    Value call_defined(const Function& function, std::vector<Value> arguments);
    Value enter(const Function& function, const std::vector<Value>& arguments);
    Value call_built_in(const Node& node, const std::vector<Value>& arguments);
    std::optional<Integer> integer_built_in(const Node& node, const std::vector<Value>& arguments);
    bool moves_vector(const Node& node, const std::vector<Value>& arguments);
    bool copies_for_group(const Node& node, const std::vector<Value>& arguments);

    // walk_statements.cpp
    Value run(const Node& node);
    void assume(const Facts& facts);
    void join(State& into, State other, std::size_t shared_facts);
    void jump_to(Meeting* meeting);
    /// Follows both arms, and yields the value of whichever runs.
    Value branch(const Test& test, const std::function<Value()>& yes,
                 const std::function<Value()>& no);
    void run_switch(const Node& node);
    void forget(const Variable& variable);
    void arrive_from_anywhere();

    // walk_loops.cpp
    void run_loop(const Node& node);
    std::vector<Induction> start_rounds(const Node& node, bool& halves);
    std::optional<Integer> step_of(const Assignment& assignment, const Node& loop,
                                   const std::set<const Variable*>& changing);
    bool shrinks(const Variable& variable, std::span<const Assignment* const> assignments);
    Register last_round(const Node& test, AtomId round);
    AtomId count_rounds(const Node& node, bool& halves);
    /// Pays for one level of recursion, which lasts as long as the result.
    Level descend() {
        algebra_.spend(1);
        return Level(depth_, 400);
    }
    void count(std::int64_t operations) { operations_[repeats_] += operations; }

    const Tree& tree_;
    const Signature& signature_;
    bool trusts_sizes_;
    Algebra algebra_;
    Registers& registers_ = algebra_.registers;
    Accesses accesses_{algebra_};
    State state_;
    Integers integers_;
    Frame* frame_ = nullptr;
    /// Sizes that the source leaves open and the driver has told.
    std::map<const Type*, std::int64_t> told_sizes_;
    /// Once the budget is spent: what calls gave, by the parameters in each argument.
    std::map<std::pair<const Function*, std::vector<Parameters>>, Parameters> rough_results_;
    /// The operations counted, by how often they are repeated.
    std::map<Register, std::int64_t> operations_;
    Register repeats_ = one_register;
    /// The expression being followed.
    Position token_ = 0;
    /// How many jumps have been met. If none is met in a branch, all that enters it leaves it.
    std::size_t jumps_ = 0;
    std::uint32_t depth_ = 0;
    /// Code is being tried out, or is never run, so its accesses do not count.
    bool is_muted_ = false;
};

} // namespace clmulti::detail
