#include "generator.hpp"

#include "phrases.hpp"

#include <span>
#include <utility>

namespace clmulti::detail::test {

using namespace phrases;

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
        result.local[d] = 1 + static_cast<std::size_t>(below(dimensions == 1 ? 3 : 2));
        size[d] = result.local[d] *
                  (1 + static_cast<std::size_t>(below(4 - dimensions + (d == 0 ? 1 : 0))));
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
