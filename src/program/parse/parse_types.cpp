// Specifiers, records, enumerations and declarators.
#include "program/parse/parser.hpp"

#include "program/parse/vocabulary.hpp"

#include <boost/range/adaptor/reversed.hpp>

#include <algorithm>
#include <set>

namespace clmulti::detail {
namespace {

std::optional<Space> space_named(const Token& token) {
    if (token.among({"global", "__global"})) {
        return Space::Global;
    }
    if (token.among({"constant", "__constant"})) {
        return Space::Constant;
    }
    return token.among({"local", "__local"}) ? std::optional(Space::Local) : std::nullopt;
}

/// The address space of what an expression designates.
Space space_of(const Node* node) {
    while (node->is(Node::Kind::Member) || node->is(Node::Kind::Component)) {
        node = node->children[0];
    }
    if (node->is(Node::Kind::Index)) {
        return (*node)[0].type->target.space;
    }
    return node->is(Node::Kind::Variable) ? node->variable->declared.space : Space::Private;
}

} // namespace

/// With `may_declare` a name may follow the type; otherwise a closing bracket does.
bool Parser::starts_type(unsigned ahead, bool may_declare) {
    const Token& token = in_.peek(ahead);
    if (!token.is_name() || is_type_keyword(token)) {
        return token.is_name();
    }
    if (const auto* symbol = symbols_.find(token.text)) {
        return symbol->meaning.kind == Symbol::Kind::Typedef;
    }
    if (is_statement_keyword(token) || has_unknown_effect(token)) {
        return false;
    }
    // The driver declares it. Its type names are many, so what follows has to tell.
    const Token& next = in_.peek(ahead + 1);
    if (next == "*") {
        const Token& after = in_.peek(ahead + 2);
        return may_declare || after.among({")", "*"}) || is_qualifier(after);
    }
    // `(name)(a, b)` may be a call, and is safe to take for one.
    return next.is_name() ||
           (next == ")" && in_.peek(ahead + 2) != "(" && !may_be_predefined(token) &&
            !token.starts_with_any({"memory_order_", "memory_scope_"}));
}

bool Parser::read_attributes(Attributes& attributes) {
    const bool found = is_attribute(in_.peek());
    while (is_attribute(in_.peek())) {
        attributes.change_layout |= tree_[in_.take()] == "_Alignas";
        if (in_.peek() != "(") {
            fail();
        }
        for (const Position position : skip_brackets()) {
            std::string_view word = tree_[position].text;
            if (word.size() > 4 && word.starts_with("__") && word.ends_with("__")) {
                word = word.substr(2, word.size() - 4);
            }
            const Token bare{.text = word};
            attributes.change_layout |= bare.among({"packed", "aligned"});
            attributes.change_type |= bare.among({"mode", "vector_size", "ext_vector_type"});
            current_.uses_local_memory |= bare.among({"address_space", "opencl_local"});
            if (bare == "cleanup") {
                throw Unclear("it uses the attribute `cleanup`, whose effect cannot be analysed");
            }
            if (const auto* symbol = symbols_.find(tree_[position].text)) {
                note_use(position, symbol->depth);
                current_.mentions.push_back({position});
            }
        }
    }
    return found;
}

bool Parser::read_qualifier(Qualified& qualified, Attributes& attributes) {
    const Token& token = in_.peek();
    if (!is_qualifier(token)) {
        return read_attributes(attributes);
    }
    const Position position = in_.take();
    qualified.space = space_named(token).value_or(qualified.space);
    qualified.is_const |= token.among({"const", "__const", "__const__"});
    current_.uses_local_memory |= qualified.space == Space::Local;
    if (token.among({"restrict", "__restrict", "__restrict__"})) {
        current_.restricts.push_back(position);
    }
    return true;
}

bool Parser::read_storage(Specifiers& specifiers) {
    const Token& token = in_.peek();
    if (!is_storage_keyword(token) && token != "__extension__") {
        return false;
    }
    in_.take();
    specifiers.is_typedef |= token == "typedef";
    specifiers.is_lasting |= token.among({"static", "extern"});
    specifiers.is_kernel |= token.among({"kernel", "__kernel"});
    return true;
}

bool Parser::read_named_type(Specifiers& specifiers) {
    const Token& token = in_.peek();
    const auto* symbol = symbols_.find(token.text);
    if (!token.is_name() || (symbol != nullptr && symbol->meaning.kind != Symbol::Kind::Typedef)) {
        return false;
    }
    const Position position = in_.take();
    const auto some_type = [&](const Type*& known) {
        return known = known != nullptr ? known : types_.add(*Types::plain());
    };
    Qualified named;
    if (token.among({"struct", "union", "enum"})) {
        named.type = token == "enum" ? enumeration() : record(token == "union");
        specifiers.has_tag = true;
    } else if (is_typeof(token)) {
        named = type_of_operand();
    } else if (token.uncertain) {
        named.type = some_type(uncertain_types_[token.text.data()]);
    } else if (symbol != nullptr) {
        note_use(position, symbol->depth);
        named = symbol->meaning.type;
    } else if (has_unknown_effect(token) || is_statement_keyword(token)) {
        in_.rewind(position);
        fail();
    } else {
        named.type = some_type(undeclared_types_[token.text]);
    }
    specifiers.type = {named.type, std::max(named.space, specifiers.type.space),
                       named.is_const || specifiers.type.is_const};
    current_.uses_local_memory |=
        named.space == Space::Local || named.type->target.space == Space::Local;
    return true;
}

Qualified Parser::type_of_operand() {
    const Level unevaluated(nesting_);
    expect("(");
    Qualified type;
    if (starts_type(0, false)) {
        type = type_name();
    } else {
        const Node* operand = expression();
        type = {operand->type, space_of(operand)};
    }
    expect(")");
    return type;
}

Parser::Specifiers Parser::specifiers() {
    const Level level(recursion_);
    Specifiers result;
    // The words of a type such as `unsigned long int`.
    std::multiset<std::string_view> words;
    const auto read_integer_word = [&] {
        const bool found = !in_.peek().uncertain &&
                           in_.peek().among({"unsigned", "signed", "char", "short", "int", "long"});
        if (found) {
            words.insert(tree_[in_.take()].text);
        }
        return found;
    };
    const auto wants_name = [&] {
        return result.type.type == nullptr && (words.empty() || in_.peek().uncertain);
    };
    while (read_qualifier(result.type, result.attributes) || read_storage(result) ||
           read_integer_word() || (wants_name() && read_named_type(result))) {
    }
    if (!words.empty() && (result.type.type != nullptr || words.count("long") > 1)) {
        result.type.type = types_.add(*Types::plain());
    } else if (!words.empty()) {
        const std::uint64_t wide = words.contains("long") ? 8 : 4;
        const std::uint64_t unless_char = words.contains("short") ? 2 : wide;
        result.type.type =
            Types::integer(words.contains("char") ? 1 : unless_char, !words.contains("unsigned"));
    } else if (result.type.type == nullptr) {
        fail();
    }
    return result;
}

/// Reads what follows `struct`, `union` or `enum`, up to any brace, and gives the type that it
/// means. One that is being declared hides those of outer scopes.
Type* Parser::tagged_type(Attributes& attributes) {
    read_attributes(attributes);
    if (!in_.peek().is_name()) {
        return types_.add({.kind = Type::Kind::Record});
    }
    const Position name = in_.take();
    const bool declares = in_.peek().among({"{", ";"});
    const auto* entry = tags_.find(tree_[name].text);
    if (entry == nullptr || (declares && entry->depth != tags_.depth())) {
        tags_.declare(tree_[name].text, types_.add({.kind = Type::Kind::Record}));
        entry = tags_.find(tree_[name].text);
    }
    note_use(name, entry->depth);
    return entry->meaning;
}

const Type* Parser::record(bool is_union) {
    Attributes attributes;
    Type* type = tagged_type(attributes);
    if (!in_.accept("{")) {
        // The attributes of a declaration apply to the definition that comes later.
        is_packed_ |= attributes.change_layout;
        return type;
    }
    const std::vector<RecordMember> members = record_members(attributes);
    read_attributes(attributes);
    Type defined{.kind = Type::Kind::Record};
    Types::define(defined, members, is_union, !attributes.change_layout && !is_packed_);
    if (type->members.empty()) {
        *type = std::move(defined);
    } else {
        types_.merge_into(*type, defined);
    }
    return type;
}

std::vector<RecordMember> Parser::record_members(Attributes& attributes) {
    std::vector<RecordMember> members;
    while (!in_.accept("}")) {
        if (in_.accept(";") || skips_assertion()) {
            continue;
        }
        const Specifiers shared = specifiers();
        do {
            const Declarator own = declarator(shared);
            RecordMember member{tree_[own.name].text, own.type.type};
            // What has no name is a member only if it is a record without a tag.
            attributes.change_layout |= own.attributes.change_layout || member.name.empty();
            if (in_.accept(":")) {
                conditional();
                member.type = Types::plain();
            }
            members.push_back(member);
        } while (in_.accept(","));
        if (in_.peek() != "}") {
            expect(";");
        }
    }
    return members;
}

/// The compiler chooses which integer type an enumeration is.
const Type* Parser::enumeration() {
    Attributes attributes;
    Type* type = tagged_type(attributes);
    type->kind = Type::Kind::Plain;
    if (!in_.accept("{")) {
        return type;
    }
    for (std::optional<std::int64_t> value = 0; !in_.accept("}");) {
        const Position name = expect_name();
        read_attributes(attributes);
        if (in_.accept("=")) {
            value = conditional()->constant;
        }
        if (value && !holds(*Types::int_type(), *value)) {
            value.reset();
        }
        declare(name, {.kind = Symbol::Kind::Enumerator, .type = {type}, .value = value});
        value = value ? std::optional(*value + 1) : std::nullopt;
        if (in_.peek() != "}") {
            expect(",");
        }
    }
    return type;
}

Parser::Declarator Parser::declarator(const Specifiers& specifiers) {
    Declarator result{.attributes = specifiers.attributes, .type = specifiers.type};
    read_layers(result);
    Qualified& type = result.type;
    if (result.attributes.change_type) {
        type.type = types_.add(type.type->is_address() ? *Types::unknown() : *Types::plain());
    }
    for (Layer& layer : boost::adaptors::reverse(result.layers)) {
        if (layer.kind == Type::Kind::Array) {
            type.type = types_.array_of(type, layer.count);
        } else {
            layer.qualifiers.type = types_.add({.kind = layer.kind, .target = type});
            type = layer.qualifiers;
        }
    }
    // Such a typedef changes the layout of whatever holds it.
    is_packed_ |= specifiers.is_typedef && result.attributes.change_layout;
    return result;
}

void Parser::read_layers(Declarator& declarator) {
    const Level level(recursion_);
    std::vector<Layer> pointers;
    read_attributes(declarator.attributes);
    while (in_.accept("*") || in_.accept("^")) {
        Layer& pointer = pointers.emplace_back();
        while (read_qualifier(pointer.qualifiers, declarator.attributes)) {
        }
    }
    if (in_.peek().is_name() && !has_unknown_effect(in_.peek())) {
        declarator.name = in_.take();
    } else if (in_.peek() == "(" && in_.peek(1) != ")" &&
               (!starts_type(1, true) || symbols_.find(in_.peek(1).text) == nullptr) &&
               !is_type_keyword(in_.peek(1))) {
        in_.take();
        read_layers(declarator);
        expect(")");
    }
    read_attributes(declarator.attributes);
    while (in_.peek().among({"[", "("})) {
        declarator.layers.push_back(in_.peek() == "[" ? array_layer() : function_layer());
        read_attributes(declarator.attributes);
    }
    declarator.layers.insert(declarator.layers.end(), pointers.rbegin(), pointers.rend());
}

Parser::Layer Parser::array_layer() {
    Layer layer{.kind = Type::Kind::Array};
    in_.take();
    Attributes attributes;
    while (read_qualifier(layer.qualifiers, attributes) || in_.accept("static")) {
    }
    if (in_.peek() != "]") {
        const Level unevaluated(nesting_);
        layer.count = static_cast<std::uint64_t>(
            std::max<std::int64_t>(assignment()->constant.value_or(0), 0));
    }
    expect("]");
    return layer;
}

Parser::Layer Parser::function_layer() {
    Layer layer{.kind = Type::Kind::Function, .list = {in_.take()}};
    if (in_.peek() == "void" && in_.peek(1) == ")") {
        in_.take();
    }
    while (in_.peek() != ")" && !in_.accept("...")) {
        const Position first = in_.position();
        const Declarator own = declarator(specifiers());
        Qualified type = own.type;
        if (type.type->is(Type::Kind::Array)) {
            type = {types_.pointer_to({type.type->target.type, type.space, type.is_const})};
        }
        layer.parameters.push_back({own.name, type, {first, in_.position()}});
        if (in_.peek() != ")") {
            expect(",");
        }
    }
    layer.list.close = expect(")");
    layer.list.is_empty = layer.parameters.empty();
    return layer;
}

Qualified Parser::type_name() {
    const Declarator own = declarator(specifiers());
    if (own.name != Token::nowhere) {
        fail();
    }
    return own.type;
}

} // namespace clmulti::detail
