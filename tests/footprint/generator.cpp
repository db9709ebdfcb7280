#include "generator.hpp"

#include <fmt/format.h>

#include <utility>

namespace clmulti::detail::test {

const char* const touching_macros = R"(
typedef struct { char tag; int value; short few[3]; } Record;
#define READ(place) (void)(place)
#define WRITE(place) (place) = 1
#define LOAD3(i, p) vload3(i, p)
#define STORE2(i, p) vstore2((int2)(1), i, p)
#define BUMP(p) atomic_inc(p)
#define PASSED
#define TAKEN
#define LAST
#define BEGIN
)";

const char* const summing_macros = R"(
typedef struct { char tag; int value; short few[3]; } Record;
#define SUM(p, bytes, writes) { \
    ulong h = ((ulong)(p) - origin) * 0x9e3779b97f4a7c15UL + 2 * (bytes) + (writes); \
    *sum += (h ^ h >> 29) * 0xbf58476d1ce4e5b9UL; }
#define READ(place) SUM(&(place), sizeof(place), 0)
#define WRITE(place) SUM(&(place), sizeof(place), 1)
#define LOAD3(i, p) SUM((p) + 3 * (size_t)(i), 12, 0)
#define STORE2(i, p) SUM((p) + 2 * (size_t)(i), 8, 1)
#define BUMP(p) SUM(p, 4, 1)
#define PASSED , sum, origin
#define TAKEN , global ulong* sum, ulong origin
#define LAST , global ulong* sums
#define ITEM(d) (get_global_id(d) - get_global_offset(d))
#define BEGIN ulong origin = (ulong)a; b = (global short*)(origin + (1 << 20)); \
    global ulong* sum = sums + (ITEM(2) * get_global_size(1) + ITEM(1)) * get_global_size(0) + ITEM(0);
)";

std::uint64_t summand_of(const Visit& visit) {
    const std::uint64_t offset = static_cast<std::uint64_t>(visit.begin) +
                                 static_cast<std::uint64_t>(visit.buffer * second_buffer);
    const std::uint64_t h = offset * 0x9e3779b97f4a7c15 +
                            static_cast<std::uint64_t>(2 * visit.bytes + (visit.writes ? 1 : 0));
    return visit.buffer == index_buffer ? 0 : (h ^ h >> 29) * 0xbf58476d1ce4e5b9;
}

