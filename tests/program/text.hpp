// Analysis without a device.
#pragma once

#include "program/analyse/analysis.hpp"
#include "support.hpp"

namespace clmulti::detail::test {

struct Parsed {
    explicit Parsed(const std::string& text, const std::string& flags = "")
        : source(preprocess({text, flags}, parse_flags(flags), Guessing::ByName)) {}

    Preprocessed source;
    Tree tree{source};
};

/// What a driver declares for `kernel void k(const global float* x, global float* y)`.
inline Signature declared_k() {
    Signature signature;
    signature.name = "k";
    signature.parameters = {{.name = "x", .type_name = "float*", .component = {}},
                            {.name = "y", .type_name = "float*", .component = {}, .writes = true}};
    signature.parameters[0].kind = signature.parameters[1].kind = Parameter::Kind::Global;
    return signature;
}

inline Signature analysed_k(const Tree& tree) {
    Signature signature = declared_k();
    analyse(tree, signature);
    return signature;
}

inline std::string k_with(const std::string& body) {
    return "\nkernel void k(const global float* x, global float* y) {\n" + body + "\n}\n";
}

} // namespace clmulti::detail::test
