// The functions of extensions, which a program looks up by name and calls without the loader.
#include "layer/calls/entry.hpp"
#include "layer/state/kernel.hpp"

#include <map>

namespace clmulti::detail::layer {
namespace {

/// Stands between the program and a command whose parameters are `Leading`, a wait list and an
/// event. It keeps the layer's events, which a driver cannot read, out of the wait list.
template <class... Leading> class Relay {
public:
    /// A C function carries no data, so each of the driver's needs one of its own here.
    static void* to(void* function) {
        const auto relays = []<std::size_t... Slot>(std::index_sequence<Slot...>) {
            return std::array{&call_slot<Slot>...};
        }
        (std::make_index_sequence<slot_count>());
        for (std::size_t slot = 0; slot < slot_count; ++slot) {
            if (void* known = nullptr;
                functions[slot].compare_exchange_strong(known, function) || known == function) {
                return reinterpret_cast<void*>(relays[slot]);
            }
        }
        return function;
    }

private:
    using Function = cl_int (*)(Leading..., cl_uint, const cl_event*, cl_event*);
    static constexpr std::size_t slot_count = 12;

    template <std::size_t Slot>
    static cl_int call_slot(Leading... leading, cl_uint count, const cl_event* list,
                            cl_event* event) noexcept {
        return call(functions[Slot], leading..., {count, list}, event);
    }

    [[gnu::noinline]] static cl_int call(void* address, Leading... leading, WaitList waits,
                                         cl_event* event) {
        const auto function = reinterpret_cast<Function>(address);
        if (std::ranges::none_of(waits.events(), Event::behind)) {
            return function(leading..., waits.count, waits.list, event);
        }
        std::vector<cl_event> kept;
        for (cl_event each : waits.events()) {
            if (const Event* own = Event::behind(each); own == nullptr) {
                kept.push_back(each);
            } else if (own->wait() < 0) {
                return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
            }
        }
        return function(leading..., static_cast<cl_uint>(kept.size()),
                        kept.empty() ? nullptr : kept.data(), event);
    }

    static inline std::array<std::atomic<void*>, slot_count> functions{};
};

template <class... Middle> constexpr auto relay = &Relay<cl_command_queue, Middle...>::to;

/// The commands in Khronos's headers that a Linux driver can have, except those that the loader
/// sends through the layer.
void* with_relay(std::string_view name, void* function) {
    using std::size_t;
    using In = const void*;
    const std::map<std::string_view, void* (*)(void*)> relays{
        {"clEnqueueCommandBufferKHR", &Relay<cl_uint, cl_command_queue*, void*>::to},
        {"clEnqueueAcquireExternalMemObjectsKHR", relay<cl_uint, In>},
        {"clEnqueueReleaseExternalMemObjectsKHR", relay<cl_uint, In>},
        {"clEnqueueAcquireGrallocObjectsIMG", relay<cl_uint, In>},
        {"clEnqueueReleaseGrallocObjectsIMG", relay<cl_uint, In>},
        {"clEnqueueAcquireVA_APIMediaSurfacesINTEL", relay<cl_uint, In>},
        {"clEnqueueReleaseVA_APIMediaSurfacesINTEL", relay<cl_uint, In>},
        {"clEnqueueWaitSemaphoresKHR", relay<cl_uint, In, In>},
        {"clEnqueueSignalSemaphoresKHR", relay<cl_uint, In, In>},
        {"clEnqueueMigrateMemObjectEXT", relay<cl_uint, In, cl_bitfield>},
        {"clEnqueueGenerateMipmapIMG", relay<cl_mem, cl_mem, cl_uint, In, In>},
        {"clEnqueueMemAdviseINTEL", relay<In, size_t, cl_uint>},
        {"clEnqueueMemcpyINTEL", relay<cl_bool, void*, In, size_t>},
        {"clEnqueueMemFillINTEL", relay<void*, In, size_t, size_t>},
        {"clEnqueueMemsetINTEL", relay<void*, cl_int, size_t>},
        {"clEnqueueMigrateMemINTEL", relay<In, size_t, cl_bitfield>},
        {"clEnqueueReadHostPipeINTEL", relay<cl_program, In, cl_bool, In, size_t>},
        {"clEnqueueWriteHostPipeINTEL", relay<cl_program, In, cl_bool, In, size_t>},
        {"clEnqueueSVMFreeARM", relay<cl_uint, In, In, In>},
        {"clEnqueueSVMMapARM", relay<cl_bool, cl_bitfield, void*, size_t>},
        {"clEnqueueSVMMemcpyARM", relay<cl_bool, void*, In, size_t>},
        {"clEnqueueSVMMemFillARM", relay<void*, In, size_t, size_t>},
        {"clEnqueueSVMUnmapARM", relay<void*>}};
    const auto found = relays.find(name);
    return found == relays.end() ? function : found->second(function);
}

/// Whether the function can see no buffer, queue or argument that is out of date.
bool is_harmless(std::string_view name) {
    constexpr std::array starts{"clGet", "clIcd", "clCreateBuffer", "clCreateFrom"};
    return std::ranges::any_of(starts, [&](const char* each) { return name.starts_with(each); }) &&
           !name.starts_with("clGetKernelSuggested");
}

/// After any other is looked up, the driver gets every call.
void* note_extension(const char* name, void* function) {
    if (function == nullptr || is_harmless(name)) {
        return function;
    }
    Context::stop_deferring_everywhere();
    for (const std::shared_ptr<Kernel>& kernel : Registry<Kernel>::all_records()) {
        const Lock lock(kernel->program->context->mutex);
        kernel->send_arguments();
    }
    const bool may_have_events =
        std::ranges::any_of(Registry<Context>::all_records(),
                            [](const auto& context) { return context->runtime.core() != nullptr; });
    return may_have_events ? with_relay(name, function) : function;
}

void* find_extension(const char* name) {
    return note_extension(name, driver.clGetExtensionFunctionAddress(name));
}

void* find_extension_of(cl_platform_id platform, const char* name) {
    return note_extension(name, driver.clGetExtensionFunctionAddressForPlatform(platform, name));
}

} // namespace

void intercept_extensions() {
    intercept<&Table::clGetExtensionFunctionAddress, find_extension>();
    intercept<&Table::clGetExtensionFunctionAddressForPlatform, find_extension_of>();
}

} // namespace clmulti::detail::layer