namespace {

constexpr IntType int_type{};
constexpr IntType size_type{8, false};

Expression constant(std::int64_t value, IntType type = int_type, const char* suffix = "") {
    return {fmt::format("({}{})", value, suffix), type, [=](Machine&) { return Cell{value}; }};
}

Expression cast(IntType type, const Expression& operand) {
    return {fmt::format("(({}){})", type.name(), operand.text), type,
            [=, value = operand.value](Machine& m) { return Cell{type.wrap(value(m).number)}; }};
}

Expression binary(const Expression& a, const std::string& op, const Expression& b) {
    const bool shifts = op == "<<" || op == ">>";
    const bool compares = !shifts && op.find_first_of("<>=") != std::string::npos;
    const IntType type = shifts ? a.type.promoted() : common_type(a.type, b.type);
    const auto value = [=, left = a.value, right = b.value](Machine& m) {
        return Cell{m.calculate(op, type.wrap(left(m).number), type.wrap(right(m).number), type)};
    };
    return {op[0] == 'm' ? fmt::format("{}({}, {})", op, a.text, b.text)
                         : fmt::format("({} {} {})", a.text, op, b.text),
            compares ? int_type : type, value};
}

Expression choice(const Expression& test, const Expression& a, const Expression& b,
                  bool of_pointers) {
    const IntType type = of_pointers ? a.type : common_type(a.type, b.type);
    return {fmt::format("({} ? {} : {})", test.text, a.text, b.text), type,
            [=, asked = test.value, yes = a.value, no = b.value](Machine& m) {
                const Cell cell = (asked(m).number != 0 ? yes : no)(m);
                return of_pointers ? cell : Cell{type.wrap(cell.number)};
            }};
}

Cell advanced(Cell pointer, std::int64_t count, std::int64_t bytes) {
    pointer.number = static_cast<std::int64_t>(static_cast<std::uint64_t>(pointer.number) +
                                               static_cast<std::uint64_t>(count) *
                                                   static_cast<std::uint64_t>(bytes));
    return pointer;
}

Expression pointer_to(IntType type, Expression pointer) {
    pointer.text = fmt::format("((global {}*){})", type.name(), pointer.text);
    pointer.type = type;
    return pointer;
}

Expression offset_by(const Expression& pointer, const Expression& count, int sign) {
    return {fmt::format("({} {} {})", pointer.text, sign > 0 ? '+' : '-', count.text), pointer.type,
            [bytes = sign * pointer.type.bytes, p = pointer.value, n = count.value](Machine& m) {
                return advanced(p(m), n(m).number, bytes);
            }};
}

Statement statement_of(const Expression& expression) {
    return {expression.text + ";", [value = expression.value](Machine& m) {
                value(m);
                return Flow::Next;
            }};
}

Statement plain_jump(const char* text, Flow flow) {
    return {text, [=](Machine&) { return flow; }};
}

Statement label(int id) {
    const auto run = [](Machine& m) {
        m.seeking = -1;
        return Flow::Next;
    };
    return {fmt::format("label{}:;", id), run, {id}};
}

template <class Name> Expression use(const Name& name) {
    return {name.text, name.type, [id = name.id](Machine& m) { return m.variable(id); }};
}

template <class Name> Expression assign(const Name& name, const Expression& value) {
    return {fmt::format("{} = {}", name.text, value.text), name.type,
            [name, get = value.value](Machine& m) {
                Cell cell = get(m);
                cell.number = name.is_pointer ? cell.number : name.type.wrap(cell.number);
                return *(m.variables[static_cast<std::size_t>(name.id)] = cell);
            }};
}

/// `name op= operand`.
template <class Name>
Expression compound(const Name& name, const std::string& op, const Expression& operand) {
    Expression whole =
        assign(name, name.is_pointer ? offset_by(use(name), operand, op == "+" ? 1 : -1)
                                     : binary(use(name), op, operand));
    whole.text = fmt::format("{} {}= {}", name.text, op, operand.text);
    return whole;
}

/// `name++` or `name--`.
template <class Name> Expression post_step(const Name& name, const std::string& op) {
    return {fmt::format("({}{}{})", name.text, op, op), name.type,
            [id = name.id, step = compound(name, op, constant(1)).value](Machine& m) {
                const Cell before = m.variable(id);
                step(m);
                return before;
            }};
}

template <class Name> std::string declarator(const Name& name) {
    return fmt::format("{}{}{} {}", name.is_pointer ? "global " : "", name.type.name(),
                       name.is_pointer ? "*" : "", name.text);
}

} // namespace

IntType RandomKernel::any_type() {
    if (below(12) < wildness_) {
        return {1 << below(4), one_in(2)};
    }
    return any_of({int_type, int_type, int_type, IntType{4, false}, size_type, IntType{8, true}});
}

/// Its name may hide one of an outer block.
RandomKernel::Name RandomKernel::declare(IntType type, bool is_pointer) {
    Name name{fmt::format("v{}", variables_), variables_, type, is_pointer};
    ++variables_;
    if (innermost_ > 0 && one_in(5)) {
        const Name& outer = scope_[static_cast<std::size_t>(below(static_cast<int>(innermost_)))];
        const auto inner = std::span(scope_).subspan(innermost_);
        if (outer.is_pointer == is_pointer &&
            std::ranges::count(inner, outer.text, &Name::text) == 0) {
            name.text = outer.text;
        }
    }
    return scope_.emplace_back(name);
}

RandomKernel::Name RandomKernel::pick(bool is_pointer) {
    for (;;) {
        const int count = static_cast<int>(scope_.size());
        const int position = one_in(2) ? below(count) : count - 1 - below(std::min(count, 3));
        const std::string& text = scope_[static_cast<std::size_t>(position)].text;
        const Name& visible = *std::ranges::find(scope_.rbegin(), scope_.rend(), text, &Name::text);
        if (visible.is_pointer == is_pointer) {
            return visible;
        }
    }
}

Expression RandomKernel::literal() {
    if (below(30) >= wildness_) {
        return one_in(8) ? constant(below(9), {4, false}, "u") : constant(below(10) - 2);
    }
    return any_of({constant(127), constant(255), constant(65535), constant(0x7fffffff),
                   constant(-0x7fffffff), constant(0xffffffff, {4, false}, "u"),
                   constant(0x100000000, {8, true}), constant(0x7fffffffffffffff, {8, true}),
                   constant(31), constant(33)});
}

