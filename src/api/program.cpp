// Building programs and taking kernels from them.
#include "api/handles.hpp"

namespace clmulti {

using namespace detail;

namespace {

Program start_build(const Runtime& runtime, Source source, bool in_background) {
    return Handles::around<Program>(std::make_shared<ProgramHandle>(
        Handles::runtime(runtime).core, std::move(source), in_background));
}

ProgramHandle& program_in(const Program& program) {
    if (!Handles::inside(program)) {
        Handles::refuse_empty("a Program from Runtime::build()");
    }
    return *Handles::inside(program);
}

} // namespace

Program Runtime::build(std::string_view source, std::string_view flags) const {
    return start_build(*this, {std::string(source), std::string(flags)}, false);
}

Program Runtime::build_file(const std::filesystem::path& path, std::string_view flags) const {
    return start_build(*this, read_source(path, flags), false);
}

Program Runtime::build_async(std::string_view source, std::string_view flags) const {
    return start_build(*this, {std::string(source), std::string(flags)}, true);
}

Program Runtime::build_file_async(const std::filesystem::path& path, std::string_view flags) const {
    return start_build(*this, read_source(path, flags), true);
}

Program Runtime::wrap_program(Native<_cl_program> program, std::string_view declarations) const {
    if (program.get() == nullptr) {
        throw Error("wrap_program: expected a cl_program, given a null one");
    }
    return Handles::around<Program>(
        std::make_shared<ProgramHandle>(Handles::runtime(*this).core, program.get(), declarations));
}

bool Program::ready() const { return !handle_ || handle_->ready(); }

std::vector<std::string> Program::kernel_names() const {
    return program_in(*this).built().kernel_names();
}

Kernel Program::kernel(std::string_view name) const {
    return Handles::around<Kernel>(program_in(*this).kernel(name));
}

const std::string& Kernel::name() const { return Handles::kernel(*this).signature().name; }

std::span<const Parameter> Kernel::parameters() const {
    return Handles::kernel(*this).signature().parameters;
}

bool Kernel::prepare() const { return Handles::kernel(*this).prepare(); }

} // namespace clmulti
