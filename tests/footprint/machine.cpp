#include "machine.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

namespace clmulti::detail::test {
namespace {

bool is_sought(const Machine& machine, const Statement& statement) {
    return statement.labels.contains(machine.seeking);
}

std::set<int> labels_in(const std::vector<Statement>& statements) {
    std::set<int> labels;
    for (const Statement& statement : statements) {
        labels.insert(statement.labels.begin(), statement.labels.end());
    }
    return labels;
}

Flow run_from(Machine& machine, const std::vector<Statement>& statements, std::size_t first) {
    for (std::size_t next = first; next < statements.size();) {
        if (machine.seeking >= 0) {
            const auto holder = std::ranges::find_if(
                statements, [&](const Statement& each) { return is_sought(machine, each); });
            if (holder == statements.end()) {
                return Flow::Goto;
            }
            next = static_cast<std::size_t>(holder - statements.begin());
        }
        machine.step();
        const Flow flow = statements[next].run(machine);
        if (flow != Flow::Next && flow != Flow::Goto) {
            return flow;
        }
        next += flow == Flow::Next ? 1 : 0;
    }
    return Flow::Next;
}

template <class Number> std::int64_t ordered(const std::string& op, Number a, Number b) {
    if (op == "/" || op == "%") {
        return static_cast<std::int64_t>(op == "/" ? a / b : a % b);
    }
    if (op == "min" || op == "max") {
        return static_cast<std::int64_t>(op == "min" ? std::min(a, b) : std::max(a, b));
    }
    if (op == ">>") {
        return static_cast<std::int64_t>(a >> b);
    }
    const bool holds = (a < b && (op[0] == '<' || op == "!=")) ||
                       (a > b && (op[0] == '>' || op == "!=")) ||
                       (a == b && op.size() == 2 && op != "!=");
    return holds ? 1 : 0;
}

} // namespace

std::string IntType::name() const {
    static const std::map<int, std::string> names{
        {1, "char"}, {2, "short"}, {4, "int"}, {8, "long"}};
    return (is_signed ? "" : "u") + names.at(bytes);
}

std::int64_t IntType::wrap(std::int64_t value) const {
    switch (bytes) {
    case 1:
        return is_signed ? std::int64_t{static_cast<std::int8_t>(value)} : value & 0xff;
    case 2:
        return is_signed ? std::int64_t{static_cast<std::int16_t>(value)} : value & 0xffff;
    case 4:
        return is_signed ? std::int64_t{static_cast<std::int32_t>(value)} : value & 0xffffffff;
    default:
        return value;
    }
}

IntType common_type(IntType a, IntType b) {
    a = a.promoted();
    b = b.promoted();
    if (a.bytes != b.bytes) {
        return a.bytes > b.bytes ? a : b;
    }
    return {a.bytes, a.is_signed && b.is_signed};
}

Cell& Machine::variable(int id) {
    std::optional<Cell>& cell = variables[static_cast<std::size_t>(id)];
    if (!cell) {
        throw Stopped();
    }
    return *cell;
}

void Machine::step() {
    if (++steps > 600) {
        throw Stopped();
    }
}

void Machine::visit(Cell address, std::int64_t bytes, bool writes) {
    visits.push_back({address.buffer, address.number, bytes, writes, item});
}

std::int64_t Machine::ask(const std::string& function, std::size_t d) const {
    const std::size_t size = range.global_size()[d];
    const std::size_t offset = range.global_offset()[d];
    const std::array<std::pair<std::string_view, std::size_t>, 7> answers{
        {{"get_global_id", offset + item[d]},
         {"get_local_id", item[d] % local[d]},
         {"get_group_id", item[d] / local[d]},
         {"get_global_size", size},
         {"get_local_size", local[d]},
         {"get_num_groups", size / local[d]},
         {"get_global_offset", offset}}};
    return static_cast<std::int64_t>(
        std::ranges::find_if(answers, [&](auto& each) { return each.first == function; })->second);
}

std::int64_t Machine::calculate(const std::string& op, std::int64_t a, std::int64_t b,
                                IntType type) {
    const auto x = static_cast<std::uint64_t>(a);
    const auto y = static_cast<std::uint64_t>(b);
    const auto wrapped = [&](std::uint64_t bits, long double exact) {
        const std::int64_t kept = type.wrap(static_cast<std::int64_t>(bits));
        overflowed |= type.is_signed && static_cast<long double>(kept) != exact;
        return kept;
    };
    const auto wide = static_cast<long double>(a);
    const std::int64_t count = b & (8 * type.bytes - 1);
    switch (op.size() == 1 ? op[0] : ' ') {
    case '+':
        return wrapped(x + y, wide + b);
    case '-':
        return wrapped(x - y, wide - b);
    case '*':
        return wrapped(x * y, wide * b);
    case '&':
        return a & b;
    case '|':
        return a | b;
    case '^':
        return a ^ b;
    default:
        break;
    }
    if (op == "<<") {
        return type.wrap(static_cast<std::int64_t>(x << count));
    }
    const bool is_least = a != 0 && a == type.wrap(static_cast<std::int64_t>(0 - x));
    if ((op == "/" || op == "%") && (b == 0 || (type.is_signed && b == -1 && is_least))) {
        throw Stopped();
    }
    b = op == ">>" ? count : b;
    return type.is_signed ? ordered(op, a, b) : ordered(op, x, static_cast<std::uint64_t>(b));
}

Statement block_of(std::vector<Statement> statements, std::vector<int> variables) {
    std::string text = "{\n";
    for (Statement& statement : statements) {
        text += std::exchange(statement.text, {}) + '\n';
    }
    std::set<int> labels = labels_in(statements);
    const auto run = [statements = std::move(statements),
                      variables = std::move(variables)](Machine& machine) {
        const Flow flow = run_from(machine, statements, 0);
        for (const int id : variables) {
            machine.variables[static_cast<std::size_t>(id)].reset();
        }
        return flow;
    };
    return {text + "}", run, std::move(labels)};
}

Statement if_of(const Expression& test, const Statement& yes, const Statement& no) {
    const auto run = [=](Machine& machine) {
        const bool is_yes =
            machine.seeking >= 0 ? is_sought(machine, yes) : test.value(machine).number != 0;
        return (is_yes ? yes : no).run(machine);
    };
    return {fmt::format("if ({}) {} else {}", test.text, yes.text, no.text), run,
            labels_in({yes, no})};
}

Statement loop_of(const Expression& test, const Expression& step, const Statement& body,
                  bool tests_first) {
    const auto run = [=](Machine& machine) {
        for (bool skips_test = !tests_first || machine.seeking >= 0;
             std::exchange(skips_test, false) || test.value(machine).number != 0;
             step.value(machine)) {
            machine.step();
            const Flow flow = body.run(machine);
            if (flow != Flow::Next && flow != Flow::Continue) {
                return flow == Flow::Break ? Flow::Next : flow;
            }
        }
        return Flow::Next;
    };
    return {tests_first ? fmt::format("for (; {}; {}) {}", test.text, step.text, body.text)
                        : fmt::format("do {} while ({}, {});", body.text, step.text, test.text),
            run, body.labels};
}

Statement switch_of(const Expression& value, const std::vector<Statement>& cases) {
    const auto run = [=](Machine& machine) {
        const std::int64_t chosen = machine.seeking >= 0 ? 0 : value.value(machine).number;
        const Flow flow = run_from(
            machine, cases, chosen == 0 || chosen == 1 ? static_cast<std::size_t>(chosen) : 2);
        return flow == Flow::Break ? Flow::Next : flow;
    };
    return {fmt::format("switch ({}) {{\ncase 0: {}\ncase 1: {}\n{} }}", value.text, cases[0].text,
                        cases[1].text, cases.size() > 2 ? "default: " + cases[2].text : ""),
            run, labels_in(cases)};
}

} // namespace clmulti::detail::test