Expression RandomKernel::work_item() {
    const std::string function =
        one_in(2) ? "get_global_id"
                  : any_of({"get_local_id", "get_group_id", "get_global_size", "get_local_size",
                            "get_num_groups", "get_global_offset"});
    const auto d = static_cast<std::size_t>(any_of({0, 0, 0, 0, 1, 1, 2}));
    const auto ask = [d](const std::string& name) {
        return Expression{fmt::format("{}({})", name, d), size_type,
                          [=](Machine& m) { return Cell{m.ask(name, d)}; }};
    };
    if (one_in(6)) {
        const Expression width = one_in(2) ? ask("get_local_size") : constant(1 + below(3));
        return binary(binary(ask("get_group_id"), "*", width), "+", ask("get_local_id"));
    }
    return ask(function);
}

Expression RandomKernel::leaf() {
    const int kind = below(10);
    if (kind < 6) {
        return use(pick(false));
    }
    return kind < 8 ? literal() : cast(one_in(2) ? int_type : any_type(), work_item());
}

Expression RandomKernel::library_call(int depth) {
    const IntType type = any_type();
    const Expression a = cast(type, number(depth));
    const Expression b = cast(type, leaf());
    Expression result = binary(a, one_in(2) ? "min" : "max", b);
    if (one_in(3)) {
        const Expression low = cast(type, constant(below(3)));
        const Expression high = cast(type, binary(low, "max", b));
        result = binary(cast(type, binary(a, "max", low)), "min", high);
        result.text = fmt::format("clamp({}, {}, {})", a.text, low.text, high.text);
    } else if (one_in(4)) {
        const IntType bits{type.bytes, false};
        const Expression negated = binary(constant(0), "-", cast(bits, a));
        result = cast(bits, choice(binary(a, "<", cast(type, constant(0))), negated, a, false));
        result.text = fmt::format("abs({})", a.text);
        return result;
    }
    result.type = type;
    return result;
}

Expression RandomKernel::number(int depth) {
    if (depth-- <= 0) {
        return leaf();
    }
    const int kind = below(12 + 2 * wildness_);
    const Expression a = number(depth - below(2));
    if (kind < 10) {
        const std::string op = any_of({"+", "+", "-", "*", "*"});
        return kind < 2 ? a : binary(a, op, op == "*" && !one_in(4) ? leaf() : number(depth));
    }
    switch (below(10)) {
    case 0:
        return cast({1 << below(4), one_in(2)}, a);
    case 1: {
        const Expression asked = test(depth);
        return choice(asked, a, number(depth), false);
    }
    case 2:
    case 3:
        return library_call(depth);
    case 4:
        return {fmt::format("m[{} & 15]", a.text), int_type, [at = a.value](Machine& m) {
                    const std::int64_t position = at(m).number & (index_count - 1);
                    m.visit({4 * position, index_buffer}, 4, false);
                    return Cell{stored_index(position)};
                }};
    case 5: {
        Expression complement = binary(a, "^", constant(-1));
        complement.text = fmt::format("(~{})", a.text);
        return one_in(2) ? complement : test(depth);
    }
    default: {
        const std::string op = any_of({"/", "%", "%", "&", "&", "|", "^", "<<", ">>"});
        const Expression result = binary(a, op, one_in(2) ? constant(1 + below(7)) : leaf());
        return one_in(5) ? binary(binary(a, "*", constant(2)), "-", result) : result;
    }
    }
}

Expression RandomKernel::test(int depth) {
    if (depth > 0 && one_in(3)) {
        const Expression a = test(depth - 1);
        const Expression b = binary(test(depth - 1), "!=", constant(0));
        const bool is_and = one_in(2);
        Expression both =
            is_and ? choice(a, b, constant(0), false) : choice(a, constant(1), b, false);
        both.text = fmt::format("({} {} {})", a.text, is_and ? "&&" : "||", b.text);
        return both;
    }
    const Expression a = number(below(2) * depth);
    if (one_in(10)) {
        Expression negation = binary(a, "==", constant(0));
        negation.text = fmt::format("(!{})", a.text);
        return negation;
    }
    const std::string op = any_of({"<", "<", "<=", ">", ">=", ">=", "==", "!="});
    return binary(a, op, number(below(2)));
}

Expression RandomKernel::pointer(int depth) {
    if (depth-- <= 0 || one_in(2)) {
        return use(pick(true));
    }
    const Expression p = pointer(depth);
    switch (below(6)) {
    case 0:
        return pointer_to({1 << below(4), true}, p);
    case 1: {
        const Expression asked = test(0);
        return choice(asked, p, pointer_to(p.type, pointer(depth)), true);
    }
    case 2:
        if (below(12) < wildness_) {
            return pointer_to(p.type, {"(size_t)" + p.text, p.type, p.value});
        }
        return offset_by(p, number(1), -1);
    default:
        return offset_by(p, number(1), 1);
    }
}

