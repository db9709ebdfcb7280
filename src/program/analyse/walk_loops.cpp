// Loops. The body is followed once, for a round whose number is an atom.
#include "program/analyse/walker.hpp"

#include <utility>

namespace clmulti::detail {
namespace {

/// For the effort: the rounds of a loop that halves or doubles a number.
constexpr std::int64_t rounds_of_halving = 10;
/// A count this large comes from the range of a type rather than from the launch.
constexpr std::int64_t most_counted_rounds = std::int64_t{1} << 30;

/// Whether an expression has no effect and the same value in every round.
bool is_steady(const Tree& tree, const Node& node, const Node& loop,
               const std::set<const Variable*>& changing, unsigned depth = 0) {
    constexpr unsigned deepest = 16;
    if (node.is(Node::Kind::Variable)) {
        const Variable& variable = *node.variable;
        return !changing.contains(&variable) && !variable.is_address_taken && !variable.is_state &&
               variable.name < loop.token && variable.declared.space != Space::Local;
    }
    const bool asks_ids = node.is(Node::Kind::Call) && work_item_query(tree[node.token]) &&
                          tree.functions_named(tree[node.token].text).empty();
    const bool is_pure = asks_ids || node.is(Node::Kind::Constant) || node.is(Node::Kind::SizeOf) ||
                         node.is(Node::Kind::Binary) || node.is(Node::Kind::Cast) ||
                         node.is(Node::Kind::Member) || node.is(Node::Kind::Component);
    return is_pure && depth < deepest && std::ranges::all_of(node.children, [&](const Node* child) {
               return is_steady(tree, *child, loop, changing, depth + 1);
           });
}

/// An assignment as `variable op= operand`, which `variable = variable op operand` is too.
std::pair<Operator, const Node*> as_update(const Assignment& assignment) {
    const Node& node = *assignment.node;
    const Node& value = node[1];
    if (!node[0].is(Node::Kind::Variable)) {
        return {Operator::None, &value};
    }
    if (node.op == Operator::None && value.is(Node::Kind::Binary) &&
        value[0].is(Node::Kind::Variable) && value[0].variable == assignment.variable) {
        return {value.op, &value[1]};
    }
    return {node.op, &value};
}

bool scales(const Assignment* assignment) {
    const Operator op = as_update(*assignment).first;
    return op == Operator::Multiply || op == Operator::Divide || op == Operator::ShiftLeft ||
           op == Operator::ShiftRight;
}

} // namespace

/// What the assignment adds to its variable, if it adds the same exactly once in each round.
std::optional<Integer> Walker::step_of(const Assignment& assignment, const Node& loop,
                                       const std::set<const Variable*>& changing) {
    const auto index = static_cast<std::size_t>(&assignment - frame_->function->assignments.data());
    const bool is_always_made = assignment.nesting == loop.loop->nesting &&
                                (index < loop.loop->first_in_body || !loop.loop->has_continue);
    const auto [op, operand] = as_update(assignment);
    const Type& type = assignment.variable->type();
    if (!is_always_made || (op != Operator::Add && op != Operator::Subtract) ||
        !operand->type->is_integer() || !is_steady(tree_, *operand, loop, changing) ||
        (!type.is(Type::Kind::Integer) && !type.is(Type::Kind::Pointer))) {
        return std::nullopt;
    }
    const Value amount = evaluate(*operand);
    const Integer step =
        type.is(Type::Kind::Pointer)
            ? scaled_index(amount, *operand->type, *type.target.type)
            : integers_.convert(integer_of(amount, *operand->type), *operand->type, type);
    return integers_.add({}, step, op == Operator::Add ? 1 : -1);
}

/// A number that is only ever divided stays between its first value and 0.
bool Walker::shrinks(const Variable& variable, std::span<const Assignment* const> assignments) {
    const Type& type = variable.type();
    const auto& old = state_.variables[variable.slot];
    const auto divides = [&](const Assignment* assignment) {
        const auto [op, operand] = as_update(*assignment);
        return op == Operator::ShiftRight || (op == Operator::Divide && operand->constant > 0 &&
                                              (operand->type->is_signed || !type.is_signed));
    };
    if (!type.is(Type::Kind::Integer) || old == nullptr ||
        !std::ranges::all_of(assignments, divides)) {
        return false;
    }
    const Limits start = Bounds(algebra_, state_.facts).of_value(integer_of(*old, type), type);
    const Limits zero{zero_register, zero_register};
    const Limits limits{registers_.apply(Operation::Minimum, start, zero).low,
                        registers_.apply(Operation::Maximum, start, zero).high};
    set(variable, {.integer = integers_.within(limits), .from_memory = old->from_memory});
    return true;
}

/// Forgets the variables that the loop changes, and lists those that it changes evenly.
std::vector<Walker::Induction> Walker::start_rounds(const Node& node, bool& halves) {
    const Loop& loop = *node.loop;
    algebra_.spend(loop.last_assignment - loop.first_assignment);
    std::map<std::uint32_t, std::vector<const Assignment*>> by_slot;
    std::set<const Variable*> changing;
    for (std::size_t a = loop.first_assignment; a < loop.last_assignment; ++a) {
        const Assignment& assignment = frame_->function->assignments[a];
        changing.insert(assignment.variable);
        if (assignment.variable->name < node.token && !assignment.variable->is_lasting) {
            by_slot[assignment.variable->slot].push_back(&assignment);
        }
    }
    std::vector<Induction> inductions;
    for (const auto& [slot, assignments] : by_slot) {
        const Variable& variable = *assignments.front()->variable;
        std::optional<Integer> total = Integer{};
        for (const Assignment* assignment : assignments) {
            const std::optional<Integer> step = step_of(*assignment, node, changing);
            total = total && step ? std::optional(integers_.add(*total, *step)) : std::nullopt;
        }
        if (total && state_.variables[slot] != nullptr) {
            inductions.push_back({&variable, *state_.variables[slot], *total});
        } else if (!shrinks(variable, assignments)) {
            forget(variable);
        }
        const Node& test = node[0];
        const auto is_variable = [&](const Node* side) { return side->variable == &variable; };
        halves |= variable.type().is_integer() && std::ranges::all_of(assignments, scales) &&
                  (is_variable(&test) || std::ranges::any_of(test.children, is_variable));
    }
    return inductions;
}

/// The last round in which the test can succeed, given the limits that `round` has now.
Register Walker::last_round(const Node& test, AtomId round) {
    algebra_.spend(state_.variables.size() / 8);
    const State before = state_;
    const bool was_muted = std::exchange(is_muted_, true);
    const Register repeats = std::exchange(repeats_, zero_register);
    const Value outcome = evaluate(test);
    algebra_[round].is_vague |= outcome.from_memory;
    const PartId part = algebra_.part_of(Algebra::of_atom(round));
    Register last = unknown_register;
    for (const Fact& fact : test_of(outcome, *test.type).yes) {
        if (fact.part == part) {
            // The first round that meets a hole ends the loop.
            const Register reached =
                registers_.add(fact.hole, registers_.check({fact.hole, fact.hole}, 0));
            last = registers_.make(Opcode::Least, last, fact.limits.high);
            last = registers_.make(Opcode::Least, last, registers_.subtract(reached, one_register));
        }
    }
    repeats_ = repeats;
    is_muted_ = was_muted;
    state_ = before;
    return last;
}

/// Sets the variables to what they are at the start of any round, and returns the round's atom.
///
/// The test bounds the rounds only if the counter does not wrap, which depends on that bound. So
/// the bound is guessed from the first round, and then checked for all rounds up to the guess.
AtomId Walker::count_rounds(const Node& node, bool& halves) {
    const AtomId round = algebra_.fresh({.limits = {zero_register, zero_register}});
    const Integer number{Algebra::of_atom(round), zero_register, true};
    for (Induction& induction : start_rounds(node, halves)) {
        const Integer change = integers_.multiply(induction.step, number);
        Value value = moved(std::move(induction.start), change);
        if (value.integer) {
            value.integer = integers_.add(*value.integer, change);
        }
        set(*induction.variable, std::move(value));
    }
    Register rounds = unknown_register;
    if (node.loop->tests_first && !algebra_.is_tired()) {
        const Register guess = registers_.add(last_round(node[0], round), one_register);
        rounds = registers_.apply(Operation::Maximum, {guess, guess}, {0, 0}).high;
        algebra_[round].limits.high = rounds;
        const Register needed = registers_.add(last_round(node[0], round), one_register);
        const Register spare = registers_.subtract(rounds, needed);
        if (needed != guess) {
            rounds = registers_.add(rounds, registers_.check({spare, spare}, 0));
        }
    }
    algebra_[round].limits.high = rounds;
    return round;
}

void Walker::run_loop(const Node& node) {
    const Loop& loop = *node.loop;
    const Register outer_repeats = repeats_;
    AtomId round = no_atom;
    if (loop.has_label) {
        arrive_from_anywhere();
        repeats_ = unknown_register;
    } else if (state_.is_dead) {
        return;
    } else if (node[0].constant != 0) {
        bool halves = false;
        round = count_rounds(node, halves);
        Register rounds = algebra_[round].limits.high;
        rounds = registers_.add(rounds, registers_.check({rounds, rounds}, 0, most_counted_rounds));
        if (halves && !algebra_[round].is_vague) {
            rounds = registers_.constant(rounds_of_halving);
        }
        repeats_ = registers_.multiply_add(zero_register, repeats_, rounds);
    }
    const Facts facts = state_.facts;
    const std::size_t jumps = jumps_;
    Meeting end{.shared_facts = facts.size()};
    Meeting next{.shared_facts = facts.size()};
    const auto leave_unless_test = [&] {
        const Test test = test_of(evaluate(node[0]), *node[0].type);
        algebra_.spend(state_.variables.size() / 8);
        const State before = state_;
        assume(test.no);
        jump_to(&end);
        state_ = before;
        assume(test.yes);
        return test.yes;
    };
    bool makes_every_round = loop.tests_first && !loop.has_break && !loop.has_exit;
    if (loop.tests_first) {
        // A test that fails in an early round may succeed in a later one that is never made.
        for (const Fact& fact : leave_unless_test()) {
            makes_every_round &=
                algebra_.atom_in(fact.part) != round || fact.part == 0 ||
                (fact.limits.low == unknown_register && fact.hole == unknown_register);
        }
    }
    if (makes_every_round && round != no_atom) {
        algebra_[round].kind = Atom::Kind::Round;
    } else {
        assume({other_reasons});
    }
    Meeting* const outer_breaks = std::exchange(frame_->breaks, &end);
    Meeting* const outer_continues = std::exchange(frame_->continues, &next);
    run(node[1]);
    join(state_, std::move(next.state), next.shared_facts);
    evaluate(node[2]);
    if (!loop.tests_first) {
        leave_unless_test();
    }
    frame_->breaks = outer_breaks;
    frame_->continues = outer_continues;
    algebra_[round].kind = Atom::Kind::Opaque;
    repeats_ = outer_repeats;

    state_.is_dead = true;
    join(state_, std::move(end.state), end.shared_facts);
    state_.facts = facts;
    if (loop.has_exit || loop.has_label) {
        assume({other_reasons});
    } else {
        jumps_ = jumps;
    }
}

} // namespace clmulti::detail
