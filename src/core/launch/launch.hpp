// Submitting one launch, or one share of a split launch.
#pragma once

#include "common/arithmetic.hpp"
#include "core/launch/touched.hpp"
#include "core/program.hpp"
#include "core/submission.hpp"

namespace clmulti::detail {

class LastLaunch;

/// Give each parameter its argument, in order, and then commit().
class LaunchSubmission : public Submission {
public:
    /// Throws unless the kernel can run over the range.
    LaunchSubmission(const KernelHandle& kernel, const Range& range,
                     std::optional<DeviceIndex> device, const std::shared_ptr<const Share>& share);

    /// The caller fills these: with a value's bytes, with the size of local memory, and with 0 for
    /// a pointer or an image.
    Word* words(std::size_t parameter) const {
        return launch_.words.data() + kernel_.state->first_word[parameter];
    }

    /// Passes a pointer to `bytes`. The launch touches as much of them as the kernel's source
    /// shows, and none if they are empty. Mode::Overwrite gives up the contents of them all.
    void pass(std::size_t parameter, const Bytes& bytes, Mode mode) const {
        touch(bytes, mode, static_cast<std::uint16_t>(parameter));
    }
    /// After pass(): the caller's word that the launch touches these parts of the buffer alone.
    void limit(std::size_t parameter, Parts parts) {
        limits_.emplace_back(parameter, std::move(parts));
        is_usual_ = false;
    }
    void pass_image(std::size_t parameter, BufferHandle& image) const;
    void pass_sampler(std::size_t parameter, cl_sampler sampler) const;
    /// In a recording, the parameter's words are filled anew from `cell` for each run.
    void vary(std::size_t parameter, const std::shared_ptr<ParamCell>& cell);

    /// Narrows the accesses as narrow() does. Throws if the launch cannot fit its device.
    Receipt commit();

    /// Replaces the access to each whole argument by accesses to what the launch touches of it.
    /// Throws if it is certain to write outside one. The range must not be empty.
    void narrow();
    bool is_empty() const {
        const Range::Sizes& size = launch_.range.global_size();
        return volume_of(size) == 0;
    }

private:
    class Narrowing;

    bool prints_on_several_devices() const { return core().engine().devices().size() > 1; }
    Unnarrowed unnarrowed() const { return {launch_, command().accesses, kernel_.footprint_words}; }
    Receipt commit_afresh();
    void touch_stand_ins() const;
    void refuse_overlapping_slices() const;
    /// The last thing before committing: it moves the command.
    void overwrite_output_afterwards() const;

    const KernelHandle& kernel_;
    Launch& launch_;
    LastLaunch& last_;
    std::vector<std::pair<std::size_t, Parts>> limits_;
    /// What it touches depends on a value that later runs of a graph may change.
    bool footprint_varies_ = false;
    /// It has no limits and no stand-ins, is neither a share nor of a wrapped program, and its
    /// footprint does not vary.
    bool is_usual_;
};

/// Checks the range. Gives it a local size if the kernel can see one, or a driver needs one.
void settle_range(const KernelHandle& kernel, Range& range, std::optional<DeviceIndex> device);

[[noreturn]] void refuse_launch(const KernelHandle& kernel, std::string_view expected,
                                std::string_view given);
[[noreturn]] void refuse_argument(const Signature& kernel, std::size_t parameter,
                                  std::string_view expected, std::string_view given);

} // namespace clmulti::detail