Expression RandomKernel::call(const Helper& helper) {
    std::vector<std::string> texts;
    std::vector<Expression> passes;
    for (const Name& parameter : helper.parameters) {
        const Expression argument =
            parameter.is_pointer ? pointer_to(parameter.type, pointer(1)) : number(1);
        texts.push_back(argument.text);
        passes.push_back(assign(parameter, argument));
    }
    return {fmt::format("{}({}, m PASSED)", helper.name, fmt::join(texts, ", ")), int_type,
            [passes, run = helper.body.run](Machine& m) {
                for (const Expression& pass : passes) {
                    pass.value(m);
                }
                run(m);
                return m.result;
            }};
}

Expression RandomKernel::update(const Name& name) {
    const std::string sign = one_in(3) ? "-" : "+";
    switch (below(6)) {
    case 0:
        return post_step(name, sign);
    case 1:
        return assign(name, name.is_pointer ? pointer_to(name.type, pointer(2)) : number(2));
    case 2:
        if (!name.is_pointer) {
            const std::string op = any_of({">>", "/", "*", "<<", "&", "%"});
            return compound(name, op, one_in(4) ? leaf() : constant(1 + below(3)));
        }
        return post_step(name, sign);
    case 3:
        return assign(name, name.is_pointer ? offset_by(use(name), leaf(), 1)
                                            : binary(use(name), sign, leaf()));
    default:
        return compound(name, sign, leaf());
    }
}

Expression RandomKernel::index() { return number(any_of({0, 0, 1, 1, 2, 2, 3})); }

Statement RandomKernel::access() {
    struct Shape {
        const char* text;
        std::int64_t stride;
        std::int64_t start;
        std::int64_t bytes;
    };
    const bool writes = one_in(2);
    const bool steps = one_in(10);
    Expression p = steps ? post_step(pick(true), "+") : pointer(2);
    const Expression i = steps ? constant(0) : index();
    const std::int64_t size = p.type.bytes;
    Shape shape{"{0}({1}[{2}]);", size, 0, size};
    if (one_in(4)) {
        shape = any_of<Shape>({{"{0}(*({1} + {2}));", size, 0, size},
                               {"{0}(((global Record*){1})[{2}].value);", 16, 4, 4},
                               {"{0}(((global Record*){1} + {2})->few[2]);", 16, 12, 2},
                               {"{0}(((global short (*)[5]){1})[{2}][3]);", 10, 6, 2},
                               writes ? Shape{"STORE2({2}, (global int*){1});", 8, 0, 8}
                                      : Shape{"LOAD3({2}, (global int*){1});", 12, 0, 12},
                               writes ? Shape{"BUMP((global int*){1} + {2});", 4, 0, 4} : shape});
    }
    return {fmt::format(fmt::runtime(shape.text), writes ? "WRITE" : "READ", p.text, i.text),
            [=, base = p.value, count = i.value](Machine& m) {
                const Cell element = advanced(base(m), count(m).number, shape.stride);
                m.visit(advanced(element, 1, shape.start), shape.bytes, writes);
                return Flow::Next;
            }};
}

Statement RandomKernel::declaration(std::vector<int>& owned) {
    Expression value;
    bool is_pointer = one_in(4);
    if (!helpers_.empty() && one_in(2)) {
        const Helper& helper =
            helpers_[static_cast<std::size_t>(below(static_cast<int>(helpers_.size())))];
        is_pointer = helper.returns_pointer;
        value = call(helper);
    } else {
        value = is_pointer ? pointer(2) : any_of({work_item(), number(1), number(2), test(1)});
    }
    // A variable is in scope in its own initialiser, so the value passes through another.
    const IntType type = is_pointer ? value.type : any_type();
    const Name first{fmt::format("t{}", variables_), variables_, type, is_pointer};
    ++variables_;
    const Name name = declare(type, is_pointer);
    owned.push_back(name.id);
    Statement statement = statement_of(assign(name, value));
    statement.text = fmt::format("{} = {}; {} = {};", declarator(first), value.text,
                                 declarator(name), first.text);
    return statement;
}

