// Putting the layer's functions into its table.
#pragma once

#include "layer/postponed_releases.hpp"
#include "layer/state/event.hpp"
#include "platform/process.hpp"

namespace clmulti::detail::layer {

// Each file of this folder has one of these.
void intercept_objects();
void intercept_programs();
void intercept_launches();
void intercept_transfers();
void intercept_other_commands();
void intercept_events();
void intercept_extensions();

template <auto Entry, auto Function> struct Guarded;

/// Whether a call names an event of the layer's, alone or in a wait list.
template <class... Parameters> bool names_own_event(Parameters... arguments) {
    cl_uint last_count = 0;
    const auto is_own = [&]<class Type>([[maybe_unused]] Type argument) {
        if constexpr (std::is_same_v<Type, cl_uint>) {
            last_count = argument;
        } else if constexpr (std::is_same_v<Type, cl_event>) {
            return Event::behind(argument) != nullptr;
        } else if constexpr (std::is_same_v<Type, const cl_event*>) {
            return std::ranges::any_of(WaitList{last_count, argument}.events(), Event::behind);
        }
        return false;
    };
    return (is_own(arguments) || ...);
}

/// No exception leaves the layer. And a forked child has none of its threads, and perhaps none of
/// its locks, so there every call goes straight to the driver, which must not see the layer's
/// events.
template <class Result, class... Parameters, Result (*cl_icd_dispatch::*Entry)(Parameters...),
          auto Function>
struct Guarded<Entry, Function> {
    static Result call(Parameters... arguments) noexcept {
        if (in_forked_child()) {
            return names_own_event(arguments...) ? fail(CL_INVALID_EVENT, arguments...)
                                                 : (driver.*Entry)(arguments...);
        }
        try {
            return Function(arguments...);
        } catch (const Error& error) {
            return fail(error.status() < 0 ? error.status() : CL_OUT_OF_RESOURCES, arguments...);
        } catch (const std::exception&) {
            return fail(CL_OUT_OF_HOST_MEMORY, arguments...);
        }
    }

    static Result fail(cl_int status, Parameters... arguments) {
        const auto last = std::get<sizeof...(Parameters) - 1>(std::tuple(arguments...));
        if constexpr (std::is_same_v<Result, cl_int>) {
            return status;
        } else if constexpr (std::is_same_v<decltype(last), cl_int* const>) {
            if (last != nullptr) {
                *last = status;
            }
        }
        return Result();
    }
};

template <auto Entry, auto Function> void intercept() {
    if (driver.*Entry != nullptr) {
        layer_table.*Entry = Guarded<Entry, Function>::call;
    }
}

/// Short for the many `&Table::clName`.
using Table = cl_icd_dispatch;

template <class Record, auto Retain> cl_int retain_object(typename Record::Handle handle) {
    return Registry<Record>::retain(handle) ? CL_SUCCESS : (driver.*Retain)(handle);
}

template <class Record, auto Release> cl_int release_object(typename Record::Handle handle) {
    if (are_releases_postponed() && Registry<Record>::references(handle) <= 1) {
        resume_all_releases();
    }
    return Registry<Record>::release(handle) ? CL_SUCCESS : (driver.*Release)(handle);
}

template <class Record, auto Retain, auto Release> void intercept_references() {
    intercept<Retain, retain_object<Record, Retain>>();
    intercept<Release, release_object<Record, Release>>();
}

} // namespace clmulti::detail::layer
