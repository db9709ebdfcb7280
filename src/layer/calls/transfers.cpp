// Reads, writes, copies and fills of buffers, and markers: what can be deferred besides launches.
#include "core/transfers.hpp"

#include "layer/calls/enqueue.hpp"

namespace clmulti::detail::layer {
namespace {

/// From here on the core's threads move ordinary host memory faster than a driver does.
constexpr std::size_t least_large_transfer = 16 * mib;
/// Above this the driver gains by reaching mapped memory directly.
constexpr std::size_t largest_copy_of_mapped = 64 * kib;
constexpr std::size_t largest_pattern = 128;

/// Bytes of a buffer, as a call names them.
struct Span {
    Buffer* buffer = nullptr;
    std::size_t offset = 0;
    std::size_t size = 0;

    bool is_valid() const {
        return buffer != nullptr && size > 0 && offset <= buffer->size() &&
               size <= buffer->size() - offset;
    }
    ByteRange in_whole() const {
        return {buffer->range.begin + offset, buffer->range.begin + offset + size};
    }
    Bytes to_read(Queue& queue) const {
        return {buffer->for_core(queue, Mode::Read).buffer, in_whole()};
    }
    Bytes to_write(Queue& queue) const {
        const Mode mode = size == buffer->size() ? Mode::Overwrite : Mode::ReadWrite;
        return {buffer->for_core(queue, mode).buffer, in_whole()};
    }
};

/// Asks the policy, and then whether anything is in the way. `is_plain` says that the call is valid
/// and of a kind that the core takes.
bool should_defer(Enqueue& call, const Candidate& command, bool is_plain,
                  std::initializer_list<Buffer*> buffers) {
    Context& context = call.context();
    if (is_plain && call.verdict_on(command) != Policy::Verdict::Defer) {
        return false;
    }
    // A start waits for the device, which on some drivers means for all that is forwarded.
    const bool starts_core =
        (command.kind == Candidate::Kind::LargeTransfer || !context.policy.uses_times()) &&
        context.may_defer && !context.may_wait_for_host();
    if (is_plain &&
        (starts_core ? context.runtime.start() == nullptr : !context.runtime.is_warm())) {
        // The launches around it will get the core ready.
        context.policy.note_unready();
        return false;
    }
    if (is_plain && !call.obstacle() && std::ranges::all_of(buffers, &Buffer::admit)) {
        return true;
    }
    context.policy.note_forced();
    return false;
}

/// A read or a write.
class HostTransfer {
public:
    HostTransfer(Enqueue& call, cl_command_type type, Span span, const void* host)
        : call_(call), context_(call.context()), type_(type), span_(span), host_(host),
          addresses_(addresses_of(host, span.size)) {}

    bool is_large() const { return span_.size >= least_large_transfer; }

    /// Empty if it must be forwarded.
    std::optional<cl_int> defer(bool blocks) {
        // First, as this lets go of the lock.
        if (const Ticket conflict = context_.host_hazards.last_conflict(addresses_, is_read());
            conflict > context_.backlog.begin()) {
            call_.await(conflict);
        }
        const bool gains_alone = is_large() && context_.runtime.stages_transfers();
        const Candidate command{gains_alone ? Candidate::Kind::LargeTransfer
                                            : Candidate::Kind::Transfer,
                                key_of(type_, span_.size)};
        if (!should_defer(call_, command, is_plain(), {span_.buffer}) ||
            !call_.defer(type_, [&] { return submit(); })) {
            return std::nullopt;
        }
        // Programs count on a blocking write to end the transfers before it, so it returns early
        // only if there are none.
        if (blocks && is_copied_ && context_.host_hazards.end() <= context_.backlog.begin()) {
            context_.promised_until = context_.backlog.end();
            return CL_SUCCESS;
        }
        if (blocks) {
            return call_.block(is_read() ? BlockingCall::ReadBuffer : BlockingCall::WriteBuffer);
        }
        return CL_SUCCESS;
    }

private:
    bool is_read() const { return type_ == CL_COMMAND_READ_BUFFER; }

    bool is_plain() const {
        const cl_mem_flags forbidding =
            CL_MEM_HOST_NO_ACCESS | (is_read() ? CL_MEM_HOST_WRITE_ONLY : CL_MEM_HOST_READ_ONLY);
        return span_.is_valid() && host_ != nullptr && !span_.buffer->has_flag(forbidding) &&
               !context_.own_svm.contains(addresses_.begin) &&
               (span_.size <= largest_copy_of_mapped ||
                !context_.mapped.contains(addresses_.begin));
    }

