// Kernels, the functions they call, and the built-in functions.
#include "program/analyse/walker.hpp"

#include <charconv>
#include <utility>

namespace clmulti::detail {
namespace {

/// What a built-in function that is not a simple one adds to the effort.
constexpr std::int64_t built_in_effort = 20;

/// How many of the first bytes of its element a built-in function that writes is sure to store.
std::int64_t surely_stored(const Token& function, std::int64_t size) {
    if (function.uncertain || function.text.starts_with("atomic_compare_exchange")) {
        return 0;
    }
    // Only atomics are sure to have no padding, which a vector of three has.
    return pointer_use(function) == PointerUse::UpdatesOne ? size : std::min<std::int64_t>(size, 1);
}

} // namespace

Walker::Walker(const Tree& tree, const Signature& signature, std::size_t budget, bool trusts_sizes)
    : tree_(tree), signature_(signature), trusts_sizes_(trusts_sizes), algebra_(budget),
      integers_(algebra_, state_.facts, signature.required_local) {}

void Walker::walk(const Function& kernel) {
    std::vector<Value> arguments;
    std::uint64_t byte = 0;
    told_sizes_.clear();
    for (const Parameter& parameter : signature_.parameters) {
        const Type& type = kernel.variables[arguments.size()]->type();
        const Type* sized = type.is(Type::Kind::Pointer) ? type.target.type : &type;
        if (trusts_sizes_ && sized->size == 0 && parameter.size != 0 && sized != Types::plain() &&
            (sized->is(Type::Kind::Plain) || sized->is(Type::Kind::Record))) {
            told_sizes_[sized] = parameter.size;
        }
        Value value;
        if (is_buffer(parameter)) {
            value.pointees.push_back({static_cast<std::uint16_t>(arguments.size())});
        } else if (parameter.kind == Parameter::Kind::Value && type.size == parameter.size) {
            std::size_t allowance = 256;
            value = argument(type, byte, allowance);
        }
        arguments.push_back(std::move(value));
        byte += sizeof(Word) * words_for(parameter);
    }
    state_ = {.is_dead = false};
    enter(kernel, arguments);
}

Register Walker::effort() {
    Register total = algebra_.is_tired() ? unknown_register : zero_register;
    for (const auto& [repeats, operations] : operations_) {
        total = registers_.multiply_add(total, registers_.constant(operations), repeats);
    }
    return total;
}

Value Walker::enter(const Function& function, const std::vector<Value>& arguments) {
    Frame frame{.function = &function, .facts_at_entry = state_.facts};
    Frame* const caller = std::exchange(frame_, &frame);
    const State before = std::move(state_);
    const std::size_t jumps = jumps_;
    do {
        algebra_.spend(function.variables.size() / 8);
        frame.must_repeat = false;
        frame.returns = {.shared_facts = before.facts.size()};
        state_ = {.facts = before.facts, .is_dead = false};
        state_.variables.resize(function.variables.size());
        for (std::size_t a = 0; a < arguments.size(); ++a) {
            set(*function.variables[a], arguments[a]);
        }
        run(*function.body);
        state_.result = {};
        jump_to(&frame.returns);
    } while (frame.must_repeat);
    if (function.jumps_back) {
        operations_[unknown_register] = 1;
    }
    state_ = before;
    frame_ = caller;
    jumps_ = jumps;
    return std::move(frame.returns.state.result);
}

/// A tree of calls can be far larger than its source. So once the budget runs low, calls that
/// cannot touch a buffer are passed over, and then each is followed once for each set of buffers.
Value Walker::call_defined(const Function& function, std::vector<Value> arguments) {
    if (!algebra_.is_tiring()) {
        return enter(function, arguments);
    }
    operations_[unknown_register] = 1;
    std::vector<Parameters> passed(arguments.size());
    for (std::size_t a = 0; a < arguments.size(); ++a) {
        gather(arguments[a], passed[a]);
    }
    if (std::ranges::all_of(passed, &Parameters::empty)) {
        return {};
    }
    if (!algebra_.is_tired() || is_muted_) {
        return enter(function, arguments);
    }
    const std::pair key{&function, passed};
    if (!rough_results_.contains(key)) {
        for (std::size_t a = 0; a < arguments.size(); ++a) {
            if (function.variables[a]->type().is(Type::Kind::Pointer)) {
                arguments[a] = anywhere_in(passed[a]);
            } else {
                escape(std::exchange(arguments[a], {}));
            }
        }
        const Value result = enter(function, arguments);
        escape({.parts = result.parts});
        gather({.pointees = result.pointees}, rough_results_[key]);
    }
    return anywhere_in(rough_results_[key]);
}

Value Walker::call(const Node& node) {
    if (node.is(Node::Kind::Closure)) {
        algebra_.spend(state_.variables.size());
        for (const auto& variable : state_.variables) {
            escape(variable != nullptr ? *variable : Value{});
        }
        operations_[unknown_register] = 1;
        return {};
    }
    const Token& name = tree_[node.token];
    if (node.is(Node::Kind::Call) && has_no_effect(name)) {
        return {};
    }
    std::vector<Value> arguments;
    arguments.reserve(node.children.size());
    for (const Node* child : node.children) {
        arguments.push_back(evaluate(*child));
    }
    if (state_.is_dead) {
        return {};
    }
    token_ = node.token;
    std::vector<const Function*> candidates;
    for (const std::size_t index : tree_.functions_named(name.text)) {
        const Function& function = tree_.functions()[index];
        algebra_.spend(1);
        if (function.body != nullptr && function.parameters.size() == arguments.size()) {
            candidates.push_back(&function);
        }
    }
    // The compiler picks among overloads, and a built-in function may be one of them.
    const bool may_be_built_in = candidates.empty() || may_be_built_in_function(name);
    const bool is_alone = candidates.size() + (may_be_built_in ? 1 : 0) == 1;
    const Facts facts = state_.facts;
    assume(is_alone ? Facts{} : Facts{other_reasons});
    std::optional<Value> result;
    if (may_be_built_in) {
        result = call_built_in(node, arguments);
    }
    for (const Function* function : candidates) {
        std::vector<Value> converted;
        converted.reserve(arguments.size());
        for (std::size_t a = 0; a < arguments.size(); ++a) {
            converted.push_back(
                convert(arguments[a], *node[a].type, function->variables[a]->type()));
        }
        const Value own =
            convert(call_defined(*function, std::move(converted)), *function->result, *node.type);
        result = result ? either(*result, {other_reasons}, own, {other_reasons}) : own;
    }
    state_.facts = facts;
    return std::move(*result);
}

std::optional<Integer> Walker::integer_built_in(const Node& node,
                                                const std::vector<Value>& arguments) {
    const Token& name = tree_[node.token];
    const auto operand = [&](std::size_t a) { return integer_of(arguments[a], *node[a].type); };
    if (!node.type->is(Type::Kind::Integer) ||
        !std::ranges::all_of(node.children, [](const Node* a) { return a->type->is_integer(); })) {
        return std::nullopt;
    }
    if (const std::optional<WorkItemQuery> query = work_item_query(name)) {
        return integers_.work_item(*query,
                                   arguments.empty() ? std::nullopt : sure_constant(operand(0)));
    }
    if (arguments.empty()) {
        return std::nullopt;
    }
    const Type& type = *node[0].type;
    const auto is = [&](std::string_view function, std::size_t count) {
        return name == function && arguments.size() == count;
    };
    if (name.text.starts_with("convert_") || is("__builtin_expect", 2)) {
        return integers_.convert(operand(0), type, *node.type);
    }
    if (is("min", 2) || is("max", 2)) {
        return integers_.apply(name == "min" ? Operation::Minimum : Operation::Maximum, operand(0),
                               operand(1), type);
    }
    if (is("clamp", 3)) {
        return integers_.apply(Operation::Minimum,
                               integers_.apply(Operation::Maximum, operand(0), operand(1), type),
                               operand(2), type);
    }
    if (is("abs", 1)) {
        const Integer x = integers_.exact(operand(0), type);
        const Test negative =
            integers_.compare(Operator::Less, x, integers_.constant(0, type), type);
        return integers_.choose(integers_.add({}, x, -1), negative.yes, x, negative.no);
    }
    if (is("mul24", 2) || is("mad24", 3)) {
        // A driver may use only 24 bits of each factor.
        const Type narrow{.kind = Type::Kind::Integer, .size = 3, .is_signed = type.is_signed};
        Integer product = integers_.multiply(operand(0), operand(1));
        for (const std::size_t a : {0U, 1U}) {
            const Limits limits = Bounds(algebra_, state_.facts).of(operand(a).sum);
            product.doubt = registers_.add(
                product.doubt, registers_.check(limits, least_of(narrow), greatest_of(narrow)));
        }
        return name == "mul24" ? product : integers_.add(product, operand(2));
    }
    return std::nullopt;
}

/// `vload4(i, p)`, `vstorea_half3_rte(v, i, p)` and the like.
bool Walker::moves_vector(const Node& node, const std::vector<Value>& arguments) {
    const Token& name = tree_[node.token];
    const bool writes = name.text.starts_with("vstore");
    if ((!writes && !name.text.starts_with("vload")) || arguments.size() != (writes ? 3U : 2U) ||
        !node.children.back()->type->is_address()) {
        return false;
    }
    const std::size_t last = arguments.size() - 1;
    std::int64_t count = 1;
    const std::size_t digits = std::min(name.text.find_first_of("123456789"), name.text.size());
    std::from_chars(name.text.data() + digits, name.text.data() + name.text.size(), count);
    const bool is_padded = count == 3 && name.text.find("a_half") != std::string_view::npos;
    const bool is_half = name.text.find("_half") != std::string_view::npos;
    const Type& element = is_half ? *Types::integer(2, false) : *node[last].type->target.type;
    const std::optional<std::int64_t> size = size_of(element);
    const std::int64_t step = is_padded ? 4 : count;

    Value pointer = moved(arguments[last],
                          scaled_index(arguments[last - 1], *node[last - 1].type, element), step);
    pointer.from_memory |= arguments[last - 1].from_memory;
    const bool is_known = size && !name.uncertain && count <= 16;
    touch(pointer, writes, is_known ? std::optional(step * *size) : std::nullopt,
          is_known ? count * *size : 0);
    std::for_each_n(arguments.begin(), last, [&](const Value& other) { escape(other); });
    return true;
}

/// `async_work_group_copy(to, from, count, event)`, with a stride before the event in the strided
/// kind, and `prefetch(from, count)`.
bool Walker::copies_for_group(const Node& node, const std::vector<Value>& arguments) {
    const Token& name = tree_[node.token];
    const bool is_strided = name == "async_work_group_strided_copy" && arguments.size() == 5;
    const bool is_copy = is_strided || (name == "async_work_group_copy" && arguments.size() == 4);
    if (!is_copy && (name != "prefetch" || arguments.size() != 2)) {
        return false;
    }
    const std::size_t pointers = is_copy ? 2 : 1;
    const Type& size_type = tree_.size_type();
    const auto number = [&](std::size_t a) {
        return integer_of(convert(arguments[a], *node[a].type, size_type), size_type);
    };
    const Limits count = Bounds(algebra_, state_.facts).of_value(number(pointers), size_type);
    Integer index =
        integers_.within({zero_register, registers_.subtract(count.high, one_register)});
    index = is_strided ? integers_.multiply(index, number(3)) : index;
    for (std::size_t a = 0; a < pointers; ++a) {
        if (node[a].type->is_address()) {
            const Type& element = *node[a].type->target.type;
            touch(moved(arguments[a], scaled_index({index}, size_type, element)), is_copy && a == 0,
                  size_of(element));
        }
    }
    return true;
}

Value Walker::call_built_in(const Node& node, const std::vector<Value>& arguments) {
    const Token& name = tree_[node.token];
    if (name.among({"to_global", "to_local", "to_private"}) && arguments.size() == 1) {
        // The result may be null.
        return either(convert(arguments[0], *node[0].type, *node.type), {other_reasons}, {}, {});
    }
    Value result{integer_built_in(node, arguments)};
    count(result.integer || is_simple_built_in(name) ? 1 : built_in_effort);
    result.from_memory = std::ranges::any_of(arguments, [](const Value& argument) {
        return argument.from_memory || !argument.pointees.empty();
    });
    if (moves_vector(node, arguments) || copies_for_group(node, arguments)) {
        return result;
    }
    for (std::size_t a = 0; a < arguments.size(); ++a) {
        const Type& type = *node[a].type;
        const PointerUse use = type.is_address() ? pointer_use(name) : PointerUse::Unknown;
        if (use == PointerUse::Unknown) {
            escape(arguments[a]);
            continue;
        }
        const auto size = use == PointerUse::ReadsAny ? std::nullopt : size_of(*type.target.type);
        if (use != PointerUse::WritesOne) {
            touch(arguments[a], false, size);
        }
        if (use == PointerUse::WritesOne || use == PointerUse::UpdatesOne) {
            touch(arguments[a], true, size, surely_stored(name, size.value_or(0)));
        }
    }
    return result;
}

} // namespace clmulti::detail
