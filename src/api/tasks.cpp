// Host tasks and native tasks.
#include "api/submission.hpp"
#include "execute/disposal.hpp"

#include <fmt/format.h>

namespace clmulti {

using namespace detail;

namespace {

void touch_task_buffers(const Submission& submission, std::span<const Argument> buffers,
                        std::string_view call) {
    for (std::size_t i = 0; i < buffers.size(); ++i) {
        const auto [buffer, use] = buffer_in(buffers[i]);
        const Bytes bytes = own_bytes(submission.core(), *buffer, call);
        if (use != nullptr && (use->cut || use->reduction)) {
            throw Error(fmt::format("{}, buffer {}: cut() and combine() are for split()", call, i));
        }
        const auto parameter = static_cast<std::uint16_t>(i);
        submission.touch(bytes, mode_of(use, true), parameter);
        if (const std::optional<Parts> parts = parts_named_by(use); parts && !buffer->empty()) {
            auto& accesses = submission.command().accesses;
            const Access whole = accesses.back();
            accesses.pop_back();
            for (const Part& part : *parts) {
                submission.touch_part(whole, part);
            }
            if (accesses.empty() || accesses.back().parameter != parameter) {
                submission.touch(submission.core().stand_in_for_tasks(), Mode::Read, parameter);
            }
        }
    }
}

} // namespace

Event Runtime::host_with(HostTask task, std::span<const Argument> buffers) const {
    auto call = make_foreign(HostCall{std::move(task), {}});
    for (const Argument& argument : buffers) {
        call->argument_bytes.push_back(buffer_in(argument).first->size_bytes());
    }
    Submission submission(Handles::core(*this));
    touch_task_buffers(submission, buffers, "host");
    call->is_recorded = submission.recording() != nullptr;
    submission.command().action = std::move(call);
    return Handles::event(submission.commit());
}

Event Launcher::native_with(NativeTask task, std::span<const Argument> buffers) const {
    auto call = make_foreign(NativeCall{std::move(task), {}, {}});
    for (const Argument& argument : buffers) {
        const AnyBuffer& buffer = *buffer_in(argument).first;
        const std::size_t element_bytes = buffer.element_type().size;
        if (Handles::bytes(buffer).range.begin % element_bytes != 0) {
            throw Error(fmt::format("native, buffer {}: expected a slice that starts at a whole "
                                    "element of {} bytes, given one at byte {}",
                                    call->arguments.size(), element_bytes,
                                    Handles::bytes(buffer).range.begin));
        }
        call->arguments.push_back({nullptr, 0, buffer.size()});
        call->element_bytes.push_back(element_bytes);
    }
    Submission submission(Handles::core(*this), Handles::device(*this));
    touch_task_buffers(submission, buffers, "native");
    for (Access& access : submission.command().accesses) {
        if (const std::size_t unit = call->element_bytes[access.parameter]; unit <= UINT16_MAX) {
            access.unit = static_cast<std::uint16_t>(unit);
        }
    }
    submission.check_room("the native task");
    submission.command().action = std::move(call);
    return Handles::event(submission.commit());
}

} // namespace clmulti
