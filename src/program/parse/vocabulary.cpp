#include "program/parse/vocabulary.hpp"

#include <algorithm>

namespace clmulti::detail {

std::optional<NumericType> numeric_type(std::string_view name) {
    static constexpr std::array<std::pair<std::string_view, std::uint32_t>, 6> widths{
        {{"", 1}, {"2", 2}, {"3", 4}, {"4", 4}, {"8", 8}, {"16", 16}}};
    for (const NamedScalar& scalar : scalar_types) {
        if (!name.starts_with(scalar.name)) {
            continue;
        }
        for (const auto& [suffix, width] : widths) {
            if (name.substr(scalar.name.size()) == suffix) {
                return NumericType{scalar.type, scalar.type.size * width};
            }
        }
    }
    return std::nullopt;
}

bool is_type_word(const Token& token) {
    constexpr std::string_view atomic = "atomic_";
    return numeric_type(token.text.substr(token.text.starts_with(atomic) ? atomic.size() : 0)) ||
           is_typeof(token) ||
           token.among({"void",      "bool",     "signed",    "unsigned",   "size_t",
                        "ptrdiff_t", "intptr_t", "uintptr_t", "struct",     "union",
                        "enum",      "const",    "volatile",  "global",     "__global",
                        "local",     "__local",  "constant",  "__constant", "private",
                        "__private", "generic",  "__generic", "__const",    "__volatile"});
}

bool is_attribute(const Token& token) {
    return token.among({"__attribute__", "__attribute", "_Alignas"});
}

bool is_typeof(const Token& token) { return token.among({"typeof", "__typeof", "__typeof__"}); }

bool is_assignment(const Token& token) {
    return token.among({"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="});
}

bool leads_expression(const Token& token) {
    return token.among({"return", "else", "do", "case", "__extension__"});
}

bool depends_on_launch(const Token& token) {
    return reveals_extent(token) || token.among({"get_global_id", "get_work_dim"});
}

bool reveals_groups(const Token& token) {
    return token.among({"get_group_id", "get_num_groups", "get_local_id", "get_local_size",
                        "get_local_linear_id", "get_enqueued_local_size", "barrier", "local",
                        "__local", "wait_group_events", "reqd_work_group_size"}) ||
           token.text.find("sub_group") != std::string_view::npos ||
           token.starts_with_any({"work_group_", "async_work_group_"});
}

bool reveals_extent(const Token& token) {
    return token.among({"get_global_size", "get_global_offset", "get_global_linear_id",
                        "get_group_id", "get_num_groups"});
}

bool has_unknown_effect(const Token& token) {
    if (token.starts_with_any({"__builtin_", "__nv", "__ockl_", "__spirv_", "__asm", "__pocl"})) {
        return !token.starts_with_any({"__builtin_expect", "__builtin_clz", "__builtin_ctz",
                                       "__builtin_popcount", "__builtin_offsetof",
                                       "__builtin_unreachable", "__builtin_inf", "__builtin_nan"});
    }
    return token.among({"asm", "_Generic", "__COUNTER__", "enqueue_kernel", "__real__", "__imag__",
                        "__real", "__imag"});
}

bool may_be_predefined(const Token& token) {
    if (token.among({"__cplusplus", "__CUDACC__", "__CUDA_ARCH__", "__HIPCC__", "_MSC_VER"}) ||
        token.text.ends_with("_H") || token.text.ends_with("_H_") || token.text.ends_with("_H__")) {
        return false;
    }
    return token.starts_with_any({"_", "cl_", "cles_", "CL_", "CLK_", "M_", "FLT_", "DBL_", "HALF_",
                                  "FP_", "POCL_", "HUGE_VAL"}) ||
           token.among({"NULL", "NAN", "INFINITY", "MAXFLOAT", "CHAR_BIT", "INT_MAX", "INT_MIN",
                        "UINT_MAX", "LONG_MAX", "LONG_MIN", "ULONG_MAX", "true", "false"});
}

} // namespace clmulti::detail
