// The syntax tree of a program, which serves the analysis and the rewriter.
#pragma once

#include "program/parse/operators.hpp"
#include "program/parse/types.hpp"
#include "program/preprocess/preprocessor.hpp"

namespace clmulti::detail {

/// An index into the program's tokens, or Token::nowhere.
using Position = std::uint32_t;

/// From `first` up to, and not including, `last`.
struct TokenRange {
    Position first = 0;
    Position last = 0;
};

struct Node;

struct Variable {
    Position name = Token::nowhere;
    Qualified declared;
    /// Its index in Function::variables, if it lives in a function.
    std::uint32_t slot = 0;
    /// At program scope, or `static` or `extern`.
    bool is_lasting = false;
    /// It lasts, and can be written or can lead to a variable that can.
    bool is_state = false;
    /// All or a part of it is assigned after its declaration.
    bool is_assigned = false;
    bool is_address_taken = false;
    /// Of a lasting variable that has one definition.
    const Node* initialiser = nullptr;

    const Type& type() const { return *declared.type; }
};

struct Assignment {
    const Variable* variable = nullptr;
    const Node* node = nullptr;
    /// How many branches and loops it lies in.
    std::uint32_t nesting = 0;
};

struct Loop {
    /// Its part of Function::assignments: the test and the step of a `for`, then the body.
    std::size_t first_assignment = 0;
    std::size_t first_in_body = 0;
    std::size_t last_assignment = 0;
    /// That of an assignment that is in the loop and in no branch of it.
    std::uint32_t nesting = 0;
    bool tests_first = true;
    bool has_continue = false;
    bool has_break = false;
    /// A `return` or a `goto`.
    bool has_exit = false;
    bool has_label = false;
};

/// An expression or a statement. Beside each kind are its children.
struct Node {
    enum class Kind : std::uint8_t {
        /// An integer, given by `constant`.
        Constant,
        /// Any other literal, a name that the driver defines, or an empty statement.
        Opaque,
        Variable,
        /// The size of `operand_type`, which only the compiler knows.
        SizeOf,
        /// The arguments. `token` is the name of a function.
        Call,
        /// The block that is called, and the arguments.
        BlockCall,
        /// A block literal: its body.
        Closure,
        /// An array or a pointer, and the index. `*p` is `p[0]`.
        Index,
        /// A record, whose member `token` names. `p->m` is `p[0].m`.
        Member,
        /// A vector, and the index if it selects a single component.
        Component,
        Address,
        /// The two operands. `-x` is `0 - x`, `!x` is `x == 0`.
        Binary,
        Complement,
        /// The target and the value. `op` is that of a compound assignment, and `++x` is `x += 1`.
        Assign,
        /// The same, but it yields the old value.
        AssignAfter,
        /// The test and the two values.
        Conditional,
        Cast,
        /// The items of an initialiser or a vector literal, in the order of the type's parts.
        List,
        /// The same in an order that designators give.
        DesignatedList,
        /// Statements. In an expression it has the value of the last.
        Block,
        /// Declares `variable`: its initialiser, if any.
        Declare,
        /// The test, and the two statements.
        If,
        /// The test, the body and the step.
        Loop,
        /// The value, and then the statements of the body.
        Switch,
        /// Directly in a Switch: its value, or none for `default` and for a range.
        Case,
        /// Any other place that can be jumped to.
        Label,
        Goto,
        Break,
        Continue,
        /// The value, if any.
        Return
    };

    Kind kind = Kind::Opaque;
    Operator op = Operator::None;
    Position token = 0;
    const Type* type = nullptr;
    /// The value of an integer constant expression, where it is plain to see.
    std::optional<std::int64_t> constant{};
    std::vector<Node*> children{};
    Variable* variable = nullptr;
    const Type* operand_type = nullptr;
    const Loop* loop = nullptr;

