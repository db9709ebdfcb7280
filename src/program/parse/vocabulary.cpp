#include "program/parse/vocabulary.hpp"

#include <fmt/format.h>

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

bool is_qualifier(const Token& token) {
    return token.among(
        {"const",        "__const",    "__const__",    "volatile",     "__volatile",
         "__volatile__", "restrict",   "__restrict",   "__restrict__", "global",
         "__global",     "local",      "__local",      "constant",     "__constant",
         "private",      "__private",  "generic",      "__generic",    "read_only",
         "__read_only",  "write_only", "__write_only", "read_write",   "__read_write"});
}

bool is_storage_keyword(const Token& token) {
    return token.among({"typedef", "static", "extern", "register", "auto", "inline", "__inline",
                        "__inline__", "kernel", "__kernel", "_Noreturn"});
}

bool is_type_keyword(const Token& token) {
    return is_qualifier(token) || is_storage_keyword(token) || is_attribute(token) ||
           is_typeof(token) || token.among({"signed", "unsigned", "struct", "union", "enum"});
}

bool is_statement_keyword(const Token& token) {
    return token.among({"if", "else", "for", "while", "do", "switch", "case", "default", "break",
                        "continue", "goto", "return", "sizeof", "vec_step", "_Alignof",
                        "__alignof__", "__alignof", "__extension__"});
}

bool is_attribute(const Token& token) {
    return token.among({"__attribute__", "__attribute", "_Alignas"});
}

bool is_typeof(const Token& token) { return token.among({"typeof", "__typeof", "__typeof__"}); }

bool is_assignment(const Token& token) {
    return token.among({"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="});
}

std::optional<WorkItemQuery> work_item_query(const Token& token) {
    using enum WorkItemQuery;
    static constexpr std::array<std::pair<std::string_view, WorkItemQuery>, 11> queries{
        {{"get_global_id", GlobalId},
         {"get_local_id", LocalId},
         {"get_global_linear_id", GlobalLinearId},
         {"get_local_linear_id", LocalLinearId},
         {"get_group_id", GroupId},
         {"get_global_size", GlobalSize},
         {"get_local_size", LocalSize},
         {"get_enqueued_local_size", LocalSize},
         {"get_num_groups", Groups},
         {"get_global_offset", GlobalOffset},
         {"get_work_dim", Dimensions}}};
    const auto* found =
        std::ranges::find_if(queries, [&](const auto& query) { return token == query.first; });
    return found == queries.end() ? std::nullopt : std::optional(found->second);
}

bool depends_on_launch(const Token& token) {
    return reveals_extent(token) || token.among({"get_global_id", "get_work_dim"});
}

bool is_barrier(const Token& token) { return token.among({"barrier", "work_group_barrier"}); }

bool is_group_function(const Token& token) {
    return token == "wait_group_events" || token.text.find("sub_group") != std::string_view::npos ||
           (token.starts_with_any({"work_group_", "async_work_group_"}) && !is_barrier(token));
}

bool reveals_groups(const Token& token) {
    return token.among({"get_group_id", "get_num_groups", "get_local_id", "get_local_size",
                        "get_local_linear_id", "get_enqueued_local_size"}) ||
           is_barrier(token) || is_group_function(token);
}

bool reveals_extent(const Token& token) {
    return token.among({"get_global_size", "get_global_offset", "get_global_linear_id",
                        "get_group_id", "get_num_groups"});
}

bool is_simple_built_in(const Token& token) {
    return token.starts_with_any({"as_", "convert_", "vload", "vstore", "get_"}) ||
           token.among({"min", "max", "clamp", "abs", "fmin", "fmax", "fabs", "fma", "mad", "mul24",
                        "mad24", "select", "floor", "ceil", "trunc", "rotate", "popcount", "clz"});
}

