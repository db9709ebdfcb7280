#include "program/parse/parser.hpp"

#include "program/parse/vocabulary.hpp"

#include <utility>

namespace clmulti::detail {
namespace {

Operator step_of(const Token& token) { return token == "++" ? Operator::Add : Operator::Subtract; }

} // namespace

Node* Parser::expression() {
    Node* node = assignment();
    while (in_.peek() == ",") {
        const Position comma = in_.take();
        node = make_binary(Operator::Comma, comma, node, assignment());
    }
    return node;
}

Node* Parser::assignment() {
    Node* target = conditional();
    const Token& token = in_.peek();
    if (!is_assignment(token)) {
        return target;
    }
    const Level level(recursion_);
    const Position position = in_.take();
    const Operator op = binary_operator(token.text.substr(0, token.text.size() - 1)).op;
    return make_assignment(Node::Kind::Assign, op, position, target, assignment());
}

Node* Parser::conditional() {
    Node* test = binary(1);
    if (in_.peek() != "?") {
        return test;
    }
    const Level level(recursion_);
    const Level branches(nesting_);
    const Position position = in_.take();
    Node* yes = expression();
    expect(":");
    return make_conditional(position, test, yes, conditional());
}

Node* Parser::binary(int least_precedence) {
    Node* left = unary();
    for (;;) {
        const BinaryOperator next = binary_operator(in_.peek().text);
        if (next.precedence < least_precedence) {
            return left;
        }
        const Position position = in_.take();
        std::optional<Level> branch;
        if (is_logical(next.op)) {
            branch.emplace(nesting_);
        }
        left = make_binary(next.op, position, left, binary(next.precedence + 1));
    }
}

Node* Parser::unary() {
    const Level level(recursion_);
    const Token& token = in_.peek();
    if (token.among({"sizeof", "vec_step", "_Alignof", "__alignof__", "__alignof"})) {
        return size_query();
    }
    if (token == "(" && starts_type(1, false)) {
        return cast();
    }
    if (!token.among({"++", "--", "&", "*", "+", "-", "!", "~", "__extension__"})) {
        return postfix(primary());
    }
    const Position position = in_.take();
    Node* operand = unary();
    const auto number = [&](int value) {
        return make_constant(position, Types::int_type(), value);
    };
    if (token.among({"++", "--"})) {
        return make_assignment(Node::Kind::Assign, step_of(token), position, operand, number(1));
    }
    if (token.among({"+", "-"})) {
        return make_binary(binary_operator(token.text).op, position, number(0), operand);
    }
    if (token == "!") {
        return make_binary(Operator::Equal, position, operand, number(0));
    }
    if (token == "~") {
        return make(Node::Kind::Complement, position, Types::promoted(operand->type), {operand});
    }
    if (token == "*") {
        return make_index(position, operand, number(0));
    }
    return token == "&" ? make_address(position, operand) : operand;
}

Node* Parser::size_query() {
    const Position keyword = in_.take();
    const Level unevaluated(nesting_);
    const Type* type = nullptr;
    if (in_.peek() == "(" && starts_type(1, false)) {
        in_.take();
        type = type_name().type;
        expect(")");
    } else {
        type = unary()->type;
    }
    if (tree_[keyword] != "sizeof") {
        return make(Node::Kind::Opaque, keyword);
    }
    if (type->size != 0) {
        return make_constant(keyword, types_.size_type(), static_cast<std::int64_t>(type->size));
    }
    Node* node = make(Node::Kind::SizeOf, keyword, types_.size_type());
    node->operand_type = type;
    return node;
}

/// A cast, a compound literal or a vector literal.
Node* Parser::cast() {
    const Position open = in_.take();
    const Type* type = type_name().type;
    expect(")");
    if (in_.peek() == "{") {
        return postfix(initialiser(type));
    }
    if (!type->is(Type::Kind::Vector) || in_.peek() != "(" || in_.peek(1) == "{" ||
        starts_type(1, false)) {
        return make_cast(open, type, unary());
    }
    Node* list = make(Node::Kind::List, open, type);
    arguments(list->children);
    if (list->children.size() == 1) {
        // `(float4)(p)[i]` casts an element.
        const Type& only = *list->children[0]->type;
        if (only.is_address() || only.is(Type::Kind::Record) || only.is(Type::Kind::Unknown)) {
            return make_cast(open, type, postfix(list->children[0]));
        }
    }
    return postfix(list);
}

/// A list inside a list has an unknown type here; it gets that of the part it fills.
Node* Parser::initialiser(const Type* type) {
    if (in_.peek() != "{") {
        return assignment();
    }
    const Level level(recursion_);
    Node* list = make(Node::Kind::List, in_.take(), type);
    while (!in_.accept("}")) {
        while (in_.peek().among({".", "["})) {
            list->kind = Node::Kind::DesignatedList;
            if (in_.accept(".")) {
                expect_name();
            } else {
                in_.take();
                conditional();
                if (in_.accept("...")) {
                    conditional();
                }
                expect("]");
            }
            in_.accept("=");
        }
        list->children.push_back(initialiser(Types::unknown()));
        if (in_.peek() != "}") {
            expect(",");
        }
    }
    return list;
}

Node* Parser::postfix(Node* operand) {
    while (in_.peek().among({"[", "(", ".", "->", "++", "--"})) {
        const Token& token = in_.peek();
        const Position position = in_.position();
        if (token == "(") {
            operand = make(Node::Kind::BlockCall, position, Types::plain(), {operand});
            arguments(operand->children);
            continue;
        }
        in_.take();
        if (token == "[") {
            operand = make_index(position, operand, expression());
            expect("]");
        } else if (token == ".") {
            operand = make_member(expect_name(), operand);
        } else if (token == "->") {
            Node* zero = make_constant(position, Types::int_type(), 0);
            operand = make_member(expect_name(), make_index(position, operand, zero));
        } else {
            operand = make_assignment(Node::Kind::AssignAfter, step_of(token), position, operand,
                                      make_constant(position, Types::int_type(), 1));
        }
    }
    // An array that is not subscripted becomes a pointer.
    if (operand->type->is(Type::Kind::Array) || operand->type->is(Type::Kind::Unknown)) {
        make_address(operand->token, operand);
    }
    return operand;
}

Node* Parser::primary() {
    const Token& token = in_.peek();
    if (token.is_name()) {
        return name();
    }
    if (token.kind == Token::Kind::Number) {
        return make_number(in_.take());
    }
    if (token.kind == Token::Kind::Quoted) {
        Node* node = make(Node::Kind::Opaque, in_.take());
        while (in_.peek().kind == Token::Kind::Quoted) {
            in_.take();
        }
        return node;
    }
    if (token == "^") {
        return closure();
    }
    expect("(");
    Node* node = nullptr;
    if (in_.peek() == "{") {
        node = block();
        if (!node->children.empty()) {
            const Type* last = node->children.back()->type;
            node->type = last->is(Type::Kind::Array) ? types_.pointer_to(last->target) : last;
        }
    } else {
        node = expression();
    }
    expect(")");
    return node;
}

Node* Parser::name() {
    const Token& token = in_.peek();
    if (token == "__COUNTER__" && !current_.is_defined()) {
        return make(Node::Kind::Opaque, in_.take());
    }
    if (has_unknown_effect(token)) {
        throw Unclear(unknown_effect_of(token.text));
    }
    const auto* entry = symbols_.find(token.text);
    if (is_type_keyword(token) || is_statement_keyword(token) ||
        (entry != nullptr && entry->meaning.kind == Symbol::Kind::Typedef)) {
        fail();
    }
    const Position position = in_.take();
    if (entry == nullptr) {
        if (token.among({"true", "false"})) {
            return make_constant(position, Types::int_type(), token == "true" ? 1 : 0);
        }
        return call(position, nullptr);
    }
    const Symbol symbol = entry->meaning;
    note_use(position, symbol.kind == Symbol::Kind::Function ? 0 : entry->depth);
    if (symbol.kind == Symbol::Kind::Function) {
        return call(position, symbol.type.type);
    }
    if (symbol.kind == Symbol::Kind::Enumerator) {
        return symbol.value ? make_constant(position, Types::int_type(), *symbol.value)
                            : make(Node::Kind::Opaque, position);
    }
    Node* node = make(Node::Kind::Variable, position, symbol.type.type);
    node->variable = symbol.variable;
    current_.uses_state |= symbol.variable->is_state;
    return node;
}

/// A name that is a function or that the driver declares, in which case `result` is null.
Node* Parser::call(Position name, const Type* result) {
    const Token& token = tree_[name];
    if (token == "__builtin_offsetof" && in_.peek() == "(") {
        for (const Position inside : skip_brackets()) {
            if (const auto* symbol = symbols_.find(tree_[inside].text)) {
                note_use(inside, symbol->depth);
            }
        }
        return make(Node::Kind::Opaque, name, types_.size_type());
    }
    if (in_.peek() != "(") {
        current_.mentions.push_back({name});
        return make(Node::Kind::Opaque, name);
    }
    Node* node = make(Node::Kind::Call, name, result);
    std::optional<Level> unevaluated;
    if (has_no_effect(token)) {
        unevaluated.emplace(nesting_);
    }
    current_.mentions.push_back({name, arguments(node->children)});
    if (result == nullptr || may_be_built_in_function(token)) {
        const Type* own = built_in_result(token, node->children);
        node->type = result == nullptr ? own : types_.either(result, own);
    }
    return node;
}

Brackets Parser::arguments(std::vector<Node*>& into) {
    Brackets list{expect("(")};
    list.is_empty = in_.peek() == ")";
    for (bool more = !list.is_empty; more; more = in_.accept(",")) {
        into.push_back(assignment());
    }
    list.close = expect(")");
    return list;
}

/// `^ result (parameters) { ... }`, where only the braces are needed.
Node* Parser::closure() {
    if (!current_.is_defined()) {
        fail();
    }
    Node* node = make(Node::Kind::Closure, in_.take());
    const Level level(nesting_);
    std::vector<Layer> layers;
    if (in_.peek() == "(") {
        layers.push_back(function_layer());
    } else if (in_.peek() != "{") {
        layers = declarator(specifiers()).layers;
    }
    const std::size_t depth = open_scope();
    for (const Layer& layer : layers) {
        for (const DeclaredParameter& parameter : layer.parameters) {
            add_variable(parameter.name, parameter.type, false);
        }
    }
    const std::vector<Position> returns = std::exchange(current_.returns, {});
    node->children.push_back(block());
    current_.returns = returns;
    close_scopes(depth);
    return node;
}

} // namespace clmulti::detail
