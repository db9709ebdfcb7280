# Writes the bytes of INPUT to the header OUTPUT. Run by clmulti_embed_kernels.
cmake_path(GET INPUT STEM LAST_ONLY stem)
string(MAKE_C_IDENTIFIER "${stem}" name)
file(READ "${INPUT}" hex HEX)
string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
file(WRITE "${OUTPUT}" "#pragma once
#include <string_view>
namespace ${NAMESPACE} {
inline constexpr char ${name}_bytes[] = {${bytes} 0};
inline constexpr std::string_view ${name}{${name}_bytes, sizeof(${name}_bytes) - 1};
}
")