bool is_standard_function(const Token& token) {
    constexpr std::string_view names =
        " abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 atan2pi "
        "atanh atanpi bit_reverse bitselect cbrt ceil clamp clz copysign cos cosh cospi cross "
        "ctz degrees distance dot erf erfc exp exp10 exp2 expm1 fabs fast_distance fast_length "
        "fast_normalize fdim floor fma fmax fmin fmod hadd hypot ilogb isequal isfinite "
        "isgreater isgreaterequal isinf isless islessequal islessgreater isnan isnormal "
        "isnotequal isordered isunordered ldexp length lgamma log log10 log1p log2 logb mad "
        "mad24 mad_hi mad_sat max maxmag min minmag mix mul24 mul_hi nan nextafter normalize "
        "popcount pow pown powr prefetch radians read_pipe remainder rhadd rint rootn rotate "
        "round rsqrt select shuffle shuffle2 sign signbit sin sinh sinpi smoothstep sqrt step "
        "sub_sat tan tanh tanpi tgamma trunc upsample write_pipe ";
    if (token.starts_with_any({"as_", "convert_"})) {
        const std::string_view type = token.text.substr(token.text.find('_') + 1);
        return numeric_type(type.substr(0, type.find('_'))).has_value();
    }
    if (token.starts_with_any({"native_", "half_"})) {
        const Token exact{.text = token.text.substr(token.text.find('_') + 1)};
        return exact.among({"divide", "recip"}) || is_standard_function(exact);
    }
    return names.find(fmt::format(" {} ", token.text)) != std::string_view::npos ||
           token.starts_with_any({"vload", "vstore", "read_image", "write_image", "get_image_"}) ||
           work_item_query(token) || is_group_function(token) ||
           pointer_use(token) != PointerUse::Unknown;
}

bool may_be_built_in_function(const Token& token) {
    return is_standard_function(token) ||
           token.starts_with_any(
               {"as_", "convert_", "intel_", "amd_", "arm_", "qcom_", "to_", "bitfield_"});
}

bool has_no_effect(const Token& token) {
    return token.among({"__builtin_assume", "__builtin_constant_p"});
}

bool has_unknown_effect(const Token& token) {
    if (token.starts_with_any({"__builtin_", "__nv", "__ockl_", "__spirv_", "__asm", "__pocl"})) {
        return !has_no_effect(token) &&
               !token.starts_with_any({"__builtin_expect", "__builtin_clz", "__builtin_ctz",
                                       "__builtin_popcount", "__builtin_offsetof",
                                       "__builtin_unreachable", "__builtin_inf", "__builtin_nan",
                                       "__builtin_huge_val", "__builtin_unpredictable"});
    }
    return token.among({"asm", "_Generic", "__COUNTER__", "enqueue_kernel", "__real__", "__imag__",
                        "__real", "__imag", "__auto_type", "__label__"});
}

std::string unknown_effect_of(std::string_view name) {
    return fmt::format("it uses `{}`, whose effect cannot be analysed; standard OpenCL C in its "
                       "place would help",
                       name);
}

PointerUse pointer_use(const Token& function) {
    if (function == "printf" || function.text.starts_with("intel_sub_group_block_read")) {
        return PointerUse::ReadsAny;
    }
    if (function.among({"fract", "frexp", "lgamma_r", "modf", "remquo", "sincos"})) {
        return PointerUse::WritesOne;
    }
    std::string_view name = function.text;
    if (!function.starts_with_any({"atom_", "atomic_"})) {
        return PointerUse::Unknown;
    }
    name.remove_prefix(name.find('_') + 1);
    name.remove_suffix(name.ends_with("_explicit") ? name.size() - name.rfind('_') : 0);
    name.remove_prefix(name.starts_with("fetch_") ? name.find('_') + 1 : 0);
    const bool updates = Token{.text = name}.among(
        {"add", "sub", "xchg", "inc", "dec", "cmpxchg", "min", "max", "and", "or", "xor", "init",
         "store", "exchange", "compare_exchange_strong", "compare_exchange_weak"});
    const PointerUse other = name == "load" ? PointerUse::ReadsOne : PointerUse::Unknown;
    return updates ? PointerUse::UpdatesOne : other;
}

bool is_numbered_by_driver(const Token& token) {
    return token.text.find("__COUNTER__") != std::string_view::npos ||
           token.text.find("__LINE__") != std::string_view::npos;
}

bool may_be_predefined(const Token& token) {
    if (token.among({"__cplusplus", "__CUDACC__", "__CUDA_ARCH__", "__HIPCC__", "_MSC_VER"}) ||
        token.text.ends_with("_H") || token.text.ends_with("_H_") || token.text.ends_with("_H__")) {
        return false;
    }
    return token.starts_with_any({"_", "cl_", "cles_", "CL_", "CLK_", "M_", "FLT_", "DBL_", "HALF_",
                                  "FP_", "POCL_", "HUGE_VAL", "CHAR_M", "SCHAR_M", "UCHAR_M",
                                  "SHRT_M", "USHRT_M"}) ||
           token.among({"NULL", "NAN", "INFINITY", "MAXFLOAT", "CHAR_BIT", "INT_MAX", "INT_MIN",
                        "UINT_MAX", "LONG_MAX", "LONG_MIN", "ULONG_MAX", "true", "false"});
}

} // namespace clmulti::detail
