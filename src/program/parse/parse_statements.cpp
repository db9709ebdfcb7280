#include "program/parse/parser.hpp"

#include "program/parse/vocabulary.hpp"

#include <algorithm>
#include <utility>

namespace clmulti::detail {

Node* Parser::block() {
    Node* node = make(Node::Kind::Block, expect("{"));
    block_items(node->children, false);
    return node;
}

/// Reads up to and including the closing brace, in a scope of its own.
void Parser::block_items(std::vector<Node*>& statements, bool is_in_switch) {
    const std::size_t depth = open_scope();
    while (!in_.accept("}")) {
        block_item(statements, is_in_switch);
    }
    close_scopes(depth);
}

void Parser::block_item(std::vector<Node*>& statements, bool is_in_switch) {
    if (read_label(statements, is_in_switch) || in_.accept("__extension__")) {
        return;
    }
    // Attributes may come before a statement, as a hint to unroll it does.
    const Position start = in_.position();
    Attributes attributes;
    read_attributes(attributes);
    if (starts_type(0, true) || in_.peek().among({"_Static_assert", "static_assert"})) {
        in_.rewind(start);
        declaration(statements);
    } else {
        statements.push_back(statement());
    }
}

bool Parser::read_label(std::vector<Node*>& statements, bool is_in_switch) {
    const bool is_case = in_.peek().among({"case", "default"});
    if (!is_case && (!in_.peek().is_name() || in_.peek(1) != ":")) {
        return false;
    }
    const bool is_regular = is_case && is_in_switch;
    Node* node = make(is_regular ? Node::Kind::Case : Node::Kind::Label, in_.take());
    if (tree_[node->token] == "case") {
        node->children.push_back(conditional());
        if (in_.accept("...")) {
            conditional();
            node->children.clear();
        }
    }
    expect(":");
    if (!is_regular) {
        ++jumps_.labels;
        labels_.insert(tree_[node->token].text);
        current_.first_jump =
            std::min({current_.first_jump, node->token, is_case ? switch_start_ : node->token});
    }
    statements.push_back(node);
    return true;
}

Node* Parser::statement() {
    const Level level(recursion_);
    Attributes attributes;
    read_attributes(attributes);
    const Token& token = in_.peek();
    if (std::vector<Node*> labelled; read_label(labelled, false)) {
        labelled.push_back(statement());
        return make(Node::Kind::Block, labelled[0]->token, Types::plain(), labelled);
    }
    if (token == "{") {
        return block();
    }
    if (token == "if") {
        return if_statement();
    }
    if (token == "switch") {
        return switch_statement();
    }
    if (token.among({"for", "while", "do"})) {
        return loop_statement();
    }
    Node* node = nullptr;
    if (token.among({"return", "break", "continue", "goto"})) {
        node = jump_statement();
    } else {
        node = token == ";" ? make(Node::Kind::Opaque, in_.position()) : expression();
    }
    expect(";");
    return node;
}

/// A statement that may not run.
Node* Parser::branch() {
    const Level level(nesting_);
    return statement();
}

Node* Parser::condition() {
    expect("(");
    Node* test = expression();
    mark_scalar(test);
    expect(")");
    return test;
}

Node* Parser::if_statement() {
    Node* node = make(Node::Kind::If, in_.take());
    node->children.push_back(condition());
    node->children.push_back(branch());
    node->children.push_back(in_.accept("else") ? branch() : make(Node::Kind::Opaque, node->token));
    return node;
}

Node* Parser::switch_statement() {
    Node* node = make(Node::Kind::Switch, in_.take());
    node->children.push_back(condition());
    const Level level(nesting_);
    const std::size_t breaks = jumps_.breaks;
    const Position outer_start = std::exchange(switch_start_, node->token);
    if (in_.accept("{")) {
        block_items(node->children, true);
    } else {
        node->children.push_back(statement());
    }
    jumps_.breaks = breaks;
    switch_start_ = outer_start;
    return node;
}

/// A block of what comes before the loop, and the loop.
Node* Parser::loop_statement() {
    Node* whole = make(Node::Kind::Block, in_.take());
    const Token& keyword = tree_[whole->token];
    const std::size_t depth = open_scope();
    if (keyword == "for") {
        expect("(");
        block_item(whole->children, false);
    }
    const Level level(nesting_);
    const Jumps before = jumps_;
    Loop& loop = tree_.loops_.emplace_back(Loop{.first_assignment = current_.assignments.size(),
                                                .nesting = nesting_,
                                                .tests_first = keyword != "do"});
    Node* node = make(Node::Kind::Loop, in_.position());
    Node* test = make_constant(node->token, Types::int_type(), 1);
    Node* step = test;
    if (keyword == "for") {
        test = in_.peek() == ";" ? test : expression();
        mark_scalar(test);
        expect(";");
        step = in_.peek() == ")" ? step : expression();
        expect(")");
    } else if (keyword == "while") {
        test = condition();
    }
    loop.first_in_body = current_.assignments.size();
    const Jumps before_body = jumps_;
    Node* body = statement();
    const Jumps after_body = jumps_;
    if (keyword == "do") {
        expect("while");
        test = condition();
        expect(";");
    }
    // Compilers disagree on which loop a jump in the test or the step belongs to.
    if (before_body.breaks + before_body.continues + jumps_.breaks + jumps_.continues !=
        before.breaks + before.continues + after_body.breaks + after_body.continues) {
        fail();
    }
    loop.last_assignment = current_.assignments.size();
    loop.has_break = std::exchange(jumps_.breaks, before.breaks) != before.breaks;
    loop.has_continue = std::exchange(jumps_.continues, before.continues) != before.continues;
    loop.has_exit = jumps_.exits != before.exits;
    loop.has_label = jumps_.labels != before.labels;
    node->children = {test, body, step};
    node->loop = &loop;
    whole->children.push_back(node);
    close_scopes(depth);
    return whole;
}

Node* Parser::jump_statement() {
    Node* node = make(Node::Kind::Return, in_.take());
    const Token& keyword = tree_[node->token];
    if (keyword == "break") {
        node->kind = Node::Kind::Break;
        ++jumps_.breaks;
    } else if (keyword == "continue") {
        node->kind = Node::Kind::Continue;
        ++jumps_.continues;
    } else if (keyword == "goto") {
        node->kind = Node::Kind::Goto;
        ++jumps_.exits;
        current_.jumps_back |= labels_.contains(tree_[expect_name()].text);
        current_.first_jump = std::min(current_.first_jump, node->token);
    } else {
        ++jumps_.exits;
        current_.returns.push_back(node->token);
        if (in_.peek() != ";") {
            node->children.push_back(expression());
        }
    }
    return node;
}

} // namespace clmulti::detail