    Receipt submit() {
        Queue& queue = call_.queue();
        const Bytes bytes = is_read() ? span_.to_read(queue) : span_.to_write(queue);
        // While the gate is closed, a forwarded command may still be filling the host memory.
        if (!is_read() && context_.gate_end <= context_.backlog.begin()) {
            if (std::optional<Receipt> receipt = submit_write_of_copy(bytes, host_)) {
                is_copied_ = true;
                return std::move(*receipt);
            }
        }
        Receipt receipt =
            is_read() ? submit_read(bytes, const_cast<void*>(host_)) : submit_write(bytes, host_);
        context_.host_hazards.add(addresses_, is_read(), advanced(receipt.ticket, 1));
        return receipt;
    }

    Enqueue& call_;
    Context& context_;
    cl_command_type type_;
    Span span_;
    const void* host_;
    ByteRange addresses_;
    bool is_copied_ = false;
};

template <auto Entry, class Pointer>
cl_int transfer_with_host(cl_command_queue handle, cl_mem memory, cl_bool blocks,
                          std::size_t offset, std::size_t size, Pointer host, cl_uint count,
                          const cl_event* list, cl_event* event) {
    constexpr bool is_read = std::is_same_v<Pointer, void*>;
    return with_queue(
        handle, {count, list}, event,
        [&](auto... ordering) {
            return (driver.*Entry)(handle, memory, blocks, offset, size, host, ordering...);
        },
        [&](Enqueue& call, const auto& in_driver) {
            HostTransfer transfer(call, is_read ? CL_COMMAND_READ_BUFFER : CL_COMMAND_WRITE_BUFFER,
                                  {call.buffer(memory), offset, size}, host);
            if (const std::optional<cl_int> status = transfer.defer(blocks != CL_FALSE)) {
                return *status;
            }
            call.hand_over(memory, !is_read);
            // A small write would not have blocked if deferred, so it ends no stretch.
            const bool ends_stretch = blocks != CL_FALSE && (is_read || size > mib);
            constexpr auto name = is_read ? BlockingCall::ReadBuffer : BlockingCall::WriteBuffer;
            return call.forward(ends_stretch ? std::optional(name) : std::nullopt, in_driver);
        });
}

bool defer_copy(Enqueue& call, Span from, Span to) {
    const bool is_plain =
        from.is_valid() && to.is_valid() &&
        (&from.buffer->whole() != &to.buffer->whole() || !from.in_whole().overlaps(to.in_whole()));
    if (!should_defer(call, {Candidate::Kind::Transfer, key_of(CL_COMMAND_COPY_BUFFER, to.size)},
                      is_plain, {from.buffer, to.buffer})) {
        return false;
    }
    // Between a shadow and a cl_mem the core copies with a kernel, which these flags forbid.
    if (from.buffer->is_in_place() != to.buffer->is_in_place() &&
        (from.buffer->is_in_place() ? from.buffer->has_flag(CL_MEM_WRITE_ONLY)
                                    : to.buffer->has_flag(CL_MEM_READ_ONLY))) {
        return false;
    }
    return call.defer(CL_COMMAND_COPY_BUFFER, [&] {
        const Bytes source = from.to_read(call.queue());
        return submit_copy(source, to.to_write(call.queue()), call.queue().device_index());
    });
}

cl_int copy_buffer(cl_command_queue handle, cl_mem from, cl_mem to, std::size_t from_offset,
                   std::size_t to_offset, std::size_t size, cl_uint count, const cl_event* list,
                   cl_event* event) {
    return with_queue(
        handle, {count, list}, event,
        [&](auto... ordering) {
            return driver.clEnqueueCopyBuffer(handle, from, to, from_offset, to_offset, size,
                                              ordering...);
        },
        [&](Enqueue& call, const auto& in_driver) {
            if (defer_copy(call, {call.buffer(from), from_offset, size},
                           {call.buffer(to), to_offset, size})) {
                return CL_SUCCESS;
            }
            call.hand_over(from, false);
            call.hand_over(to, true);
            return call.forward({}, in_driver);
        });
}

bool defer_fill(Enqueue& call, Span to, const void* pattern, std::size_t period) {
    const bool is_plain = to.is_valid() && pattern != nullptr && std::has_single_bit(period) &&
                          period <= largest_pattern && to.in_whole().begin % period == 0 &&
                          to.offset % period == 0 && to.size % period == 0;
    return should_defer(call, {Candidate::Kind::Transfer, key_of(CL_COMMAND_FILL_BUFFER, to.size)},
                        is_plain, {to.buffer}) &&
           call.defer(CL_COMMAND_FILL_BUFFER, [&] {
               return submit_fill(to.to_write(call.queue()),
                                  {static_cast<const std::byte*>(pattern), period},
                                  call.queue().device_index());
           });
}

cl_int fill_buffer(cl_command_queue handle, cl_mem memory, const void* pattern, std::size_t period,
                   std::size_t offset, std::size_t size, cl_uint count, const cl_event* list,
                   cl_event* event) {
    return with_queue(
        handle, {count, list}, event,
        [&](auto... ordering) {
            return driver.clEnqueueFillBuffer(handle, memory, pattern, period, offset, size,
                                              ordering...);
        },
        [&](Enqueue& call, const auto& in_driver) {
            if (defer_fill(call, {call.buffer(memory), offset, size}, pattern, period)) {
                return CL_SUCCESS;
            }
            call.hand_over(memory, true);
            return call.forward({}, in_driver);
        });
}

/// Among deferred commands a marker or barrier is no command at all: its event is a mark.
template <class Call>
cl_int mark(cl_command_queue handle, cl_command_type type, bool is_valid, WaitList waits,
            cl_event* event, const Call& function) {
    return with_queue(handle, waits, event, function, [&](Enqueue& call, const auto& in_driver) {
        if (is_valid && !call.context().backlog.empty() && !call.obstacle() &&
            call.defer(type, [] {})) {
            return CL_SUCCESS;
        }
        call.needs_wait_list();
        return call.forward({}, in_driver);
    });
}

template <auto Entry, cl_command_type Type>
cl_int mark_after(cl_command_queue queue, cl_uint count, const cl_event* list, cl_event* event) {
    return mark(queue, Type, true, {count, list}, event,
                [&](auto... ordering) { return (driver.*Entry)(queue, ordering...); });
}

// The three of OpenCL 1.1.

cl_int enqueue_marker(cl_command_queue queue, cl_event* event) {
    return mark(queue, CL_COMMAND_MARKER, event != nullptr, {}, event,
                [&](auto...) { return driver.clEnqueueMarker(queue, event); });
}

cl_int enqueue_barrier(cl_command_queue queue) {
    return mark(queue, CL_COMMAND_BARRIER, true, {}, nullptr,
                [&](auto...) { return driver.clEnqueueBarrier(queue); });
}

cl_int enqueue_wait(cl_command_queue queue, cl_uint count, const cl_event* list) {
    return mark(queue, CL_COMMAND_BARRIER, count > 0, {count, list}, nullptr,
                [&](cl_uint kept, const cl_event* events, cl_event*) {
                    return driver.clEnqueueWaitForEvents(queue, kept, events);
                });
}

} // namespace

void intercept_transfers() {
    intercept<&Table::clEnqueueReadBuffer,
              transfer_with_host<&Table::clEnqueueReadBuffer, void*>>();
    intercept<&Table::clEnqueueWriteBuffer,
              transfer_with_host<&Table::clEnqueueWriteBuffer, const void*>>();
    intercept<&Table::clEnqueueCopyBuffer, copy_buffer>();
    intercept<&Table::clEnqueueFillBuffer, fill_buffer>();
    intercept<&Table::clEnqueueMarkerWithWaitList,
              mark_after<&Table::clEnqueueMarkerWithWaitList, CL_COMMAND_MARKER>>();
    intercept<&Table::clEnqueueBarrierWithWaitList,
              mark_after<&Table::clEnqueueBarrierWithWaitList, CL_COMMAND_BARRIER>>();
    intercept<&Table::clEnqueueMarker, enqueue_marker>();
    intercept<&Table::clEnqueueBarrier, enqueue_barrier>();
    intercept<&Table::clEnqueueWaitForEvents, enqueue_wait>();
}

} // namespace clmulti::detail::layer
