// Statements, and the meeting of paths.
#include "program/analyse/walker.hpp"

#include "common/immortal.hpp"

#include <utility>

namespace clmulti::detail {

Value Walker::run(const Node& node) {
    const Level level = descend();
    // Code after a jump is followed only in case it holds a label.
    if (state_.is_dead && frame_->function->first_jump == Token::nowhere) {
        return {};
    }
    const auto arm = [&](std::size_t child) {
        return [&, child] {
            run(node[child]);
            return Value{};
        };
    };
    Value last;
    switch (node.kind) {
    case Node::Kind::Block:
        for (const Node* child : node.children) {
            last = run(*child);
        }
        return last;
    case Node::Kind::Declare:
        if (!node.variable->is_lasting) {
            last = node.children.empty() ? Value{} : initial_value(node[0], *node.type);
            token_ = node.token;
            set(*node.variable, std::move(last));
        }
        return {};
    case Node::Kind::If:
        return branch(test_of(evaluate(node[0]), *node[0].type), arm(1), arm(2));
    case Node::Kind::Loop:
        run_loop(node);
        return {};
    case Node::Kind::Switch:
        run_switch(node);
        return {};
    case Node::Kind::Case:
    case Node::Kind::Label:
        arrive_from_anywhere();
        return {};
    case Node::Kind::Goto:
        jump_to(nullptr);
        return {};
    case Node::Kind::Break:
        jump_to(frame_->breaks);
        return {};
    case Node::Kind::Continue:
        jump_to(frame_->continues);
        return {};
    case Node::Kind::Return:
        if (!node.children.empty()) {
            const Type& type = *frame_->function->result;
            last = settled(evaluate_as(node[0], type), type);
        }
        state_.result = std::move(last);
        jump_to(&frame_->returns);
        return {};
    default:
        return evaluate(node);
    }
}

void Walker::assume(const Facts& facts) {
    append(state_.facts, facts);
    state_.is_dead |= is_impossible(facts);
}

void Walker::join(State& into, State other, std::size_t shared_facts) {
    if (other.is_dead || into.is_dead) {
        if (!other.is_dead || into.variables.empty()) {
            into = std::move(other);
        }
        return;
    }
    algebra_.spend(into.variables.size() / 8 + into.facts.size() / 4);
    const auto parting = std::ranges::mismatch(into.facts, other.facts).in1 - into.facts.begin();
    const auto shared = std::min(parting, static_cast<std::ptrdiff_t>(shared_facts));
    const auto own_facts = [&](const Facts& facts) {
        const Facts own(facts.begin() + shared, facts.end());
        return own.empty() ? Facts{other_reasons} : own;
    };
    const Facts when_a = own_facts(into.facts);
    const Facts when_b = own_facts(other.facts);
    const auto& nothing = immortal<const Value>();
    for (std::size_t v = 0; v < into.variables.size(); ++v) {
        auto& a = into.variables[v];
        const auto& b = other.variables[v];
        // One that only one path has declared is out of scope here, or has no value on the other.
        if (a != b && (a == nullptr || b == nullptr)) {
            const Value& only = a != nullptr ? *a : *b;
            a = only.integer ? nullptr
                             : std::make_shared<const Value>(
                                   either(only, {other_reasons}, nothing, {other_reasons}));
        } else if (a != b) {
            a = std::make_shared<const Value>(either(*a, when_a, *b, when_b));
        }
    }
    into.result = either(into.result, when_a, other.result, when_b);
    into.facts.resize(static_cast<std::size_t>(shared));
    append(into.facts, {&other_reasons, 1});
}

void Walker::jump_to(Meeting* meeting) {
    ++jumps_;
    if (meeting != nullptr) {
        algebra_.spend(state_.variables.size() / 8);
        join(meeting->state, state_, meeting->shared_facts);
    }
    state_.result = {};
    state_.is_dead = true;
}

Value Walker::branch(const Test& test, const std::function<Value()>& yes,
                     const std::function<Value()>& no) {
    algebra_.spend(state_.variables.size() / 8);
    count(1);
    const Facts facts = state_.facts;
    const std::size_t jumps = jumps_;
    State other = state_;
    assume(test.yes);
    Value result = yes();
    state_.result = std::move(result);
    std::swap(state_, other);
    assume(test.no);
    result = no();
    state_.result = std::move(result);
    std::swap(state_, other);
    const bool both_arrive = !state_.is_dead && !other.is_dead;
    join(state_, std::move(other), facts.size());
    if (both_arrive && jumps_ == jumps) {
        state_.facts = facts;
    }
    return std::exchange(state_.result, {});
}

void Walker::run_switch(const Node& node) {
    const Type& type = *Types::promoted(node[0].type);
    const Value value = settled(evaluate_as(node[0], type), type);
    const State entry = state_;
    Meeting end{.shared_facts = entry.facts.size()};
    Meeting* const outer = std::exchange(frame_->breaks, &end);
    bool has_default = false;
    state_.is_dead = true;
    for (const Node* child : std::span(node.children).subspan(1)) {
        if (!child->is(Node::Kind::Case)) {
            run(*child);
            continue;
        }
        algebra_.spend(entry.variables.size() / 8);
        has_default |= tree_[child->token] == "default";
        State falling = std::exchange(state_, entry);
        Test test;
        if (!child->children.empty() && type.is_integer()) {
            test = integers_.compare(Operator::Equal, integer_of(value, type),
                                     integer_of(evaluate_as((*child)[0], type), type), type);
        }
        assume(test.yes);
        join(state_, std::move(falling), end.shared_facts);
    }
    jump_to(&end);
    frame_->breaks = outer;
    state_ = entry;
    assume({has_default ? impossible : other_reasons});
    join(state_, std::move(end.state), end.shared_facts);
}

/// The variable may now have any value that it is given anywhere in its function.
void Walker::forget(const Variable& variable) {
    frame_->forgotten.insert(variable.slot);
    const auto& old = state_.variables[variable.slot];
    Value value = anywhere_in(frame_->held[variable.slot]);
    if (!variable.type().is(Type::Kind::Pointer)) {
        escape(std::exchange(value, {}));
    }
    value.from_memory = old != nullptr && old->from_memory;
    set(variable, std::move(value));
}

void Walker::arrive_from_anywhere() {
    const Function& function = *frame_->function;
    algebra_.spend(function.variables.size());
    ++jumps_;
    state_.is_dead = false;
    state_.facts = frame_->facts_at_entry;
    assume({other_reasons});
    for (const Variable* variable : function.variables) {
        if (variable->is_assigned ||
            (variable->name > function.first_jump && variable->name != Token::nowhere)) {
            forget(*variable);
        }
    }
}

} // namespace clmulti::detail