    bool is(Kind other) const { return kind == other; }
    const Node& operator[](std::size_t child) const { return *children[child]; }
};

/// The variable that an expression is, or is a part of. Null if it goes through a pointer.
Variable* root_variable(const Node& expression);

/// The brackets of a call or a declaration.
struct Brackets {
    Position open = Token::nowhere;
    Position close = Token::nowhere;
    bool is_empty = true;
};

/// A use of a function's name, or of a name that only the driver declares.
struct Mention {
    Position name = 0;
    /// Nowhere, unless it is called or declared here.
    Brackets list{};
    /// A prototype inside a function.
    bool declares = false;
};

/// A definition or a prototype. Where the device decides an #if or a macro inside one, the tree has
/// a Function for each outcome.
struct Function {
    TokenRange whole;
    Position name = 0;
    Brackets list;
    /// The tokens of each parameter.
    std::vector<TokenRange> parameters{};
    /// The opening brace; nowhere for a prototype.
    Position brace = Token::nowhere;
    const Type* result = nullptr;
    bool is_kernel = false;
    /// Its head declares something else too, so it cannot be left out.
    bool shares_declaration = false;

    /// Null for a prototype, and where `unclear` says why not.
    const Node* body = nullptr;
    std::string unclear{};
    /// The parameters come first.
    std::vector<Variable*> variables{};
    std::vector<Assignment> assignments{};
    std::vector<Mention> mentions{};
    /// The first `goto` or label.
    Position first_jump = Token::nowhere;
    bool jumps_back = false;
    bool uses_local_memory = false;
    bool uses_state = false;
    /// Declarations of `local` variables, `restrict` qualifiers and `return` keywords.
    std::vector<TokenRange> local_declarations{};
    std::vector<Position> restricts{};
    std::vector<Position> returns{};

    bool is_defined() const { return brace != Token::nowhere; }
};

/// Counts one level of nesting while it lives. Throws Unclear if there would be too many.
class Level {
public:
    explicit Level(std::uint32_t& count, std::uint32_t deepest = 512);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --count_; }

private:
    std::uint32_t& count_;
};

struct SourceLine {
    std::string file;
    std::uint32_t line = 0;
};

class Tree {
public:
    /// `source` must outlive the tree. The device's addresses have `address_bytes`.
    explicit Tree(const Preprocessed& source, std::uint64_t address_bytes = 8);
    Tree(const Tree&) = delete;
    Tree& operator=(const Tree&) = delete;

    const Preprocessed& source() const { return source_; }
    /// Why nothing can be told about the program, or empty. If so, it has no functions.
    const std::string& unclear() const { return unclear_; }

    /// Kind::End outside the program.
    const Token& operator[](Position position) const;
    /// Where the user wrote the token, or the macro call that made it.
    SourceLine line_of(Position position) const;

    const std::deque<Function>& functions() const { return functions_; }
    /// Indices into functions().
    std::span<const std::size_t> functions_named(std::string_view name) const;
    /// The names that declarations outside functions use.
    const std::vector<Mention>& outer_mentions() const { return outer_mentions_; }
    /// Each function, variable, typedef, enumerator and tag of program scope, and all the tokens
    /// that declare or mean it.
    const std::unordered_map<std::string_view, std::vector<Position>>& program_names() const {
        return program_names_;
    }
    const Type& size_type() const { return *types_.size_type(); }
    bool names_sampler(std::string_view type) const { return sampler_types_.contains(type); }

private:
    friend class Parser;

    const Preprocessed& source_;
    std::string unclear_;
    Types types_;
    std::deque<Node> nodes_;
    std::deque<Variable> variables_;
    std::deque<Loop> loops_;
    std::deque<Function> functions_;
    std::unordered_map<std::string_view, std::vector<std::size_t>> by_name_;
    std::vector<Mention> outer_mentions_;
    std::unordered_map<std::string_view, std::vector<Position>> program_names_;
    std::unordered_set<std::string_view> sampler_types_;
    std::vector<UserLine> lines_;
};

} // namespace clmulti::detail
