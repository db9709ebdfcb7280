// The timeline and the scaling curve, drawn in characters and in SVG. They hold no outside text.
#pragma once

#include "probe/render/document.hpp"

namespace clmulti::probe {

std::string draw_text(const Timeline& timeline);
std::string draw_text(const Curve& curve);

std::string draw_svg(const Timeline& timeline);
std::string draw_svg(const Curve& curve);

} // namespace clmulti::probe
