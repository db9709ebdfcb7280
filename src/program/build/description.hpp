// The form in which the cache keeps a program's signatures.
#pragma once

#include "common/signature.hpp"

namespace clmulti::detail {

std::string description_of(const std::vector<Signature>& signatures);
std::vector<Signature> signatures_in(const std::string& description);

} // namespace clmulti::detail
