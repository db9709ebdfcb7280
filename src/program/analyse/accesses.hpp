// Gathers a kernel's accesses to its buffers, and compiles them into formulas.
#pragma once

#include "program/analyse/bounds.hpp"
#include "program/parse/tree.hpp"

namespace clmulti::detail {

/// One load or store in the source.
struct SourceAccess {
    std::uint16_t parameter = 0;
    bool writes = false;
    std::int64_t bytes = 0;
    /// How many of the first bytes are sure to be stored. With 0 nothing is certain.
    std::int64_t stored = 0;
    Position token = 0;
    bool index_from_memory = false;
};

class Accesses {
public:
    explicit Accesses(Algebra& algebra) : algebra_(algebra), registers_(algebra.registers) {}

    /// `address` is in bytes from the parameter, and `facts` hold where the access is made.
    void add(const SourceAccess& touch, const Integer& address, const Facts& facts,
             unsigned depth = 0);
    bool has(std::size_t parameter, bool writes) const;

    /// Without `proves` every access is to the whole buffer, and without `is_sure` none is certain.
    Formulas compile(const Tree& tree, Register effort, bool proves, bool is_sure) const;

private:
    struct Key {
        std::uint16_t parameter = 0;
        bool reads = false;
        Pattern pattern{};
        Claims claims{};

        // NOLINTNEXTLINE(modernize-use-nullptr)
        friend auto operator<=>(const Key&, const Key&) = default;
    };
    struct Group {
        SourceAccess first;
        std::vector<NearBytes> pieces{};
    };

    bool splits(const SourceAccess& touch, const Integer& address, const Facts& facts,
                unsigned depth);
    Pattern pattern_of(const Spread& spread, Register doubt, std::int64_t bytes, Bounds& bounds,
                       const Facts& facts);
    Register certainty_of(const Spread& spread, Bounds& bounds, const Facts& facts);
    void follow_items(const Sum& address, const Spread& spread, Bounds& bounds, Claims& claims);
    Sweep by_groups(unsigned dimension, const Sum& terms, const Spread& spread, Register& doubt);
    std::vector<AccessFormula> listed(std::size_t most, std::vector<SourceAccess>& sites) const;

    Algebra& algebra_;
    Registers& registers_;
    std::map<Key, Group> groups_;
};

} // namespace clmulti::detail
