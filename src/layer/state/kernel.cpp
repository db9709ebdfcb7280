#include "layer/state/kernel.hpp"

#include "layer/state/buffer.hpp"

namespace clmulti::detail::layer {

void KernelArgument::store(std::size_t bytes, const void* value) {
    kind = value != nullptr ? Kind::Bytes : Kind::Null;
    size = bytes;
    if (value != nullptr && size > 0) {
        words.resize(divide_up(size, sizeof(Word)), boost::container::default_init);
        words.back() = 0;
        std::memcpy(words.data(), value, size);
    }
}

Kernel::~Kernel() {
    // The size of a `local` argument would show in the next life's CL_KERNEL_LOCAL_MEM_SIZE.
    if (was_deferred && !has_exec_info && !has_had_svm &&
        std::ranges::count(arguments, KernelArgument::Kind::Null, &KernelArgument::kind) == 0) {
        build->keep_spare(code, handle);
    }
}

bool Kernel::uses_svm() const {
    return has_exec_info || (has_had_svm && std::ranges::count(arguments, KernelArgument::Kind::Svm,
                                                               &KernelArgument::kind) > 0);
}

KernelArgument& Kernel::argument(cl_uint index) {
    if (index >= arguments.size()) {
        arguments.resize(index + 1);
    }
    return arguments[index];
}

std::optional<std::uint64_t> Kernel::if_plain(cl_uint index, std::size_t size,
                                              const void* value) const {
    if (!is_ready() || value == nullptr || has_had_svm || Context::has_stopped_everywhere) {
        return std::nullopt;
    }
    const std::vector<Parameter>& parameters = code.handle->signature().parameters;
    if (index >= parameters.size()) {
        return std::nullopt;
    }
    if (parameters[index].kind == Parameter::Kind::Value && size == parameters[index].size) {
        return 0;
    }
    if (!is_buffer(parameters[index]) || size != sizeof(cl_mem)) {
        return std::nullopt;
    }
    cl_mem memory = nullptr;
    std::memcpy(static_cast<void*>(&memory), value, size);
    const Buffer* buffer = Registry<Buffer>::find(memory);
    // Some drivers keep an argument alive, and with this flag the program waits for its end.
    return buffer != nullptr && buffer->context == program->context &&
                   !buffer->has_flag(CL_MEM_USE_HOST_PTR)
               ? std::optional(buffer->serial)
               : std::nullopt;
}

cl_int Kernel::set_argument(cl_uint index, std::size_t size, const void* value) {
    const std::optional<std::uint64_t> plain = if_plain(index, size, value);
    const KernelArgument* last = index < arguments.size() ? &arguments[index] : nullptr;
    if (plain && last != nullptr && last->is_plain && last->buffer == *plain &&
        (*plain != 0 || std::memcmp(last->words.data(), value, size) == 0)) {
        return CL_SUCCESS;
    }
    const std::scoped_lock lock(changing_);
    const bool may_wait =
        plain && !Context::has_stopped_everywhere &&
        (last == nullptr || last->is_plain || last->kind == KernelArgument::Kind::Unset);
    const cl_int status =
        may_wait ? CL_SUCCESS : driver.clSetKernelArg(handle(), index, size, value);
    if (status == CL_SUCCESS) {
        KernelArgument& own = argument(index);
        own.store(size, value);
        own.is_plain = plain.has_value();
        own.is_unsent = may_wait;
        own.buffer = plain.value_or(0);
        was_deferred = false;
    }
    return status;
}

cl_int Kernel::set_svm_argument(cl_uint index, const void* pointer) {
    const cl_int status = driver.clSetKernelArgSVMPointer(handle(), index, pointer);
    if (status == CL_SUCCESS) {
        const std::scoped_lock lock(changing_);
        argument(index) = {.kind = KernelArgument::Kind::Svm, .words = {}};
        has_had_svm = true;
    }
    return status;
}

cl_int Kernel::send_arguments() {
    const std::scoped_lock lock(changing_);
    // An extension may have set arguments unseen.
    if (was_spare && !Context::has_stopped_everywhere &&
        (arguments.size() < code.handle->signature().parameters.size() ||
         std::ranges::count(arguments, KernelArgument::Kind::Unset, &KernelArgument::kind) > 0)) {
        return CL_INVALID_KERNEL_ARGS;
    }
    for (cl_uint index = 0; index < arguments.size(); ++index) {
        KernelArgument& own = arguments[index];
        if (!own.is_unsent) {
            continue;
        }
        // A buffer that has gone is harmless if the kernel does not use it.
        const bool has_gone = own.buffer != 0 && Registry<Buffer>::find(own.as_memory()) == nullptr;
        if (const cl_int status = driver.clSetKernelArg(handle(), index, own.size,
                                                        has_gone ? nullptr : own.words.data());
            status != CL_SUCCESS) {
            return status;
        }
        own.is_unsent = false;
    }
    return CL_SUCCESS;
}

} // namespace clmulti::detail::layer
