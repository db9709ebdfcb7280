#include "common/footprint.hpp"

#include "program/analyse/analysis.hpp"

namespace clmulti::detail {

struct Formulas {
    Regions regions;
    AccessSite site;
};

Footprint::Footprint(std::span<const Parameter> parameters) {
    auto formulas = std::make_shared<Formulas>();
    for (std::size_t p = 0; p < parameters.size(); ++p) {
        if (is_buffer(parameters[p]) && (parameters[p].reads || parameters[p].writes)) {
            formulas->regions.push_back(
                {.parameter = static_cast<std::uint16_t>(p), .writes = parameters[p].writes});
        }
    }
    formulas_ = std::move(formulas);
}

void Footprint::evaluate(const Range&, std::span<const Word>, Regions& regions) const {
    regions = formulas_ ? formulas_->regions : Regions{};
}

std::span<const std::uint16_t> Footprint::words_used() const { return {}; }

std::optional<std::int64_t> Footprint::certain_write_outside(std::size_t, std::int64_t,
                                                             std::int64_t, const Range&,
                                                             std::span<const Word>) const {
    return std::nullopt;
}

std::optional<OwnElement> Footprint::own_element(std::size_t, bool, const Range&,
                                                 std::span<const Word>) const {
    return std::nullopt;
}

const AccessSite& Footprint::site(const Region&) const { return formulas_->site; }

} // namespace clmulti::detail
