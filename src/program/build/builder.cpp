#include "program/build/builder.hpp"

#include "program/analyse/analysis.hpp"
#include "program/build/declarations.hpp"
#include "program/build/description.hpp"
#include "program/build/named_types.hpp"
#include "program/build/program_code.hpp"
#include "program/rewrite/rewrite.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <future>

namespace clmulti::detail {
namespace {

/// Text that the preprocessor completed needs no folders, which some drivers mishandle.
std::string flags_for(const Source& source, const Preprocessed& text) {
    if (text.complete) {
        return parse_flags(source.flags).without_folders;
    }
    const std::string folder = source.path.parent_path().string();
    const char* quote = folder.find(' ') == std::string::npos ? "" : "\"";
    return folder.empty() ? source.flags
                          : fmt::format("-I {0}{1}{0} {2}", quote, folder, source.flags);
}

bool same_outcome_each_time(const Preprocessed& source) {
    return source.complete && source.text.find("__DATE__") == std::string::npos &&
           source.text.find("__TIME") == std::string::npos;
}

/// One signature serves all devices, so a kernel that an #if makes differ is left out.
void keep_common(std::vector<Signature>& signatures, const std::vector<Signature>& others) {
    std::erase_if(signatures, [&](const Signature& signature) {
        const auto other = std::ranges::find(others, signature.name, &Signature::name);
        return other == others.end() || !std::ranges::equal(signature.parameters, other->parameters,
                                                            {}, &Parameter::kind, &Parameter::kind);
    });
}

constexpr const char* info_flag = " -cl-kernel-arg-info";

/// NVIDIA's assembler rejects the argument information of a kernel that has no parameters. So a
/// program that may have one is built without, and described by a second build in which each has
/// one.
std::vector<Signature> declarations_by_stand_in(const cl::Program& program, const ProgramCode& code,
                                                const Target& target, const std::string& name) {
    const std::vector<std::string> padded = kernels_without_parameters(program, code.source.text);
    const Compilation job{source_with_placeholders(code.source.text, padded),
                          code.flags + info_flag, name, false};
    std::vector<Signature> declared =
        read_declarations(code.compiler.compile(target, job).program, target.leader->device, &code);
    for (Signature& signature : declared) {
        if (std::ranges::count(padded, signature.name) > 0) {
            signature.parameters.clear();
        }
    }
    return declared;
}

Likeness likeness_of(const Topology& topology) {
    const DeviceInfo& first = topology[device_at(0)].info;
    Likeness devices = Likeness::Alike;
    for (std::size_t position = 0; position < topology.size(); ++position) {
        const OpenDevice& open = topology[device_at(position)];
        if (address_bytes_of(open) != address_bytes_of(topology.front())) {
            return Likeness::UnlikeInWidth;
        }
        if (open.info.platform != first.platform || open.info.version != first.version ||
            open.info.extensions != first.extensions) {
            devices = Likeness::Unlike;
        }
    }
    return devices;
}

std::shared_ptr<BuiltProgram> build_everywhere(Compiler& compiler, const Source& source,
                                               Preprocessed text, Effort effort) {
    std::string flags = flags_for(source, text);
    const auto code = std::make_shared<ProgramCode>(compiler, std::move(text), std::move(flags));
    const std::vector<Target>& targets = compiler.targets();
    const Likeness devices = likeness_of(compiler.topology());
    const auto build_one = [&](const Target& target) {
        const bool stands_in =
            target.leader->quirks.describes_no_bare_kernel && may_lack_parameters(code->source);
        const auto describe = [&](const cl::Program& program) {
            std::vector<Signature> declared =
                stands_in
                    ? declarations_by_stand_in(program, *code, target, source_name(source.path))
                    : read_declarations(program, target.leader->device, code.get());
            if (&target == &targets.front()) {
                resolve_named_types(declared, code->tree(), code->flags, compiler, target);
                for (Signature& signature : declared) {
                    analyse(code->tree(), signature, devices);
                }
            }
            return description_of(declared);
        };
        // Only the first target's description has the named types and the analysis, which depends
        // on the other devices too. So its key differs.
        const std::string role = &target == &targets.front()
                                     ? fmt::format("analysed {} {}", static_cast<int>(devices),
                                                   address_bytes_of(*target.leader))
                                     : "declared";
        return compiler.compile(target, {.text = code->source.text,
                                         .flags = stands_in ? code->flags : code->flags + info_flag,
                                         .name = source_name(source.path),
                                         .cacheable = same_outcome_each_time(code->source),
                                         .effort = effort,
                                         .describe = describe,
                                         .role = role});
    };
    std::vector<std::future<Compiled>> builds;
    for (const Target& target : targets) {
        const bool here = builds.empty() || target.leader->quirks.single_threaded;
        builds.push_back(std::async(here ? std::launch::deferred : std::launch::async, build_one,
                                    std::cref(target)));
    }
    std::vector<cl::Program> programs;
    std::vector<Signature> declared;
    bool was_cached = false;
    for (std::future<Compiled>& build : builds) {
        const Compiled compiled = build.get();
        was_cached |= compiled.was_cached;
        if (programs.empty()) {
            declared = signatures_in(compiled.description);
        } else {
            keep_common(declared, signatures_in(compiled.description));
        }
        programs.push_back(compiled.program);
    }
    return std::make_shared<BuiltProgram>(code, std::move(programs), std::move(declared),
                                          was_cached);
}

} // namespace

BuiltProgram::BuiltProgram(std::shared_ptr<const ProgramCode> code,
                           std::vector<cl::Program> programs, std::vector<Signature> declared,
                           bool was_cached)
    : code_(std::move(code)), programs_(std::move(programs)), declared_(std::move(declared)),
      was_cached_(was_cached) {}

std::vector<std::string> BuiltProgram::kernel_names() const {
    std::vector<std::string> names(declared_.size());
    std::ranges::transform(declared_, names.begin(), &Signature::name);
    return names;
}

std::shared_ptr<BuiltKernel> BuiltProgram::kernel(std::string_view name) const {
    const auto declared = std::ranges::find(declared_, name, &Signature::name);
    if (declared == declared_.end()) {
        const std::vector<std::string> names = kernel_names();
        throw Error(fmt::format("the program has no kernel '{}'{}; it has {}{}", name,
                                programs_.size() > 1 ? " that is the same on every device" : "",
                                names.empty() ? "no kernels" : "", fmt::join(names, ", ")));
    }
    auto kernel = std::make_shared<BuiltKernel>(code_, programs_, *declared);
    if (was_cached_) {
        kernel->load_batched();
    }
    return kernel;
}

std::shared_ptr<BuiltProgram> Builder::build(const Source& source, Effort effort) {
    const Flags flags = parse_flags(fmt::format("{} {}", source.flags, driver_flags()));
    for (const Guessing guessing : {Guessing::ByName, Guessing::Never}) {
        try {
            return build_everywhere(*this, source, preprocess(source, flags, guessing), effort);
        } catch (const Rejected& rejection) {
            if (std::string_view(rejection.what()).find(misjudged_marker) == std::string::npos) {
                throw;
            }
        }
    }
    return build_everywhere(
        *this, source,
        leave_to_driver(
            source, "only the driver can find one of its headers or follow one of its directives"),
        effort);
}

} // namespace clmulti::detail
