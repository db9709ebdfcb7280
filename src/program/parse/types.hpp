// The types of OpenCL C, as far as the source fixes them.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace clmulti::detail {

struct Type;

enum class Space : std::uint8_t { Private, Global, Constant, Local };

struct Qualified {
    const Type* type = nullptr;
    Space space = Space::Private;
    bool is_const = false;
};

struct RecordMember {
    std::string_view name;
    const Type* type = nullptr;
    /// Meaningless unless the record's size is known.
    std::uint64_t offset = 0;
};

struct Type {
    enum class Kind : std::uint8_t {
        /// Could be anything, even an array.
        Unknown,
        /// A scalar, a vector or a handle of which no more is known.
        Plain,
        Void,
        Bool,
        Integer,
        Floating,
        Vector,
        Pointer,
        Array,
        Record,
        Function,
        Sampler
    };

    Kind kind = Kind::Unknown;
    /// In bytes. 0 where only the compiler knows.
    std::uint64_t size = 0;
    std::uint64_t alignment = 0;
    bool is_signed = false;
    /// What is pointed to, held or returned.
    Qualified target{};
    /// The elements of a vector or an array; 0 if unknown.
    std::uint64_t count = 0;
    /// Those of a member without a name are listed as the record's own.
    std::vector<RecordMember> members{};
    std::unordered_map<std::string_view, std::size_t> member_named{};
    /// Storing one member may change another.
    bool members_overlap = false;

    bool is(Kind other) const { return kind == other; }
    bool is_integer() const { return is(Kind::Integer) || is(Kind::Bool); }
    /// As a value, an array is a pointer to its first element.
    bool is_address() const { return is(Kind::Pointer) || is(Kind::Array); }
    bool is_scalar() const { return is_integer() || is(Kind::Floating) || is_address(); }
    const RecordMember* member(std::string_view name) const;
};

/// Owns the types of one program.
class Types {
public:
    /// `size_t` has `address_bytes`.
    explicit Types(std::uint64_t address_bytes);

    static const Type* unknown();
    static const Type* plain();
    static const Type* integer(std::uint64_t bytes, bool is_signed);
    static const Type* int_type() { return integer(4, true); }
    const Type* size_type() const { return integer(address_bytes_, false); }
    const Type* difference_type() const { return integer(address_bytes_, true); }

    /// The types that need no declaration, such as `uint4` and `size_t`.
    const std::unordered_map<std::string_view, const Type*>& built_in() const { return built_in_; }

    Type* add(Type type) { return &types_.emplace_back(std::move(type)); }
    const Type* pointer_to(Qualified target);
    const Type* array_of(Qualified element, std::uint64_t count);
    /// What holds of both, for a name that the device's #if defines in either way.
    const Type* either(const Type* a, const Type* b, unsigned depth = 0);

    /// Gives a record its members. With `natural` they lie where their alignments put them.
    static void define(Type& record, const std::vector<RecordMember>& members, bool is_union,
                       bool natural);
    void merge_into(Type& record, const Type& other, unsigned depth = 0);

    /// The integer promotions, and the usual arithmetic conversions.
    static const Type* promoted(const Type* type);
    static const Type* common(const Type* a, const Type* b);

private:
    std::uint64_t address_bytes_;
    std::deque<Type> types_;
    std::deque<std::string> names_;
    std::unordered_map<std::string_view, const Type*> built_in_;
    std::map<std::pair<const Type*, const Type*>, const Type*> merged_;
};

/// Whether an integer type holds the value.
bool holds(const Type& integer, std::int64_t value);
/// The limits of an integer type, cut to what an int64_t holds.
std::int64_t least_of(const Type& integer);
std::int64_t greatest_of(const Type& integer);

} // namespace clmulti::detail
