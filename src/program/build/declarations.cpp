#include "program/build/declarations.hpp"

#include "program/build/program_code.hpp"
#include "program/build/source_parameters.hpp"
#include "program/parse/vocabulary.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include <sstream>

namespace clmulti::detail {
namespace {

/// PoCL's macros put this before the names of built-in functions, and so before a user's `step`.
constexpr std::string_view renaming_prefix = "_cl_";

std::string as_written(const std::string& name, std::string_view source) {
    const bool renamed =
        name.starts_with(renaming_prefix) && source.find(name) == std::string::npos;
    return name.substr(renamed ? renaming_prefix.size() : 0);
}

template <cl_uint Name> auto argument_info(const cl::Kernel& kernel, cl_uint index) {
    cl_int status = CL_SUCCESS;
    auto value = kernel.getArgInfo<Name>(index, &status);
    check(status, "clGetKernelArgInfo");
    return value;
}

/// Some drivers count padding after the terminator as part of a string.
std::string up_to_terminator(const std::string& text) { return text.substr(0, text.find('\0')); }

std::optional<NumericType> builtin_type_of(const Parameter& parameter) {
    const std::string name = boost::replace_first_copy(value_type_of(parameter), "unsigned ", "u");
    return name == "void" ? NumericType{} : numeric_type(name);
}

Parameter::Kind kind_in(cl_kernel_arg_address_qualifier space) {
    switch (space) {
    case CL_KERNEL_ARG_ADDRESS_GLOBAL:
        return Parameter::Kind::Global;
    case CL_KERNEL_ARG_ADDRESS_CONSTANT:
        return Parameter::Kind::Constant;
    case CL_KERNEL_ARG_ADDRESS_LOCAL:
        return Parameter::Kind::Local;
    default:
        return Parameter::Kind::Value;
    }
}

Parameter read_parameter(const cl::Kernel& kernel, cl_uint index) {
    Parameter parameter;
    parameter.name = up_to_terminator(argument_info<CL_KERNEL_ARG_NAME>(kernel, index));
    parameter.type_name = up_to_terminator(argument_info<CL_KERNEL_ARG_TYPE_NAME>(kernel, index));
    const auto access = argument_info<CL_KERNEL_ARG_ACCESS_QUALIFIER>(kernel, index);
    const auto qualifiers = argument_info<CL_KERNEL_ARG_TYPE_QUALIFIER>(kernel, index);
    parameter.kind = kind_in(argument_info<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(kernel, index));
    const bool is_pipe = (qualifiers & CL_KERNEL_ARG_TYPE_PIPE) != 0;
    const bool has_access = access == CL_KERNEL_ARG_ACCESS_READ_ONLY ||
                            access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY ||
                            access == CL_KERNEL_ARG_ACCESS_READ_WRITE;
    if (parameter.type_name == "sampler_t") {
        parameter.kind = Parameter::Kind::Sampler;
    } else if (is_pipe || (has_access && !parameter.type_name.ends_with('*') &&
                           !numeric_type(parameter.type_name))) {
        parameter.kind = Parameter::Kind::Image;
        parameter.writes = is_pipe || access != CL_KERNEL_ARG_ACCESS_READ_ONLY;
    } else {
        parameter.writes = parameter.kind == Parameter::Kind::Global &&
                           (qualifiers & CL_KERNEL_ARG_TYPE_CONST) == 0;
    }
    return parameter;
}

void add_builtin_size(Parameter& parameter) {
    if (parameter.kind != Parameter::Kind::Image && parameter.kind != Parameter::Kind::Sampler) {
        const NumericType type = builtin_type_of(parameter).value_or(NumericType{});
        parameter.component = type.component;
        parameter.size = type.size;
        parameter.alignment = std::max(type.size, 1U);
    }
}

bool lacks_argument_info(const cl::Kernel& kernel) {
    cl_int status = CL_SUCCESS;
    kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(0, &status);
    return status == CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
}

/// As the driver spells them.
std::vector<std::string> names_of_kernels(const cl::Program& program) {
    std::vector<std::string> all;
    if (query<CL_PROGRAM_NUM_KERNELS>(program) > 0) {
        std::istringstream names(up_to_terminator(query<CL_PROGRAM_KERNEL_NAMES>(program)));
        for (std::string name; std::getline(names, name, ';');) {
            all.push_back(name);
        }
    }
    return all;
}

} // namespace

std::string value_type_of(const Parameter& parameter) {
    std::string name = boost::trim_copy(parameter.type_name);
    if (parameter.kind == Parameter::Kind::Value) {
        return name;
    }
    return name.ends_with('*') ? boost::trim_copy(name.substr(0, name.size() - 1))
                               : fmt::format("__typeof__(*({})0)", name);
}

bool has_named_type(const Parameter& parameter) {
    return parameter.kind != Parameter::Kind::Image && parameter.kind != Parameter::Kind::Sampler &&
           !builtin_type_of(parameter);
}

cl::Kernel create_kernel(const cl::Program& program, const std::string& name) {
    cl_int status = CL_SUCCESS;
    cl::Kernel kernel(clCreateKernel(program(), name.c_str(), &status));
    if (status == CL_INVALID_KERNEL_NAME) {
        const std::string renamed = std::string(renaming_prefix) + name;
        kernel = cl::Kernel(clCreateKernel(program(), renamed.c_str(), &status));
    }
    check(status, fmt::format("creating the kernel {}", name));
    return kernel;
}

Range::Sizes required_group_size(const cl::Kernel& kernel, const cl::Device& device) {
    Range::Sizes sizes{};
    check(clGetKernelWorkGroupInfo(kernel(), device(), CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                   sizeof(sizes), sizes.data(), nullptr),
          "clGetKernelWorkGroupInfo");
    return sizes;
}

std::vector<std::string> kernels_without_parameters(const cl::Program& program,
                                                    std::string_view source) {
    std::vector<std::string> names;
    for (const std::string& name : names_of_kernels(program)) {
        if (query<CL_KERNEL_NUM_ARGS>(create_kernel(program, name)) == 0) {
            names.push_back(as_written(name, source));
        }
    }
    return names;
}

std::vector<Signature> read_declarations(const cl::Program& program, const cl::Device& device,
                                         const ProgramCode* code) {
    const std::string_view source = code != nullptr ? code->source.text : std::string_view();
    std::vector<Signature> signatures;
    for (const std::string& name : names_of_kernels(program)) {
        Signature& signature = signatures.emplace_back();
        signature.name = as_written(name, source);
        const cl::Kernel kernel = create_kernel(program, name);
        const cl_uint count = query<CL_KERNEL_NUM_ARGS>(kernel);
        if (code != nullptr && count > 0 && lacks_argument_info(kernel)) {
            signature.parameters = parameters_in_source(code->tree(), signature.name, count);
        }
        for (auto i = static_cast<cl_uint>(signature.parameters.size()); i < count; ++i) {
            Parameter& parameter = signature.parameters.emplace_back(read_parameter(kernel, i));
            parameter.name = as_written(parameter.name, source);
        }
        std::ranges::for_each(signature.parameters, add_builtin_size);
        if (const Range::Sizes sizes = required_group_size(kernel, device); sizes[0] != 0) {
            signature.required_local = sizes;
        }
    }
    return signatures;
}

} // namespace clmulti::detail
