// Recursive descent over OpenCL C. It resolves names and gives each expression its type as it goes.
#pragma once

#include "program/parse/cursor.hpp"
#include "program/parse/scopes.hpp"

namespace clmulti::detail {

/// Throws Unclear where it cannot go on. Inside a function's body that spoils only the function.
/// It does not check that the program is right: the driver does.
class Parser {
public:
    explicit Parser(Tree& tree);

    void read_program();

private:
    struct Symbol {
        enum class Kind : std::uint8_t { Typedef, Variable, Enumerator, Function };
        Kind kind = Kind::Typedef;
        /// For a function, the type of its result.
        Qualified type{};
        Variable* variable = nullptr;
        std::optional<std::int64_t> value{};
    };

    /// What the attributes of a declaration do to its type.
    struct Attributes {
        bool change_layout = false;
        bool change_type = false;
    };

    struct Specifiers {
        Qualified type{};
        Attributes attributes{};
        bool is_typedef = false;
        bool is_lasting = false;
        bool is_kernel = false;
        bool has_tag = false;
    };

    struct DeclaredParameter {
        Position name = Token::nowhere;
        Qualified type;
        TokenRange tokens;
    };

    /// One `*`, `[]` or `()` of a declarator.
    struct Layer {
        Type::Kind kind = Type::Kind::Pointer;
        Qualified qualifiers{};
        std::uint64_t count = 0;
        Brackets list{};
        std::vector<DeclaredParameter> parameters{};
    };

    struct Declarator {
        Position name = Token::nowhere;
        /// From the name outwards.
        std::vector<Layer> layers{};
        Attributes attributes{};
        Qualified type{};

        bool is_function() const {
            return !layers.empty() && layers.front().kind == Type::Kind::Function;
        }
    };

    /// How many of each have been read. A loop compares them before and after its body.
    struct Jumps {
        std::size_t breaks = 0;
        std::size_t continues = 0;
        std::size_t exits = 0;
        std::size_t labels = 0;
    };

    // parser.cpp: declarations
    [[noreturn]] void fail();
    void give_up_on_function(Position first);
    Position expect(std::string_view text);
    Position expect_name();
    /// Takes an opening bracket, what it holds and its partner.
    std::vector<Position> skip_brackets();
    /// Returns how many were open before.
    std::size_t open_scope();
    void close_scopes(std::size_t depth);
    void declare(Position name, const Symbol& symbol);
    void note_use(Position name, std::size_t depth);
    void declaration(std::vector<Node*>& statements);
    bool skips_assertion();
    Node* declare_variable(const Specifiers& specifiers, const Declarator& declarator);
    Variable* add_variable(Position name, Qualified type, bool is_lasting);
    void declare_function(const Specifiers& specifiers, const Declarator& declarator,
                          bool is_first);
    void read_body(const std::vector<DeclaredParameter>& parameters);
    void skip_body();

    // parse_types.cpp
    bool starts_type(unsigned ahead, bool may_declare);
    Specifiers specifiers();
    bool read_qualifier(Qualified& qualified, Attributes& attributes);
    bool read_storage(Specifiers& specifiers);
    bool read_named_type(Specifiers& specifiers);
    bool read_attributes(Attributes& attributes);
    Qualified type_of_operand();
    const Type* record(bool is_union);
    Type* tagged_type(Attributes& attributes);
    std::vector<RecordMember> record_members(Attributes& attributes);
    const Type* enumeration();
    Declarator declarator(const Specifiers& specifiers);
    void read_layers(Declarator& declarator);
    Layer array_layer();
    Layer function_layer();
    Qualified type_name();

    // parse_statements.cpp
    Node* block();
    void block_items(std::vector<Node*>& statements, bool is_in_switch);
    void block_item(std::vector<Node*>& statements, bool is_in_switch);
    bool read_label(std::vector<Node*>& statements, bool is_in_switch);
    Node* statement();
    Node* branch();
    Node* condition();
    Node* if_statement();
    Node* switch_statement();
    Node* loop_statement();
    Node* jump_statement();

    // parse_expressions.cpp
    Node* expression();
    Node* assignment();
    Node* conditional();
    Node* binary(int least_precedence);
    Node* unary();
    Node* size_query();
    Node* cast();
    Node* initialiser(const Type* type);
    Node* postfix(Node* operand);
    Node* primary();
    Node* name();
    Node* call(Position name, const Type* result);
    Brackets arguments(std::vector<Node*>& into);
    Node* closure();

    // typing.cpp: nodes with their types
    Node* make(Node::Kind kind, Position token, const Type* type = Types::plain(),
               std::vector<Node*> children = {});
    Node* make_constant(Position token, const Type* type, std::int64_t value);
    Node* make_number(Position token);
    Node* make_binary(Operator op, Position token, Node* left, Node* right);
    Node* make_assignment(Node::Kind kind, Operator op, Position token, Node* target, Node* value);
    Node* make_conditional(Position token, Node* test, Node* yes, Node* no);
    Node* make_index(Position token, Node* base, Node* index);
    Node* make_member(Position name, Node* base);
    Node* make_address(Position token, Node* operand);
    Node* make_cast(Position token, const Type* type, Node* operand);
    const Type* built_in_result(const Token& name, const std::vector<Node*>& arguments) const;
    static void mark_scalar(Node* test);

    Tree& tree_;
    Types& types_;
    Cursor in_;
    Scopes<Symbol> symbols_;
    Scopes<Type*> tags_;
    /// Types that only the device knows, by where or how they are spelt.
    std::unordered_map<const void*, const Type*> uncertain_types_;
    std::unordered_map<std::string_view, const Type*> undeclared_types_;
    /// The program has a pragma that changes where members lie.
    bool is_packed_ = false;
    /// The function being read, or what gathers the same facts outside one.
    Function current_{};
    std::unordered_set<std::string_view> labels_;
    Jumps jumps_;
    Position switch_start_ = Token::nowhere;
    std::uint32_t recursion_ = 0;
    /// See Assignment::nesting.
    std::uint32_t nesting_ = 0;
};

} // namespace clmulti::detail
