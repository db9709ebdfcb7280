#include "program/build/description.hpp"

#include "program/footprint/formulas.hpp"

#include <nlohmann/json.hpp>

namespace clmulti {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ElementType, scalar, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parameter, name, type_name, kind, component, size, alignment,
                                   writes, reads)

namespace detail {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AccessSite, file, line, index_from_memory)

namespace {

/// Formulas are most of a description, so they are kept as their bytes.
template <class T> nlohmann::json as_bytes(const std::vector<T>& items) {
    static_assert(std::has_unique_object_representations_v<T>,
                  "padding that is not a member would put stray bytes in the cache");
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(items.data());
    return nlohmann::json::binary({bytes, bytes + items.size() * sizeof(T)});
}

template <class T> std::vector<T> from_bytes(const nlohmann::json& json) {
    const std::vector<std::uint8_t>& bytes = json.get_binary();
    std::vector<T> items(bytes.size() / sizeof(T));
    std::copy_n(bytes.data(), items.size() * sizeof(T),
                reinterpret_cast<std::uint8_t*>(items.data()));
    return items;
}

} // namespace

void to_json(nlohmann::json& json, const Footprint& footprint) {
    const Formulas& formulas = footprint.formulas();
    json = {as_bytes(formulas.constants),
            as_bytes(formulas.instructions),
            formulas.region_instructions,
            as_bytes(formulas.accesses),
            formulas.effort,
            formulas.words_used,
            formulas.sites};
}

void from_json(const nlohmann::json& json, Footprint& footprint) {
    footprint = Footprint(Formulas{
        from_bytes<std::int64_t>(json.at(0)), from_bytes<Instruction>(json.at(1)), json.at(2),
        from_bytes<AccessFormula>(json.at(3)), json.at(4), json.at(5), json.at(6)});
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Signature, name, parameters, sees_groups, sees_extent,
                                   has_program_state, prints, has_barriers, barriers_are_uniform,
                                   has_local_variables, footprint, why_unclear)

std::string description_of(const std::vector<Signature>& signatures) {
    nlohmann::json json = signatures;
    for (std::size_t s = 0; s < signatures.size(); ++s) {
        if (const std::optional<Range::Sizes>& sizes = signatures[s].required_local) {
            json[s]["required_local"] = *sizes;
        }
    }
    std::string description;
    nlohmann::json::to_cbor(json, description);
    return description;
}

std::vector<Signature> signatures_in(const std::string& description) {
    std::vector<Signature> signatures;
    for (const nlohmann::json& json : nlohmann::json::from_cbor(description)) {
        Signature& signature = signatures.emplace_back(json.get<Signature>());
        if (json.contains("required_local")) {
            signature.required_local = json["required_local"].get<Range::Sizes>();
        }
    }
    return signatures;
}

} // namespace detail
} // namespace clmulti
