#include "program/parse/types.hpp"

#include "common/arithmetic.hpp"
#include "common/immortal.hpp"
#include "program/parse/vocabulary.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace clmulti::detail {
namespace {

/// A larger type counts as having no known size, which keeps sums and products of sizes in range.
constexpr std::uint64_t largest_type = std::uint64_t{1} << 31;
constexpr unsigned deepest_merge = 16;

Type sized(Type::Kind kind, std::uint64_t size, bool is_signed = false) {
    return {.kind = kind, .size = size, .alignment = size, .is_signed = is_signed};
}

void add_member(Type& record, const RecordMember& member) {
    record.member_named.emplace(member.name, record.members.size());
    record.members.push_back(member);
}

bool is_arithmetic(const Type& type) {
    return type.is_integer() || type.is(Type::Kind::Floating) || type.is(Type::Kind::Vector) ||
           type.is(Type::Kind::Plain);
}

} // namespace

const RecordMember* Type::member(std::string_view name) const {
    const auto found = member_named.find(name);
    return found == member_named.end() ? nullptr : &members[found->second];
}

Types::Types(std::uint64_t address_bytes) : address_bytes_(address_bytes) {
    for (const auto& [name, scalar] : scalar_types) {
        const Type* type = scalar.scalar == Scalar::Floating
                               ? add(sized(Type::Kind::Floating, scalar.size))
                               : integer(scalar.size, scalar.scalar == Scalar::Signed);
        built_in_[name] = type;
        built_in_[names_.emplace_back("atomic_").append(name)] =
            add(sized(Type::Kind::Plain, scalar.size));
        for (const std::uint64_t count : {2U, 3U, 4U, 8U, 16U}) {
            Type* vector = add(sized(Type::Kind::Vector, std::bit_ceil(count) * scalar.size));
            vector->target.type = type;
            vector->count = count;
            built_in_[names_.emplace_back(name).append(std::to_string(count))] = vector;
        }
    }
    built_in_["size_t"] = built_in_["uintptr_t"] = size_type();
    built_in_["ptrdiff_t"] = built_in_["intptr_t"] = difference_type();
    built_in_["bool"] = built_in_["_Bool"] = add({.kind = Type::Kind::Bool});
    built_in_["void"] = add({.kind = Type::Kind::Void});
    built_in_["sampler_t"] = add({.kind = Type::Kind::Sampler});
}

const Type* Types::unknown() { return &immortal<const Type>(); }

const Type* Types::plain() {
    return &immortal([] { return Type{.kind = Type::Kind::Plain}; });
}

const Type* Types::integer(std::uint64_t bytes, bool is_signed) {
    const auto& types = immortal([] {
        std::array<Type, 8> all;
        for (std::size_t i = 0; i < all.size(); ++i) {
            all[i] = sized(Type::Kind::Integer, std::uint64_t{1} << (i / 2), i % 2 == 1);
        }
        return all;
    });
    return &types[2 * static_cast<std::size_t>(std::countr_zero(bytes)) + (is_signed ? 1 : 0)];
}

const Type* Types::pointer_to(Qualified target) {
    return add({.kind = Type::Kind::Pointer, .target = target});
}

const Type* Types::array_of(Qualified element, std::uint64_t count) {
    const bool fits = count <= largest_type && count * element.type->size <= largest_type;
    return add({.kind = Type::Kind::Array,
                .size = fits ? count * element.type->size : 0,
                .alignment = element.type->alignment,
                .target = element,
                .count = count});
}

const Type* Types::either(const Type* a, const Type* b, unsigned depth) {
    if (a == b) {
        return a;
    }
    if (is_arithmetic(*a) && is_arithmetic(*b)) {
        return add({.kind = Type::Kind::Plain});
    }
    // A record that points to itself finds this entry.
    const auto [entry, is_new] = merged_.try_emplace({a, b}, unknown());
    if (!is_new || a->kind != b->kind || depth == deepest_merge) {
        return entry->second;
    }
    if (a->is(Type::Kind::Record)) {
        Type* record = add(*a);
        merge_into(*record, *b, depth);
        entry->second = record;
    } else if (a->target.type != nullptr) {
        const Qualified target{either(a->target.type, b->target.type, depth + 1),
                               std::max(a->target.space, b->target.space)};
        entry->second = a->is(Type::Kind::Array)
                            ? array_of(target, a->count == b->count ? a->count : 0)
                            : add({.kind = a->kind, .target = target});
    }
    return entry->second;
}

void Types::merge_into(Type& record, const Type& other, unsigned depth) {
    record.size = record.alignment = 0;
    record.members_overlap = true;
    for (const RecordMember& member : other.members) {
        if (const auto own = record.member_named.find(member.name);
            own != record.member_named.end()) {
            const Type*& type = record.members[own->second].type;
            type = either(type, member.type, depth + 1);
        } else {
            add_member(record, member);
        }
    }
}

void Types::define(Type& record, const std::vector<RecordMember>& members, bool is_union,
                   bool natural) {
    std::uint64_t end = 0;
    std::uint64_t alignment = 1;
    record.members_overlap = is_union;
    for (const RecordMember& member : members) {
        const Type& type = *member.type;
        natural = natural && type.size != 0 && type.alignment != 0 && end <= largest_type;
        const std::uint64_t offset = is_union || !natural ? 0 : round_up(end, type.alignment);
        end = std::max(end, offset + type.size);
        alignment = std::max(alignment, type.alignment);
        if (!member.name.empty()) {
            add_member(record, {member.name, member.type, offset});
            continue;
        }
        record.members_overlap = true;
        for (const RecordMember& inner : type.members) {
            add_member(record, {inner.name, inner.type, offset + inner.offset});
        }
    }
    if (natural && end <= largest_type) {
        record.size = round_up(end, alignment);
        record.alignment = alignment;
    }
}

const Type* Types::promoted(const Type* type) {
    if (!type->is_integer()) {
        return type;
    }
    return type->size < 4 ? int_type() : integer(type->size, type->is_signed);
}

const Type* Types::common(const Type* a, const Type* b) {
    if (a->is_integer() && b->is_integer()) {
        a = promoted(a);
        b = promoted(b);
        return a->size > b->size || (a->size == b->size && !a->is_signed) ? a : b;
    }
    if (a->is(Type::Kind::Vector) || b->is(Type::Kind::Vector)) {
        return a->is(Type::Kind::Vector) ? a : b;
    }
    if (!a->is_scalar() || !b->is_scalar() || a->is_address() || b->is_address()) {
        return plain();
    }
    return b->is_integer() || (!a->is_integer() && a->size > b->size) ? a : b;
}

std::int64_t least_of(const Type& integer) {
    return integer.is_signed ? -greatest_of(integer) - 1 : 0;
}

std::int64_t greatest_of(const Type& integer) {
    if (integer.size == 8) {
        return std::numeric_limits<std::int64_t>::max();
    }
    const std::uint64_t bits =
        integer.is(Type::Kind::Bool) ? 1 : 8 * integer.size - (integer.is_signed ? 1 : 0);
    return (std::int64_t{1} << bits) - 1;
}

bool holds(const Type& integer, std::int64_t value) {
    return value >= least_of(integer) && value <= greatest_of(integer);
}

} // namespace clmulti::detail
