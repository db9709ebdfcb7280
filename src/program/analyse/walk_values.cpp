// Values, the places that hold them, and the accesses that loading and storing make.
#include "program/analyse/walker.hpp"

#include "common/immortal.hpp"

namespace clmulti::detail {
namespace {

/// Of a variable, only so many members or elements are followed.
constexpr std::size_t most_parts = 64;
/// What a load or a store adds to the effort.
constexpr std::int64_t access_effort = 4;

bool is_followed(const Variable& variable) {
    return !variable.is_lasting && !variable.is_address_taken &&
           variable.declared.space != Space::Local;
}

/// A compiler need not store the padding of a record, or the fourth place of a 3-vector.
std::int64_t stored_bytes(const Type& type) {
    const bool is_dense = type.is_scalar() || (type.is(Type::Kind::Vector) && type.count != 3);
    return is_dense ? static_cast<std::int64_t>(type.size) : 1;
}

} // namespace

void Walker::gather(const Value& value, Parameters& into) {
    for (const Pointee& pointee : value.pointees) {
        into.insert(pointee.parameter);
    }
    for (const Value& part : value.parts) {
        gather(part, into);
    }
}

std::size_t Walker::part_count(const Type& type) {
    const std::size_t count = type.is(Type::Kind::Record) ? type.members.size() : type.count;
    return count <= most_parts && !type.members_overlap ? count : 0;
}

const Type& Walker::part_type(const Type& type, std::size_t index) {
    return type.is(Type::Kind::Record) ? *type.members[index].type : *type.target.type;
}

Value Walker::anywhere_in(const Parameters& parameters) {
    Value value;
    for (const std::uint16_t parameter : parameters) {
        value.pointees.push_back({parameter, doubtful(), {other_reasons}});
    }
    return value;
}

std::optional<std::int64_t> Walker::size_of(const Type& type) const {
    constexpr std::int64_t largest = std::int64_t{1} << 31;
    std::int64_t count = 1;
    const Type* element = &type;
    for (; element->size == 0 && element->is(Type::Kind::Array) && count > 0 && count < largest &&
           element->count < largest;
         element = element->target.type) {
        count *= static_cast<std::int64_t>(element->count);
    }
    const auto told = told_sizes_.find(element);
    const auto size =
        told != told_sizes_.end() ? told->second : static_cast<std::int64_t>(element->size);
    return size > 0 && count > 0 && count < largest && count * size <= largest
               ? std::optional(count * size)
               : std::nullopt;
}

Integer Walker::integer_of(const Value& value, const Type& type) {
    return value.integer && value.integer->doubt != unknown_register ? *value.integer
                                                                     : integers_.opaque(type);
}

/// An unknown integer gets an atom, so that a test of it says something about its later uses.
Value Walker::settled(Value value, const Type& type) {
    if (type.is_integer()) {
        value.integer = integer_of(value, type);
    }
    return value;
}

Value Walker::argument(const Type& type, std::uint64_t byte, std::size_t& allowance) {
    Value value;
    if (type.is(Type::Kind::Integer)) {
        value.integer = integers_.argument(byte, type);
    } else if (type.size != 0 && part_count(type) <= allowance) {
        allowance -= part_count(type);
        for (std::size_t p = 0; p < part_count(type); ++p) {
            const Type& part = part_type(type, p);
            const std::uint64_t offset =
                type.is(Type::Kind::Record) ? type.members[p].offset : p * part.size;
            value.parts.push_back(argument(part, byte + offset, allowance));
        }
    }
    return value;
}

Test Walker::test_of(const Value& value, const Type& type) {
    return type.is_integer() && value.integer ? integers_.is_not_zero(*value.integer, type)
                                              : Test{};
}

Value Walker::convert(Value value, const Type& from, const Type& to) {
    if (to.is(Type::Kind::Pointer) && from.is_address()) {
        return value;
    }
    if (&from == &to && !to.is(Type::Kind::Unknown)) {
        return value;
    }
    Value result{.from_memory = value.from_memory};
    if (to.is(Type::Kind::Bool)) {
        result.integer = integers_.truth_of(test_of(value, from));
    } else if (to.is_integer() && from.is_integer()) {
        result.integer = integers_.convert(integer_of(value, from), from, to);
    } else if (!to.is(Type::Kind::Void)) {
        escape(value);
    }
    return result;
}

Value Walker::either(const Value& a, const Facts& when_a, const Value& b, const Facts& when_b) {
    if (a == b) {
        return a;
    }
    algebra_.spend(1);
    Value result{.from_memory = a.from_memory || b.from_memory};
    if (a.integer && b.integer) {
        result.integer = integers_.choose(*a.integer, when_a, *b.integer, when_b);
    }
    const auto& nothing = immortal<const Value>();
    for (std::size_t p = 0; p < std::max(a.parts.size(), b.parts.size()); ++p) {
        result.parts.push_back(either(p < a.parts.size() ? a.parts[p] : nothing, when_a,
                                      p < b.parts.size() ? b.parts[p] : nothing, when_b));
    }
    for (Pointee pointee : a.pointees) {
        const auto other = std::ranges::find(b.pointees, pointee.parameter, &Pointee::parameter);
        if (other == b.pointees.end()) {
            append(pointee.when, when_a);
        } else {
            pointee.offset = integers_.choose(pointee.offset, when_a, other->offset, when_b);
            pointee.when = pointee.when == other->when ? pointee.when : Facts{other_reasons};
        }
        result.pointees.push_back(std::move(pointee));
    }
    for (Pointee pointee : b.pointees) {
        if (std::ranges::count(a.pointees, pointee.parameter, &Pointee::parameter) == 0) {
            append(pointee.when, when_b);
            result.pointees.push_back(std::move(pointee));
        }
    }
    return result;
}

/// Offsets are worked out as 64-bit integers, which wrap as the widest addresses do. So an index of
/// that size need not be exact.
Integer Walker::scaled_index(const Value& index, const Type& type, const Type& element) {
    const std::optional<std::int64_t> size = element.is(Type::Kind::Void) ? 1 : size_of(element);
    if (!type.is_integer()) {
        return doubtful();
    }
    Integer wide = integers_.convert(integer_of(index, type), type, *Types::integer(8, false));
    if (sure_constant(wide) == 0) {
        return wide;
    }
    return size ? integers_.add({}, wide, *size) : doubtful();
}

Value Walker::moved(Value pointer, const Integer& bytes, std::int64_t direction) {
    for (Pointee& pointee : pointer.pointees) {
        pointee.offset = integers_.add(pointee.offset, bytes, direction);
    }
    return pointer;
}

void Walker::escape(const Value& value) {
    Parameters parameters;
    gather(value, parameters);
    for (const std::uint16_t parameter : parameters) {
        for (const bool writes : {false, true}) {
            if (!is_muted_ && !state_.is_dead) {
                accesses_.add({parameter, writes, 1, 0, token_, false}, doubtful(), {});
            }
        }
    }
}

void Walker::touch(const Value& pointer, bool writes, std::optional<std::int64_t> bytes,
                   std::int64_t stored) {
    count(pointer.pointees.empty() ? 1 : access_effort);
    if (is_muted_ || state_.is_dead) {
        return;
    }
    for (const Pointee& pointee : pointer.pointees) {
        Facts facts = state_.facts;
        append(facts, pointee.when);
        accesses_.add(
            {pointee.parameter, writes, bytes.value_or(1), stored, token_, pointer.from_memory},
            bytes ? pointee.offset : doubtful(), facts);
    }
}

Walker::Place Walker::variable_place(const Variable& variable) {
    if (is_followed(variable)) {
        return {.kind = Place::Kind::Variable, .variable = &variable};
    }
    if (variable.initialiser != nullptr && !variable.is_state && variable.type().is_integer()) {
        return {.value = initial_value(*variable.initialiser, variable.type())};
    }
    return {.kind = Place::Kind::Memory};
}

Walker::Place Walker::element_place(Value pointer, const Value& index, const Node& node) {
    if (!pointer.pointees.empty()) {
        pointer = moved(std::move(pointer), scaled_index(index, *node[1].type, *node.type));
    }
    pointer.from_memory |= index.from_memory;
    return {Place::Kind::Memory, std::move(pointer)};
}

/// A member of a record, a component of a vector or an element of an array.
Walker::Place Walker::part_place(const Node& node) {
    const Type& whole = *node[0].type;
    Place place = place_of(node[0]);
    const Value index = node.children.size() > 1 ? evaluate(node[1]) : Value{};
    escape(index);
    const RecordMember* member =
        node.is(Node::Kind::Member) ? whole.member(tree_[node.token].text) : nullptr;
    if (place.kind != Place::Kind::Memory) {
        Place::Step step{part_count(whole), part_count(whole)};
        if (member != nullptr) {
            step.index = static_cast<std::size_t>(member - whole.members.data());
        } else if (index.integer) {
            step.index = static_cast<std::size_t>(sure_constant(*index.integer).value_or(-1));
        }
        place.path.push_back(step);
    } else if (node.is(Node::Kind::Index)) {
        place = element_place(address_of(std::move(place)), index, node);
    } else if (member != nullptr && whole.size != 0 && place.inside == nullptr) {
        place.value =
            moved(place.value, {Algebra::constant(static_cast<std::int64_t>(member->offset))});
    } else if (place.inside == nullptr) {
        place.inside = &whole;
    }
    return place;
}

Walker::Place Walker::place_of(const Node& node) {
    const Level level = descend();
    if (node.is(Node::Kind::Variable)) {
        return variable_place(*node.variable);
    }
    if (node.is(Node::Kind::Index) && node[0].type->is(Type::Kind::Pointer)) {
        Value pointer = evaluate(node[0]);
        const Value index = evaluate(node[1]);
        escape(index);
        return element_place(std::move(pointer), index, node);
    }
    if (node.is(Node::Kind::Index) || node.is(Node::Kind::Member) ||
        node.is(Node::Kind::Component)) {
        return part_place(node);
    }
    return {.value = evaluate(node)};
}

Value Walker::address_of(Place place) {
    if (place.kind != Place::Kind::Memory) {
        escape(place.value);
        return {};
    }
    if (place.inside == nullptr) {
        return std::move(place.value);
    }
    const std::optional<std::int64_t> size = size_of(*place.inside);
    return moved(std::move(place.value),
                 size ? integers_.within({zero_register, registers_.constant(*size)}) : doubtful());
}

Value Walker::load(const Place& place, const Type& type) {
    if (type.is(Type::Kind::Array)) {
        return address_of(place);
    }
    if (place.kind == Place::Kind::Memory) {
        if (type.is(Type::Kind::Unknown)) {
            escape(place.value);
        }
        touch(place.value, false, size_of(place.inside != nullptr ? *place.inside : type));
        return settled({.from_memory = true}, type);
    }
    const Value* value = place.kind == Place::Kind::Variable
                             ? state_.variables[place.variable->slot].get()
                             : &place.value;
    for (const Place::Step& step : place.path) {
        if (value != nullptr && step.index >= value->parts.size()) {
            escape(*value);
            return settled({.from_memory = value->from_memory}, type);
        }
        value = value != nullptr ? &value->parts[step.index] : nullptr;
    }
    return settled(value != nullptr ? *value : Value{}, type);
}

void Walker::set(const Variable& variable, Value value) {
    if (!is_followed(variable)) {
        escape(value);
        return;
    }
    Parameters parameters;
    gather(value, parameters);
    for (const std::uint16_t parameter : parameters) {
        const bool is_new = frame_->held[variable.slot].insert(parameter).second;
        frame_->must_repeat |= is_new && frame_->forgotten.contains(variable.slot);
    }
    state_.variables[variable.slot] =
        std::make_shared<const Value>(settled(std::move(value), variable.type()));
}

void Walker::store(const Place& place, const Type& type, Value value) {
    if (place.kind != Place::Kind::Variable) {
        escape(value);
        if (place.kind == Place::Kind::Temporary || type.is(Type::Kind::Unknown)) {
            escape(place.value);
        } else if (place.inside != nullptr) {
            // A compiler may store a component by loading and storing its whole vector.
            touch(place.value, true, size_of(*place.inside));
        } else {
            touch(place.value, true, size_of(type), stored_bytes(type));
        }
        return;
    }
    const auto& old = state_.variables[place.variable->slot];
    Value whole = old != nullptr && !place.path.empty() ? *old : Value{};
    Value* part = &whole;
    value = settled(std::move(value), type);
    for (const Place::Step& step : place.path) {
        algebra_.spend(step.count);
        if (step.index >= step.count) {
            escape(*part);
            escape(value);
            value = {.from_memory = part->from_memory || value.from_memory};
            break;
        }
        part->parts.resize(step.count, {.from_memory = part->from_memory});
        part = &part->parts[step.index];
    }
    *part = std::move(value);
    set(*place.variable, std::move(whole));
}

} // namespace clmulti::detail
