// Makes the nodes of expressions, each with the type that OpenCL C gives it.
#include "program/parse/parser.hpp"

#include "common/immortal.hpp"
#include "program/parse/vocabulary.hpp"

#include <algorithm>
#include <charconv>

namespace clmulti::detail {
namespace {

/// The number of the one component that `x` or `s7` selects.
std::optional<std::int64_t> component_named(std::string_view name) {
    std::size_t found = std::string_view::npos;
    if (name.size() == 1) {
        found = std::string_view("xyzwrgba").find(name[0]);
        found = found == std::string_view::npos ? found : found % 4;
    } else if (name.size() == 2 && (name[0] == 's' || name[0] == 'S')) {
        found = std::string_view("0123456789abcdef").find(name[1]);
    }
    return found == std::string_view::npos ? std::nullopt
                                           : std::optional(static_cast<std::int64_t>(found));
}

/// Null for a suffix that is not an integer's.
const Type* literal_type(std::uint64_t value, std::string_view suffix, bool is_decimal) {
    const auto count = [&](char lower, char upper) {
        return static_cast<std::size_t>(std::ranges::count(suffix, lower) +
                                        std::ranges::count(suffix, upper));
    };
    const std::size_t unsigneds = count('u', 'U');
    const std::size_t longs = count('l', 'L');
    if (unsigneds > 1 || longs > 1 || unsigneds + longs != suffix.size()) {
        return nullptr;
    }
    for (const std::uint64_t bytes : {4U, 8U}) {
        const std::uint64_t most = ~std::uint64_t{0} >> (64 - 8 * bytes);
        if (bytes == 4 && longs == 1) {
            continue;
        }
        if (unsigneds == 0 && value <= most / 2) {
            return Types::integer(bytes, true);
        }
        if ((unsigneds == 1 || !is_decimal) && value <= most) {
            return Types::integer(bytes, false);
        }
    }
    return nullptr;
}

} // namespace

Node* Parser::make(Node::Kind kind, Position token, const Type* type, std::vector<Node*> children) {
    return &tree_.nodes_.emplace_back(
        Node{.kind = kind, .token = token, .type = type, .children = std::move(children)});
}

Node* Parser::make_constant(Position token, const Type* type, std::int64_t value) {
    Node* node = make(Node::Kind::Constant, token, type);
    node->constant = value;
    return node;
}

Node* Parser::make_number(Position token) {
    std::string_view text = tree_[token].text;
    const bool is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    const int plain_base = text.starts_with('0') ? 8 : 10;
    text.remove_prefix(is_hexadecimal ? 2 : 0);
    std::uint64_t value = 0;
    const char* const end = text.data() + text.size();
    const auto [rest, error] =
        std::from_chars(text.data(), end, value, is_hexadecimal ? 16 : plain_base);
    const Type* type =
        error == std::errc() ? literal_type(value, {rest, end}, plain_base == 10) : nullptr;
    if (tree_[token].uncertain || type == nullptr) {
        const bool is_float = !tree_[token].uncertain && text.find('.') != std::string_view::npos;
        // Whether it is a float or a double depends on the device and the flags.
        const Type& floating = immortal([] { return Type{.kind = Type::Kind::Floating}; });
        return make(Node::Kind::Opaque, token, is_float ? &floating : Types::plain());
    }
    return make_constant(token, type, static_cast<std::int64_t>(value));
}

Node* Parser::make_binary(Operator op, Position token, Node* left, Node* right) {
    const Type* a = left->type;
    const Type* b = right->type;
    const Type* type = Types::common(a, b);
    if (op == Operator::Comma) {
        type = b->is(Type::Kind::Array) ? types_.pointer_to(b->target) : b;
    } else if (is_comparison(op) || is_logical(op)) {
        type = a->is_scalar() && b->is_scalar() ? Types::int_type() : Types::plain();
    } else if (a->is_address() && b->is_address()) {
        type = types_.difference_type();
    } else if (a->is_address() || b->is_address()) {
        type = types_.pointer_to((a->is_address() ? a : b)->target);
    } else if (op == Operator::ShiftLeft || op == Operator::ShiftRight) {
        type = Types::promoted(a);
    }
    Node* node = make(Node::Kind::Binary, token, type, {left, right});
    node->op = op;
    // Enough for the sizes of arrays and the values of enumerators: for small operands that are not
    // negative, every integer type agrees.
    if (left->constant >= 0 && right->constant >= 0 && type->is_integer()) {
        node->constant = fold(op, *left->constant, *right->constant);
        node->constant = holds(*type, node->constant.value_or(0)) ? node->constant : std::nullopt;
    }
    return node;
}

Node* Parser::make_assignment(Node::Kind kind, Operator op, Position token, Node* target,
                              Node* value) {
    Node* node = make(kind, token, target->type, {target, value});
    node->op = op;
    if (Variable* variable = root_variable(*target)) {
        variable->is_assigned = true;
        current_.assignments.push_back({variable, node, nesting_});
    }
    return node;
}

Node* Parser::make_conditional(Position token, Node* test, Node* yes, Node* no) {
    const Type* a = yes->type;
    const Type* b = no->type;
    const Type* type = a == b && !a->is_integer() ? a : Types::common(a, b);
    if (a->is_address() && b->is_address()) {
        type = types_.either(types_.pointer_to(a->target), types_.pointer_to(b->target));
    } else if (a->is_address() || b->is_address()) {
        type = types_.pointer_to((a->is_address() ? a : b)->target);
    }
    return make(Node::Kind::Conditional, token, type, {test, yes, no});
}

Node* Parser::make_index(Position token, Node* base, Node* index) {
    if (index->type->is_address()) {
        std::swap(base, index);
    }
    if (base->type->is_address()) {
        return make(Node::Kind::Index, token, base->type->target.type, {base, index});
    }
    const Type* type = base->type->is(Type::Kind::Vector) ? base->type->target.type : base->type;
    return make(Node::Kind::Component, token, type->is(Type::Kind::Plain) ? Types::plain() : type,
                {base, index});
}

Node* Parser::make_member(Position name, Node* base) {
    const Type& whole = *base->type;
    if (whole.is(Type::Kind::Record) || whole.is(Type::Kind::Unknown)) {
        const RecordMember* member = whole.member(tree_[name].text);
        return make(Node::Kind::Member, name, member != nullptr ? member->type : Types::unknown(),
                    {base});
    }
    const bool is_single = whole.is(Type::Kind::Vector) && component_named(tree_[name].text);
    Node* node =
        make(Node::Kind::Component, name, is_single ? whole.target.type : Types::plain(), {base});
    if (is_single) {
        node->children.push_back(
            make_constant(name, Types::int_type(), *component_named(tree_[name].text)));
    }
    return node;
}

Node* Parser::make_address(Position token, Node* operand) {
    if (Variable* variable = root_variable(*operand)) {
        variable->is_address_taken = true;
    }
    return make(Node::Kind::Address, token, types_.pointer_to({operand->type}), {operand});
}

Node* Parser::make_cast(Position token, const Type* type, Node* operand) {
    Node* node = make(Node::Kind::Cast, token, type, {operand});
    if (type->is(Type::Kind::Integer) && operand->constant >= 0 &&
        holds(*type, *operand->constant)) {
        node->constant = operand->constant;
    }
    return node;
}

const Type* Parser::built_in_result(const Token& name, const std::vector<Node*>& arguments) const {
    if (work_item_query(name)) {
        return name == "get_work_dim" ? Types::integer(4, false) : types_.size_type();
    }
    if (name.uncertain || arguments.empty()) {
        return Types::plain();
    }
    const Type* first = arguments[0]->type;
    if (name.among({"to_global", "to_local", "to_private"})) {
        return first;
    }
    if (name == "__builtin_expect") {
        return Types::integer(8, true);
    }
    constexpr std::string_view conversion = "convert_";
    if (name.text.starts_with(conversion)) {
        const auto found = types_.built_in().find(name.text.substr(conversion.size()));
        return found == types_.built_in().end() ? Types::plain() : found->second;
    }
    const bool are_alike = std::ranges::all_of(
        arguments, [&](const Node* argument) { return argument->type == first; });
    if (are_alike && first->is(Type::Kind::Integer)) {
        if (name.among({"min", "max", "clamp"}) ||
            (name.among({"mul24", "mad24"}) && first->size == 4)) {
            return first;
        }
        if (name == "abs") {
            return Types::integer(first->size, false);
        }
    }
    return Types::plain();
}

/// A statement's test is a scalar, and so its `&&` and `||` skip their right sides.
void Parser::mark_scalar(Node* test) {
    for (std::vector<Node*> work{test}; !work.empty();) {
        Node* node = work.back();
        work.pop_back();
        if (node->is(Node::Kind::Binary) && (is_logical(node->op) || is_comparison(node->op))) {
            node->type = Types::int_type();
            work.insert(work.end(), node->children.begin(), node->children.end());
        }
    }
}

} // namespace clmulti::detail
