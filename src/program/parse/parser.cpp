#include "program/parse/parser.hpp"

#include "program/parse/vocabulary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace clmulti::detail {
namespace {

bool is_unclosed_quote(const Token& token) {
    if (token.kind != Token::Kind::Quoted || token.offset == Token::nowhere) {
        return false;
    }
    const std::string_view start = token.text.substr(0, token.text.size() - 1);
    const std::size_t escapes = start.size() - (start.find_last_not_of('\\') + 1);
    return start.empty() || token.text.back() != start.front() || escapes % 2 != 0;
}

/// Compilers take a no-break space and its like for spaces, while the lexer keeps them in names.
bool holds_wide_space(const Token& token) {
    const auto holds = [&](std::string_view start) {
        return token.text.find(start) != std::string_view::npos;
    };
    constexpr std::array spaces{"\xC2\x85", "\xC2\xA0",     "\xE1\x9A\x80", "\xE1\xA0\x8E",
                                "\xE2\x80", "\xE2\x81\x9F", "\xE3\x80\x80"};
    const auto is_wide = [](char c) { return static_cast<unsigned char>(c) >= 0x80; };
    return token.kind != Token::Kind::Quoted && std::ranges::any_of(token.text, is_wide) &&
           std::ranges::any_of(spaces, holds);
}

/// Whether a pragma changes the layout of records. Throws for text that cannot be trusted at all.
bool check_text(const Preprocessed& source) {
    const auto changes_layout = [](std::string_view text) {
        return text.find("pack") != std::string_view::npos ||
               text.find("align") != std::string_view::npos;
    };
    bool is_packed = false;
    const Tokens& tokens = source.tokens;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (is_unclosed_quote(tokens[i])) {
            throw Unclear("a quotation has no end");
        }
        if (holds_wide_space(tokens[i])) {
            throw Unclear("it has a space that is not ASCII");
        }
        is_packed |= i >= 2 && tokens[i - 2] == "_Pragma" && changes_layout(tokens[i].text);
    }
    Lexer lexer(changes_layout(source.text) ? std::string_view(source.text) : "");
    for (Token before, token = lexer.next(); token.kind != Token::Kind::End; token = lexer.next()) {
        is_packed |= before == "pragma" && token.among({"pack", "align", "options"});
        before = token;
    }
    return is_packed;
}

} // namespace

Parser::Parser(Tree& tree)
    : tree_(tree), types_(tree.types_), in_(tree), is_packed_(check_text(tree.source())) {
    for (const auto& [name, type] : types_.built_in()) {
        symbols_.declare(name, {.type = {type}});
    }
}

void Parser::read_program() {
    while (in_.start_declaration()) {
        const Position first = in_.start();
        for (bool again = true; again;) {
            current_ = {.whole = {in_.position()}, .list = {}};
            std::vector<Node*> unused;
            declaration(unused);
            std::ranges::copy(current_.mentions, std::back_inserter(tree_.outer_mentions_));
            again = in_.repeat_declaration();
            if (again && in_.is_repeated_too_often()) {
                give_up_on_function(first);
                again = false;
            }
        }
    }
}

/// The readings that are left differ only inside a function's body, or else nothing can be told.
void Parser::give_up_on_function(Position first) {
    constexpr const char* reason = "too many of its parts depend on the device";
    Function* function = tree_.functions_.empty() ? nullptr : &tree_.functions_.back();
    if (function == nullptr || !function->is_defined() || function->whole.first != first) {
        throw Unclear(reason);
    }
    for (Position i = first; i < function->list.open; ++i) {
        if (tree_[i] == either_open) {
            throw Unclear(reason);
        }
    }
    function->unclear = reason;
    function->uses_state = true;
    in_.stop_repeating();
}

void Parser::fail() {
    const SourceLine place = tree_.line_of(in_.position());
    throw Unclear(
        fmt::format("`{}` at {}:{} is not understood", in_.peek().text, place.file, place.line));
}

Position Parser::expect(std::string_view text) {
    if (in_.peek() != text) {
        fail();
    }
    return in_.take();
}

Position Parser::expect_name() {
    if (!in_.peek().is_name()) {
        fail();
    }
    return in_.take();
}

std::vector<Position> Parser::skip_brackets() {
    constexpr std::string_view opening = "([{";
    constexpr std::string_view closing = ")]}";
    std::vector<Position> taken;
    std::string awaited;
    do {
        const std::string_view text = tree_[taken.emplace_back(in_.take())].text;
        if (const std::size_t kind = opening.find(text[0]); kind != std::string_view::npos) {
            awaited += closing[kind];
        } else if (awaited.ends_with(text[0])) {
            awaited.pop_back();
        } else if (closing.find(text[0]) != std::string_view::npos) {
            throw Unclear("its brackets do not pair up");
        }
    } while (!awaited.empty());
    return taken;
}

std::size_t Parser::open_scope() {
    symbols_.open();
    tags_.open();
    return symbols_.depth() - 1;
}

void Parser::close_scopes(std::size_t depth) {
    symbols_.close_to(depth);
    tags_.close_to(depth);
}

void Parser::note_use(Position name, std::size_t depth) {
    if (depth == 0 && !types_.built_in().contains(tree_[name].text)) {
        tree_.program_names_[tree_[name].text].push_back(name);
    }
}

/// A second declaration in one scope is a repetition, an overload or another branch of an #if, so
/// the name keeps what is true of both.
void Parser::declare(Position name, const Symbol& symbol) {
    const std::string_view text = tree_[name].text;
    note_use(name, symbols_.depth());
    Symbol* earlier = symbols_.find_in_innermost(text);
    if (earlier == nullptr) {
        symbols_.declare(text, symbol);
        return;
    }
    if (earlier->kind != symbol.kind) {
        throw Unclear(fmt::format("what `{}` is depends on the device", text));
    }
    earlier->type = {types_.either(earlier->type.type, symbol.type.type),
                     std::max(earlier->type.space, symbol.type.space),
                     earlier->type.is_const && symbol.type.is_const};
    if (earlier->value != symbol.value) {
        earlier->value.reset();
    }
}

