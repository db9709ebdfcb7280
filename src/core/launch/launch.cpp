#include "core/launch/launch.hpp"

#include <clmulti/error.hpp>

#include "core/launch/last_launch.hpp"

#include <fmt/format.h>

namespace clmulti::detail {
namespace {

// Kernels can also affect each other outside their arguments: through program-scope variables, and
// through what they print. Each of those has a stand-in buffer that such a launch writes, so that
// the ordinary rules keep the launches in order.

/// The device of a launch that writes a stand-in.
[[gnu::noinline]] DeviceIndex device_for_stand_ins(const KernelHandle& kernel,
                                                   std::optional<DeviceIndex> given) {
    DeviceIndex device = given.value_or(device_at(0));
    DeviceIndex bound = the_host;
    if (kernel.signature().has_program_state &&
        !kernel.program.variables_device.compare_exchange_strong(bound, device)) {
        if (given && given != bound) {
            refuse_launch(
                kernel,
                fmt::format("device {}, which holds its program's variables", to_size(bound)),
                fmt::format("device {}", to_size(device)));
        }
        device = bound;
    }
    return device;
}

/// Keeps the memory of the launch that last lay in the command.
Launch& launch_in(Command& command) {
    auto* launch = std::get_if<Launch>(&command.action);
    return launch != nullptr ? *launch : command.action.emplace<Launch>();
}

} // namespace

LaunchSubmission::LaunchSubmission(const KernelHandle& kernel, const Range& range,
                                   std::optional<DeviceIndex> device,
                                   const std::shared_ptr<const Share>& share)
    : Submission(kernel.core, kernel.has_stand_ins ? device_for_stand_ins(kernel, device) : device),
      kernel_(kernel), launch_(launch_in(command())), last_(LastLaunch::of(kernel)),
      is_usual_(!share && !kernel.has_stand_ins && !kernel.program.is_adopted) {
    launch_.kernel = kernel.state.get();
    launch_.share = share;
    launch_.range = last_.settle(kernel, range, device);
    launch_.words.resize(kernel.state->word_count(), boost::container::default_init);
}

void LaunchSubmission::pass_image(std::size_t parameter, BufferHandle& image) const {
    const Signature& signature = kernel_.signature();
    std::optional<DeviceIndex>& device = command().device;
    if (device && device != image.image_device) {
        refuse_argument(signature, parameter, "an image of the launch's device",
                        "one that stays on the first device of its context");
    }
    device = image.image_device;
    const Mode mode = signature.parameters[parameter].writes ? Mode::ReadWrite : Mode::Read;
    pass(parameter, {&image, {0, 1}}, mode);
    for (const HeldBytes* under = &image.backing; under->buffer; under = &under->buffer->backing) {
        touch(*under, mode);
    }
}

void LaunchSubmission::pass_sampler(std::size_t parameter, cl_sampler sampler) const {
    check(clRetainSampler(sampler), "clRetainSampler");
    launch_.samplers.emplace_back(sampler, clReleaseSampler);
    *words(parameter) = reinterpret_cast<std::uintptr_t>(sampler);
}

void LaunchSubmission::vary(std::size_t parameter, const std::shared_ptr<ParamCell>& cell) {
    if (recording() == nullptr || !recording()->is_for_graph) {
        return;
    }
    const Signature& signature = kernel_.signature();
    Recording::Content& content = recording()->content;
    const ParamSite site{content.commands.size() - 1, kernel_.state->first_word[parameter], 0,
                         words_for(signature.parameters[parameter])};
    content.params.emplace_back(site, ParamUse{cell, &signature, parameter});
    for (const std::size_t word : kernel_.footprint_words) {
        footprint_varies_ |= word >= site.word && word < site.word + site.word_count;
    }
    is_usual_ &= !footprint_varies_;
}

[[gnu::noinline]] void LaunchSubmission::touch_stand_ins() const {
    if (kernel_.signature().has_program_state) {
        touch(*kernel_.program.variables->state, Mode::ReadWrite);
    }
    // A launch that read what a failed one wrote would fail too, so none does both.
    if (kernel_.signature().prints) {
        touch(core().stand_in_for_output(),
              prints_on_several_devices() ? Mode::Read : Mode::Overwrite);
    }
}

/// Overwriting keeps order on one device only, since nothing has to move. So with several, a launch
/// reads the stand-in and a fill then overwrites it, which the next launch has to wait for.
[[gnu::noinline]] void LaunchSubmission::overwrite_output_afterwards() const {
    static constexpr std::byte zero{};
    Command fill{command().device, Fill{{Place::on_host(&zero)}, 1}};
    fill.accesses.push_back({&core().stand_in_for_output(), {0, 1}, 0, Mode::Overwrite});
    if (recording() != nullptr) {
        recording()->content.commands.push_back(std::move(fill));
    } else {
        command() = {
            {}, Group{std::make_shared<const std::vector<Command>>(std::vector{command(), fill})}};
    }
}

/// A kernel that takes no offsets gets a copy of each slice of a `cl_mem`, in which it would not
/// see what it writes through another.
void LaunchSubmission::refuse_overlapping_slices() const {
    const Devices& devices = core().engine().devices();
    const std::optional<DeviceIndex> device = command().device;
    const bool has_svm =
        device ? devices[*device].has_svm : std::ranges::all_of(devices, &DeviceTraits::has_svm);
    for (const Access& written : command().accesses) {
        if (written.mode == Mode::Read || (has_svm && written.buffer->anchor == nullptr)) {
            continue;
        }
        for (const Access& other : command().accesses) {
            if (other.buffer == written.buffer && other.base != written.base &&
                other.range.overlaps(written.range) &&
                std::max(other.parameter, written.parameter) != no_parameter) {
                const Signature& signature = kernel_.signature();
                refuse_argument(signature, written.parameter,
                                "a slice that overlaps no other of its cl_mem, as the program is "
                                "a wrapped one",
                                fmt::format("one that overlaps '{}'; say with in() and only() what "
                                            "the kernel really touches",
                                            signature.parameters[other.parameter].name));
            }
        }
    }
}

Receipt LaunchSubmission::commit() {
    if (!is_usual_ || !last_.touched.narrow(unnarrowed())) {
        return commit_afresh();
    }
    check_room("the launch of", kernel_.signature().name);
    keep(kernel_.program);
    return Submission::commit(launch_);
}

[[gnu::noinline]] Receipt LaunchSubmission::commit_afresh() {
    if (is_empty()) {
        return {};
    }
    narrow();
    const Signature& signature = kernel_.signature();
    if (kernel_.has_stand_ins) {
        touch_stand_ins();
    }
    if (kernel_.program.is_adopted) {
        refuse_overlapping_slices();
    }
    check_room("the launch of", signature.name, launch_.share && launch_.share->loose_pointers);
    keep(kernel_.program);
    if (signature.prints && prints_on_several_devices()) {
        overwrite_output_afterwards();
        return Submission::commit();
    }
    return Submission::commit(launch_);
}

[[gnu::noinline]] void refuse_launch(const KernelHandle& kernel, std::string_view expected,
                                     std::string_view given) {
    throw Error(fmt::format("kernel '{}': expected {}, given {}", kernel.signature().name, expected,
                            given));
}

[[gnu::noinline]] void refuse_argument(const Signature& kernel, std::size_t parameter,
                                       std::string_view expected, std::string_view given) {
    const Parameter& refused = kernel.parameters[parameter];
    throw Error(fmt::format("kernel '{}', parameter '{}' ({}, argument {}): expected {}, given {}",
                            kernel.name, refused.name, refused.type_name, parameter, expected,
                            given));
}

} // namespace clmulti::detail
