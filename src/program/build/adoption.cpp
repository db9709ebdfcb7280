// Programs that were built outside the library: linked, or made from a binary or from IL.
#include "program/build/builder.hpp"
#include "program/build/declarations.hpp"
#include "program/build/program_code.hpp"

#include <fmt/format.h>

namespace clmulti::detail {
namespace {

constexpr const char* adopted_reason = "its program was built outside clmulti";

[[noreturn]] void refuse_program(std::string_view expected, std::string_view given) {
    throw Error(fmt::format("wrap_program: expected {}, given {}", expected, given));
}

void check_usable(const cl::Program& program, const Topology& topology) {
    cl_context context = nullptr;
    check(clGetProgramInfo(program(), CL_PROGRAM_CONTEXT, sizeof(cl_context), &context, nullptr),
          "clGetProgramInfo");
    for (const OpenDevice& open : topology) {
        if (open.context() != context) {
            refuse_program("a program of the context of every device of this Runtime",
                           "one of another context");
        }
        if (program.getBuildInfo<CL_PROGRAM_BUILD_STATUS>(open.device) != CL_BUILD_SUCCESS) {
            refuse_program("a program that is built for every device of this Runtime",
                           "one that is not built for " + open.info.name);
        }
    }
}

/// With no word from the caller, a kernel may do anything.
std::vector<Signature> declared_by_driver(const cl::Program& program, const cl::Device& device) {
    constexpr const char* expected = "declarations of the kernels as the second argument";
    std::vector<Signature> signatures;
    try {
        signatures = read_declarations(program, device, {});
    } catch (const Error& error) {
        if (error.status() != CL_KERNEL_ARG_INFO_NOT_AVAILABLE) {
            throw;
        }
        refuse_program(expected, "none, and the driver does not describe their parameters");
    }
    for (const Signature& signature : signatures) {
        for (const Parameter& parameter : signature.parameters) {
            if (parameter.kind == Parameter::Kind::Value && parameter.size == 0) {
                refuse_program(expected, fmt::format("none, and only they can give the size of {}",
                                                     parameter.type_name));
            }
        }
    }
    return signatures;
}

/// The bodies need not be the real ones, so they count only for the two effects that no argument
/// shows.
std::vector<Signature> declared_by_caller(const BuiltProgram& declarations) {
    std::vector<Signature> signatures;
    for (const Signature& declared : declarations.declared()) {
        signatures.push_back({.name = declared.name,
                              .parameters = declared.parameters,
                              .required_local = {},
                              .has_program_state = declared.has_program_state,
                              .prints = declared.prints});
    }
    return signatures;
}

void assume_every_access(Signature& signature) {
    using enum Parameter::Kind;
    for (Parameter& parameter : signature.parameters) {
        parameter.writes |= parameter.kind == Global;
        parameter.reads =
            parameter.kind == Global || parameter.kind == Constant || parameter.kind == Image;
    }
    signature.footprint = Footprint(signature.parameters);
    signature.why_unclear = adopted_reason;
}

} // namespace

std::shared_ptr<BuiltProgram> Builder::adopt(const cl::Program& program,
                                             std::string_view declarations) {
    check_usable(program, topology());
    const cl::Device& device = topology()[device_at(0)].device;
    std::vector<Signature> signatures =
        declarations.empty() ? declared_by_driver(program, device)
                             : declared_by_caller(*build({std::string(declarations), "-w"}));
    for (Signature& signature : signatures) {
        const cl::Kernel kernel = create_kernel(program, signature.name);
        if (const cl_uint count = query<CL_KERNEL_NUM_ARGS>(kernel);
            count != signature.parameters.size()) {
            refuse_program(
                fmt::format("a declaration of '{}' with {} parameters", signature.name, count),
                fmt::format("one with {}", signature.parameters.size()));
        }
        if (const Range::Sizes sizes = required_group_size(kernel, device); sizes[0] != 0) {
            signature.required_local = sizes;
        }
        assume_every_access(signature);
    }
    return std::make_shared<BuiltProgram>(
        std::make_shared<ProgramCode>(*this, leave_to_driver({}, adopted_reason), ""),
        std::vector(targets().size(), program), std::move(signatures), false);
}

} // namespace clmulti::detail
