// Making, building and releasing programs and kernels.
#include "layer/calls/entry.hpp"
#include "layer/state/kernel.hpp"

namespace clmulti::detail::layer {
namespace {

/// The first call of `get` gives the size, and the second the elements.
template <class Element, class Get> std::vector<Element> list_from(const Get& get) {
    std::size_t bytes = 0;
    get(0, nullptr, &bytes);
    std::vector<Element> list(bytes / sizeof(std::array<Element, 1>));
    get(bytes, list.data(), nullptr);
    return list;
}

Program* note_program(cl_program program, cl_context handle) {
    Context* context = program != nullptr ? Registry<Context>::find(handle) : nullptr;
    return context != nullptr ? &Registry<Program>::add(program, *context) : nullptr;
}

cl_program create_from_source(cl_context context, cl_uint count, const char** strings,
                              const std::size_t* lengths, cl_int* status) {
    cl_program handle = driver.clCreateProgramWithSource(context, count, strings, lengths, status);
    if (Program* program = note_program(handle, context)) {
        std::string& text = program->text.emplace();
        for (cl_uint i = 0; i < count; ++i) {
            const bool is_counted = lengths != nullptr && lengths[i] > 0;
            text.append(strings[i], is_counted ? lengths[i] : std::strlen(strings[i]));
        }
        // Lengths often count the final zero. Drivers differ on one in the middle.
        text.erase(text.find_last_not_of('\0') + 1);
        if (text.find('\0') != std::string::npos) {
            program->text.reset();
        }
    }
    return handle;
}

std::size_t device_count(const Context& context) {
    return ask<cl_uint>(clGetContextInfo, context.handle(), CL_CONTEXT_NUM_DEVICES);
}

cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id* devices,
                              const std::size_t* lengths, const unsigned char** binaries,
                              cl_int* statuses, cl_int* status) {
    cl_program handle = driver.clCreateProgramWithBinary(context, count, devices, lengths, binaries,
                                                         statuses, status);
    Program* program = note_program(handle, context);
    if (program == nullptr || count != device_count(*program->context)) {
        return handle;
    }
    std::optional<Source> common;
    for (cl_uint i = 0; i < count; ++i) {
        std::optional<Source> source =
            source_of({reinterpret_cast<const char*>(binaries[i]), lengths[i]});
        if (!source ||
            (common && (source->text != common->text || source->flags != common->flags))) {
            return handle;
        }
        common = std::move(source);
    }
    program->source_of_binary = std::move(common);
    return handle;
}

/// The core builds for all of a context's devices, so a build for some of them has no source.
std::optional<Source> source_for(const Program& program, cl_uint count, std::string_view flags) {
    if (count != 0 && count != device_count(*program.context)) {
        return std::nullopt;
    }
    if (program.text) {
        return fixed_source(*program.text, flags);
    }
    // Other flags may change what the driver makes of the binary.
    const std::optional<Source>& source = program.source_of_binary;
    return source && (flags.empty() || parse_flags(flags).without_folders ==
                                           parse_flags(source->flags).without_folders)
               ? source
               : std::nullopt;
}

cl_int build_program(cl_program handle, cl_uint count, const cl_device_id* devices,
                     const char* flags, void (*notify)(cl_program, void*), void* data) {
    Program* found = Registry<Program>::find(handle);
    if (found == nullptr) {
        return driver.clBuildProgram(handle, count, devices, flags, notify, data);
    }
    // Before the driver is called, as `notify` may make kernels or release the program.
    const std::shared_ptr<Program> program = found->shared_from_this();
    const auto build = std::make_shared<Build>(
        program->context->runtime, source_for(*program, count, flags != nullptr ? flags : ""));
    build->anticipate();
    program->current_build()->drop_spares();
    program->replace_build(build);
    const cl_int status = driver.clBuildProgram(handle, count, devices, flags, notify, data);
    renew_exit_handler(After::Building);
    if (status != CL_SUCCESS) {
        // Whether an earlier build is left depends on the driver.
        program->replace_build(nullptr);
    } else {
        build->await_anticipated();
    }
    return status;
}

void drop_spare_kernels(cl_program handle) {
    if (Program* program = Registry<Program>::find(handle)) {
        program->current_build()->drop_spares();
    }
}

cl_int compile_program(cl_program handle, cl_uint count, const cl_device_id* devices,
                       const char* flags, cl_uint header_count, const cl_program* headers,
                       const char** header_names, void (*notify)(cl_program, void*), void* data) {
    drop_spare_kernels(handle);
    if (Program* program = Registry<Program>::find(handle)) {
        program->replace_build(nullptr);
    }
    return driver.clCompileProgram(handle, count, devices, flags, header_count, headers,
                                   header_names, notify, data);
}

cl_int get_program_info(cl_program handle, cl_uint name, std::size_t room, void* value,
                        std::size_t* size) {
    if (name == CL_PROGRAM_REFERENCE_COUNT) {
        drop_spare_kernels(handle);
    }
    const cl_int status = driver.clGetProgramInfo(handle, name, room, value, size);
    Program* program = name == CL_PROGRAM_BINARIES && status == CL_SUCCESS && value != nullptr
                           ? Registry<Program>::find(handle)
                           : nullptr;
    const std::shared_ptr<Build> build = program != nullptr ? program->current_build() : nullptr;
    if (!build || !build->source()) {
        return status;
    }
    const auto sizes = list_from<std::size_t>(
        [&](auto... question) { clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, question...); });
    const auto* binaries = static_cast<const char* const*>(value);
    for (std::size_t i = 0; i < std::min(sizes.size(), room / sizeof(void*)); ++i) {
        if (binaries[i] != nullptr && sizes[i] > 0) {
            remember_source({binaries[i], sizes[i]}, *build->source());
        }
    }
    return status;
}

