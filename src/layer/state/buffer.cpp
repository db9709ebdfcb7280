#include "layer/state/buffer.hpp"

#include "core/transfers.hpp"

namespace clmulti::detail::layer {
namespace {

constexpr cl_mem_flags host_limits =
    CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY;

void include(ByteSet& set, ByteRange range) {
    if (!covers(set, range)) {
        set.add(interval_of(range));
    }
}

} // namespace

Buffer::Buffer(cl_mem created, Context& owner, cl_mem_flags given_flags, std::size_t bytes)
    : context(owner.shared_from_this()), handle(created, false), range{0, bytes},
      flags_(given_flags),
      keeping_(has_flag(CL_MEM_USE_HOST_PTR) ? Keeping::DriverOnly : Keeping::Undecided),
      has_contents_(has_flag(CL_MEM_COPY_HOST_PTR)) {
    context->shadows.programs_bytes += bytes;
    Headroom::note_created(bytes);
}

Buffer::Buffer(cl_mem created, Buffer& whole, cl_mem_flags given_flags, ByteRange part)
    : context(whole.context), handle(created, false), range(part),
      parent_(whole.shared_from_this()), flags_(given_flags | whole.flags_) {}

Buffer::~Buffer() {
    context->shadows.programs_bytes -= parent_ ? 0 : size();
    const Lock lock(context->mutex);
    drop_shadow();
    if (!parent_) {
        note_use();
        Headroom::note_freed(size());
    }
}

bool Buffer::admit() {
    Buffer& all = whole();
    if (all.keeping_ == Keeping::Undecided && all.mappings_ == 0) {
        if (context->policy.uses_times() && context->shadows.is_too_early_for(all.size())) {
            context->policy.note_unready();
            return false;
        }
        const std::shared_ptr<Core>& core = context->core();
        all.shadow_ = context->shadows.take(core, all.size(), context->backlog.begin());
        if (all.shadow_ && !context->runtime.headroom().add_shadow(all.size())) {
            context->shadows.give_back(std::move(all.shadow_), all.size(), context->backlog.end());
        }
        if (all.shadow_) {
            context->shadowed.insert(&all);
            all.keeping_ = Keeping::Shadowed;
            if (all.has_contents_) {
                include(all.newer_in_driver_, all.range);
            }
        } else {
            // With several devices the core would keep copies, which forwarded commands outdate.
            const bool is_alone = core->engine().devices().size() == 1;
            all.keeping_ = is_alone ? Keeping::InPlace : Keeping::DriverOnly;
        }
    }
    return all.mappings_ == 0 && all.keeping_ != Keeping::DriverOnly;
}

Bytes Buffer::for_core(Queue& queue, Mode mode) {
    Buffer& all = whole();
    if (all.keeping_ == Keeping::InPlace) {
        return {all.wrap().buffer.get(), range};
    }
    if (!all.newer_in_driver_.empty() && meets(all.newer_in_driver_, range)) {
        if (mode != Mode::Overwrite) {
            all.copy(&queue, all.newer_in_driver_ & interval_of(range), true);
        }
        all.newer_in_driver_.subtract(interval_of(range));
        all.is_all_newer_in_driver_ = false;
    }
    if (mode != Mode::Read) {
        include(all.newer_in_shadow_, range);
    }
    return {all.shadow_.get(), range};
}

void Buffer::for_driver(bool writes) {
    Buffer& all = whole();
    all.has_contents_ |= writes;
    all.note_use();
    if (!all.shadow_ || all.is_all_newer_in_driver_) {
        return;
    }
    // All at once, since no copy may write the cl_mem while the driver uses another part of it.
    if (!all.newer_in_shadow_.empty()) {
        all.copy(nullptr, all.newer_in_shadow_, false);
        all.newer_in_shadow_.clear();
    }
    if (writes) {
        include(all.newer_in_driver_, range);
        all.is_all_newer_in_driver_ = range == all.range;
    }
}

void Buffer::leave_to_driver() {
    for_driver(false);
    whole().drop_shadow();
    whole().keeping_ = Keeping::DriverOnly;
}

void Buffer::note_use() {
    if (!std::exchange(is_used_, true)) {
        Headroom::note_first_use(size());
    }
}

const HeldBytes& Buffer::wrap() {
    if (!wrap_.buffer) {
        note_use();
        wrap_ = wrap_memory(context->core(), handle, "the layer");
    }
    return wrap_;
}

void Buffer::copy(Queue* queue, const ByteSet& bytes, bool to_shadow) {
    const std::shared_ptr<Core>& core = context->core();
    const auto submit = [&](const Bytes& from, const Bytes& to) {
        const bool is_for_queue = queue != nullptr && to.buffer == shadow_.get();
        context->note_submitted(
            queue, submit_copy(from, to, is_for_queue ? queue->device_index() : device_at(0)));
    };
    // The core copies with kernels, and between devices through the host. The buffer's flags may
    // forbid both, but never a copy to or from another cl_mem.
    const bool needs_relay = has_flag(to_shadow ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY) ||
                             (has_flag(host_limits) && core->engine().devices().size() > 1);
    for (const Interval& interval : bytes) {
        const Bytes in_driver{wrap().buffer.get(), range_of(interval)};
        const Bytes in_shadow{shadow_.get(), range_of(interval)};
        const Bytes& from = to_shadow ? in_driver : in_shadow;
        const Bytes& to = to_shadow ? in_shadow : in_driver;
        if (needs_relay) {
            const HeldBytes relay =
                wrap_memory(core, create_buffer(context->handle, from.size()), "the layer");
            submit(from, relay);
            submit(relay, to);
        } else {
            submit(from, to);
        }
    }
}

void Buffer::drop_shadow() {
    if (shadow_) {
        context->shadowed.erase(this);
        context->runtime.headroom().remove_shadow(size());
        context->shadows.give_back(std::move(shadow_), size(), context->backlog.end());
    }
}

} // namespace clmulti::detail::layer