bool Parser::skips_assertion() {
    if (!in_.peek().among({"_Static_assert", "static_assert"})) {
        return false;
    }
    in_.take();
    expect("(");
    const Level unevaluated(nesting_);
    expression();
    expect(")");
    return true;
}

void Parser::declaration(std::vector<Node*>& statements) {
    const Position first = in_.position();
    if (in_.peek() == ";" || skips_assertion()) {
        expect(";");
        return;
    }
    const Specifiers shared = specifiers();
    bool declares_local = false;
    for (bool is_first = true; in_.peek() != ";"; is_first = false) {
        if (!is_first) {
            expect(",");
        }
        const Declarator own = declarator(shared);
        if (own.name == Token::nowhere) {
            fail();
        }
        if (shared.is_typedef) {
            declare(own.name, {.type = own.type});
            if (own.type.type->is(Type::Kind::Sampler)) {
                tree_.sampler_types_.insert(tree_[own.name].text);
            }
        } else if (own.is_function()) {
            const bool has_body = in_.peek() == "{" && symbols_.depth() == 0;
            declare_function(shared, own, is_first);
            if (has_body) {
                return;
            }
        } else {
            declares_local |= own.type.space == Space::Local;
            statements.push_back(declare_variable(shared, own));
        }
    }
    in_.take();
    if (declares_local) {
        current_.local_declarations.push_back({first, in_.end()});
    }
}

Variable* Parser::add_variable(Position name, Qualified type, bool is_lasting) {
    Variable* variable = &tree_.variables_.emplace_back(
        Variable{.name = name,
                 .declared = type,
                 .slot = static_cast<std::uint32_t>(current_.variables.size()),
                 .is_lasting = is_lasting});
    current_.variables.push_back(variable);
    if (name != Token::nowhere) {
        declare(name, {.kind = Symbol::Kind::Variable, .type = type, .variable = variable});
    }
    return variable;
}

Node* Parser::declare_variable(const Specifiers& specifiers, const Declarator& declarator) {
    const Qualified& type = declarator.type;
    Node* node = make(Node::Kind::Declare, declarator.name, type.type);
    Variable* own =
        add_variable(declarator.name, type, specifiers.is_lasting || symbols_.depth() == 0);
    Variable* first = symbols_.find(tree_[declarator.name].text)->meaning.variable;
    if (in_.accept("=")) {
        node->children.push_back(initialiser(type.type));
    }
    if (own->is_lasting) {
        const bool is_fixed =
            type.is_const || type.space == Space::Constant || type.type->is(Type::Kind::Sampler);
        first->is_state |= !is_fixed || current_.uses_state;
        first->initialiser = own == first && !node->children.empty() ? node->children[0] : nullptr;
        current_.uses_state |= first->is_state;
    } else if (own != first || is_numbered_by_driver(tree_[declarator.name])) {
        fail();
    }
    node->variable = first;
    return node;
}

void Parser::declare_function(const Specifiers& specifiers, const Declarator& declarator,
                              bool is_first) {
    const Layer& layer = declarator.layers.front();
    const Type* result = declarator.type.type->target.type;
    declare(declarator.name, {.kind = Symbol::Kind::Function, .type = {result}});
    if (symbols_.depth() > 0) {
        note_use(declarator.name, 0);
        current_.mentions.push_back({declarator.name, layer.list, true});
        return;
    }
    current_.name = declarator.name;
    current_.list = layer.list;
    current_.result = result;
    current_.is_kernel = specifiers.is_kernel;
    current_.shares_declaration = specifiers.has_tag || !is_first || in_.peek() == ",";
    current_.parameters.clear();
    for (const DeclaredParameter& parameter : layer.parameters) {
        current_.parameters.push_back(parameter.tokens);
    }
    if (in_.peek() == "{") {
        read_body(layer.parameters);
    }
    current_.whole.last = current_.is_defined() ? in_.end() : in_.position() + 1;
    const Position first = current_.whole.first;
    tree_.functions_.push_back(std::exchange(current_, {.whole = {first}, .list = {}}));
}

void Parser::read_body(const std::vector<DeclaredParameter>& parameters) {
    current_.brace = in_.position();
    labels_.clear();
    try {
        open_scope();
        for (const DeclaredParameter& parameter : parameters) {
            add_variable(parameter.name, parameter.type, false);
        }
        current_.body = block();
    } catch (const Unclear& reason) {
        current_.unclear = reason.what();
    }
    close_scopes(0);
    switch_start_ = Token::nowhere;
    if (current_.body == nullptr) {
        skip_body();
    }
}

/// Of a body that does not parse, every name counts as used.
void Parser::skip_body() {
    in_.rewind(current_.brace);
    const std::vector<Position> body = skip_brackets();
    for (std::size_t i = 0; i + 2 < body.size(); ++i) {
        const Token& token = tree_[body[i]];
        if (!token.is_name()) {
            continue;
        }
        const auto* symbol = symbols_.find(token.text);
        const Variable* variable = symbol != nullptr ? symbol->meaning.variable : nullptr;
        current_.uses_state |=
            token.among({"static", "extern"}) || (variable != nullptr && variable->is_state);
        Mention& mention = current_.mentions.emplace_back(Mention{body[i]});
        if (tree_[body[i + 1]] == "(") {
            mention.list = {body[i + 1], body[i + 2], tree_[body[i + 2]] == ")"};
        }
    }
}

} // namespace clmulti::detail