cl_kernel create_kernel(cl_program handle, const char* name, cl_int* status) {
    Program* program = name != nullptr ? Registry<Program>::find(handle) : nullptr;
    if (program == nullptr) {
        return driver.clCreateKernel(handle, name, status);
    }
    std::shared_ptr<Build> build = program->current_build();
    // An extension may set arguments unseen.
    cl_kernel spare = Context::has_stopped_everywhere ? nullptr : build->take_spare(name);
    cl_kernel kernel = spare != nullptr ? spare : driver.clCreateKernel(handle, name, status);
    if (kernel != nullptr) {
        Registry<Kernel>::add(kernel, *program, std::move(build), name).was_spare =
            spare != nullptr;
        if (status != nullptr) {
            *status = CL_SUCCESS;
        }
    }
    return kernel;
}

cl_int create_all_kernels(cl_program handle, cl_uint room, cl_kernel* kernels, cl_uint* count) {
    cl_uint made = 0;
    const cl_int status =
        driver.clCreateKernelsInProgram(handle, room, kernels, count != nullptr ? count : &made);
    Program* program =
        status == CL_SUCCESS && kernels != nullptr ? Registry<Program>::find(handle) : nullptr;
    for (cl_uint i = 0; program != nullptr && i < (count != nullptr ? *count : made); ++i) {
        std::vector<char> name = list_from<char>([&](auto... question) {
            clGetKernelInfo(kernels[i], CL_KERNEL_FUNCTION_NAME, question...);
        });
        name.push_back('\0');
        Registry<Kernel>::add(kernels[i], *program, program->current_build(), name.data());
    }
    return status;
}

cl_kernel clone_kernel(cl_kernel handle, cl_int* status) {
    cl_kernel made = driver.clCloneKernel(handle, status);
    if (const Kernel* model = made != nullptr ? Registry<Kernel>::find(handle) : nullptr) {
        Kernel& clone =
            Registry<Kernel>::add(made, *model->program, model->build, model->code.name);
        clone.arguments = model->arguments;
        clone.was_spare = model->was_spare;
        clone.has_had_svm = model->has_had_svm;
        clone.has_exec_info = model->has_exec_info;
    }
    return made;
}

/// Its kernels are forwarded, but the layer must know their arguments.
template <auto Entry, class... Rest>
cl_program create_without_source(cl_context context, Rest... arguments) {
    cl_program program = (driver.*Entry)(context, arguments...);
    note_program(program, context);
    return program;
}

/// A driver's callback could make kernels before the layer knows the program. So the driver links
/// without one, and it is called from here, which OpenCL allows.
cl_program link_program(cl_context context, cl_uint count, const cl_device_id* devices,
                        const char* flags, cl_uint input_count, const cl_program* inputs,
                        void (*notify)(cl_program, void*), void* data, cl_int* status) {
    const auto link = [&](void (*told)(cl_program, void*), void* with) {
        cl_program program = driver.clLinkProgram(context, count, devices, flags, input_count,
                                                  inputs, told, with, status);
        note_program(program, context);
        return program;
    };
    cl_program program = link(nullptr, notify == nullptr ? data : nullptr);
    if (notify != nullptr && program == nullptr) {
        // Some drivers still call back, with a program that has the log and lives no longer.
        return link(notify, data);
    }
    if (notify != nullptr) {
        notify(program, data);
    }
    return program;
}

} // namespace

void intercept_programs() {
    intercept<&Table::clCreateProgramWithSource, create_from_source>();
    intercept<&Table::clCreateProgramWithBinary, create_from_binary>();
    intercept<
        &Table::clCreateProgramWithIL,
        create_without_source<&Table::clCreateProgramWithIL, const void*, std::size_t, cl_int*>>();
    intercept<&Table::clCreateProgramWithBuiltInKernels,
              create_without_source<&Table::clCreateProgramWithBuiltInKernels, cl_uint,
                                    const cl_device_id*, const char*, cl_int*>>();
    intercept<&Table::clLinkProgram, link_program>();
    intercept<&Table::clBuildProgram, build_program>();
    intercept<&Table::clCompileProgram, compile_program>();
    intercept<&Table::clGetProgramInfo, get_program_info>();
    intercept_references<Program, &Table::clRetainProgram, &Table::clReleaseProgram>();

    intercept<&Table::clCreateKernel, create_kernel>();
    intercept<&Table::clCreateKernelsInProgram, create_all_kernels>();
    intercept<&Table::clCloneKernel, clone_kernel>();
    intercept_references<Kernel, &Table::clRetainKernel, &Table::clReleaseKernel>();
}

} // namespace clmulti::detail::layer