Statement RandomKernel::return_statement() {
    if (!returns_pointer_) {
        return plain_jump("return;", Flow::Return);
    }
    const Expression value =
        *returns_pointer_ ? pointer_to(int_type, pointer(2)) : cast(int_type, number(2));
    return {fmt::format("return {};", value.text), [get = value.value](Machine& m) {
                m.result = get(m);
                return Flow::Return;
            }};
}

Statement RandomKernel::jump() {
    if (labels_ > 0 && one_in(2)) {
        const int id = below(labels_);
        return {fmt::format("goto label{};", id), [id](Machine& m) {
                    m.seeking = id;
                    return Flow::Goto;
                }};
    }
    if (loops_ > 0 && one_in(3)) {
        return plain_jump("continue;", Flow::Continue);
    }
    return loops_ + switches_ > 0 && !one_in(3) ? plain_jump("break;", Flow::Break)
                                                : return_statement();
}

Statement RandomKernel::loop(int depth) {
    const std::size_t outer = std::exchange(innermost_, scope_.size());
    const Expression start = one_in(2) ? constant(below(3)) : any_of({leaf(), work_item()});
    const Name counter{fmt::format("c{}", variables_), variables_, any_type(), false};
    ++variables_;
    const Expression limit = one_in(4) ? number(1) : leaf();
    scope_.push_back(counter);
    const bool rises = !one_in(3);
    const std::string sign = rises ? "+" : "-";
    const std::string op =
        one_in(8) ? any_of({"!=", "<", ">"}) : (rises ? any_of({"<", "<="}) : any_of({">", ">="}));
    Expression asked = binary(use(counter), op, limit);
    Expression step = any_of({post_step(counter, sign), post_step(counter, sign),
                              compound(counter, sign, leaf()), update(counter)});
    if (one_in(10)) {
        asked = one_in(2) ? test(1) : std::exchange(step, constant(0));
    }
    if (one_in(4)) {
        const Expression second = update(pick(one_in(2)));
        step = {step.text + ", " + second.text, int_type,
                [a = step.value, b = second.value](Machine& m) {
                    a(m);
                    return b(m);
                }};
    }
    ++loops_;
    const Statement inside = block(depth);
    --loops_;
    Statement first = statement_of(assign(counter, start));
    first.text = fmt::format("{} = {};", declarator(counter), start.text);
    scope_.resize(std::exchange(innermost_, outer));
    return block_of({first, loop_of(asked, step, inside, !one_in(8))}, {counter.id});
}

Statement RandomKernel::statement(int depth, std::vector<int>& owned) {
    if (placed_labels_ < labels_ && one_in(5)) {
        return label(placed_labels_++);
    }
    const int kind = below(depth > 0 ? 20 : 13);
    if (kind < 6) {
        return access();
    }
    if (kind < 9) {
        return declaration(owned);
    }
    if (kind < 11) {
        return statement_of(update(pick(one_in(3))));
    }
    const Expression asked = test(1);
    if (kind < 13) {
        return if_of(asked, jump(), block_of({}, {}));
    }
    if (kind < 16) {
        const Statement yes = block(depth - 1);
        return if_of(asked, yes, one_in(2) ? block(depth - 1) : block_of({}, {}));
    }
    if (kind < 19) {
        return loop(depth - 1);
    }
    const Expression value = leaf();
    std::vector<Statement> cases;
    ++switches_;
    for (int count = 2 + below(2); count > 0; --count) {
        cases.push_back(one_in(2) ? block(depth - 1)
                                  : block(depth - 1, {plain_jump("break;", Flow::Break)}));
    }
    --switches_;
    return switch_of(value, cases);
}

Statement RandomKernel::block(int depth, std::vector<Statement> ending) {
    const std::size_t outer = std::exchange(innermost_, scope_.size());
    std::vector<Statement> statements;
    std::vector<int> owned;
    for (int count = 1 + below(2 + depth); count > 0; --count) {
        statements.push_back(statement(depth, owned));
    }
    std::ranges::move(ending, std::back_inserter(statements));
    scope_.resize(std::exchange(innermost_, outer));
    return block_of(std::move(statements), std::move(owned));
}

Statement RandomKernel::body() {
    labels_ = below(16) < wildness_ ? 1 + below(2) : 0;
    placed_labels_ = 0;
    innermost_ = 0;
    std::vector<Statement> statements;
    std::vector<int> owned;
    for (int count = below(3); count > 0; --count) {
        statements.push_back(declaration(owned));
    }
    statements.push_back(block(returns_pointer_ ? 1 : 1 + below(3)));
    statements.push_back(access());
    while (placed_labels_ < labels_) {
        statements.push_back(label(placed_labels_++));
        statements.push_back(access());
    }
    statements.push_back(return_statement());
    return block_of(std::move(statements), std::move(owned));
}

void RandomKernel::add_helper(const std::string& name) {
    scope_.clear();
    innermost_ = 0;
    Helper helper{name, {declare(int_type, true), declare(any_type(), false)}, one_in(3), {}};
    returns_pointer_ = helper.returns_pointer;
    helper.body = body();
    text_ += fmt::format(
        "{} {}({}, {}, global int* m TAKEN) {}\n", helper.returns_pointer ? "global int*" : "int",
        name, declarator(helper.parameters[0]), declarator(helper.parameters[1]), helper.body.text);
    helpers_.push_back(std::move(helper));
}

RandomKernel::RandomKernel(std::uint32_t seed, const std::string& name)
    : random_(seed), wildness_(any_of({0, 1, 1, 3, 6})) {
    for (int count = any_of({0, 0, 0, 1, 2}); count > 0; --count) {
        add_helper(fmt::format("{}_helper{}", name, count));
    }
    returns_pointer_.reset();
    scope_.clear();
    for (Name parameter :
         {Name{"a", 0, int_type, true}, Name{"b", 0, {2, true}, true}, Name{"n", 0, int_type},
          Name{"u", 0, {4, false}}, Name{"w", 0, {8, true}}, Name{"s", 0, {2, true}}}) {
        parameter.id = variables_++;
        scope_.push_back(parameter);
    }
    parameters_ = scope_;
    body_ = body();
    text_ += fmt::format("kernel void {}(global int* a, global short* b, global int* m, int n, "
                         "uint u, long w, short s LAST) {{ BEGIN {} }}\n",
                         name, body_.text);
}

Trial RandomKernel::trial() {
    const int dimensions = any_of({1, 1, 2, 2, 3});
    Range::Sizes size{1, 1, 1};
    Range::Sizes offset{};
    Trial result{.range = {}, .local = size};
    for (std::size_t d = 0; d < static_cast<std::size_t>(dimensions); ++d) {
        result.local[d] = static_cast<std::size_t>(1 + below(dimensions == 1 ? 3 : 2));
        size[d] = result.local[d] *
                  static_cast<std::size_t>(1 + below(4 - dimensions + (d == 0 ? 1 : 0)));
        offset[d] =
            one_in(3) ? any_of<std::size_t>({1, 2, 5, 7, 126, 254, 0x7ffffffe, 0xfffffffe}) : 0;
    }
    result.range = dimensions == 1 ? Range(size[0]) : Range(size[0], size[1]);
    result.range = dimensions == 3 ? Range(size[0], size[1], size[2]) : result.range;
    result.range = result.range.offset(offset[0], offset[1], offset[2]);
    if (!one_in(5)) {
        result.range = result.range.local(result.local[0], result.local[1], result.local[2]);
    }
    for (const Name& parameter : std::span(parameters_).subspan(2)) {
        const std::int64_t edge = any_of<std::int64_t>(
            {127, 255, 256, 0x7fff, 0x7fffffff, -0x7fffffff, 0x40000000, 0x4000000000000000, -1});
        const int small = parameter.type.is_signed ? below(14) - 3 : below(11);
        result.values.push_back(parameter.type.wrap(one_in(10) ? edge : small));
    }
    return result;
}

Outcome RandomKernel::run(const Trial& trial) const {
    Outcome outcome;
    Machine machine{trial.range, trial.local};
    const Range::Sizes& size = trial.range.global_size();
    for (std::size_t linear = 0; linear < size[0] * size[1] * size[2]; ++linear) {
        machine.item = {linear % size[0], linear / size[0] % size[1], linear / size[0] / size[1]};
        machine.steps = 0;
        machine.seeking = -1;
        machine.variables.assign(static_cast<std::size_t>(variables_), std::nullopt);
        for (std::size_t p = 0; p < parameters_.size(); ++p) {
            machine.variables[static_cast<std::size_t>(parameters_[p].id)] =
                p < 2 ? Cell{0, static_cast<int>(p)} : Cell{trial.values[p - 2]};
        }
        try {
            body_.run(machine);
        } catch (const Stopped&) {
            outcome.is_complete = false;
        }
    }
    outcome.visits = std::move(machine.visits);
    outcome.overflowed = machine.overflowed;
    return outcome;
}

} // namespace clmulti::detail::test
