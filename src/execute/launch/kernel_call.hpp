// Sets a kernel's arguments and enqueues it.
#pragma once

#include "execute/enqueuer.hpp"
#include "program/build/built_kernel.hpp"

namespace clmulti::detail {

/// One argument, as the driver is given it.
struct ArgumentSlot {
    enum class Way : std::uint8_t { Bytes, Number, Local, Memory, Svm };

    Way way = Way::Number;
    std::uint32_t size = 0;
    /// The bytes' address, the number, the size of local memory, the `cl_mem` or the SVM address.
    std::uint64_t content = 0;

    friend bool operator==(const ArgumentSlot&, const ArgumentSlot&) = default;
};

/// NVIDIA's driver rejects a `cl_mem` or null for a parameter that was ever given an SVM pointer,
/// so each way of passing the pointers gets a kernel object of its own. It also crashes on an
/// object that was ever told of SVM that has since been freed, so objects are made anew after a
/// free. Not thread-safe.
class KernelObjects {
public:
    struct Object {
        const KernelForm* form = nullptr;
        /// A bit for each argument, modulo 64, that is an SVM pointer.
        std::uint64_t svm_arguments = 0;
        /// A declaration of SVM can be replaced, but not taken back.
        bool declares_svm = false;
        cl::Kernel kernel{};
        std::size_t svm_frees = 0;
        /// What it has been given, which need not be given again.
        std::vector<ArgumentSlot> arguments{};
        std::vector<void*> declared{};
    };

    Object& get(const KernelForm& form, std::uint64_t svm_arguments, bool declares_svm,
                std::size_t svm_frees);

private:
    std::vector<Object> objects_;
};

inline KernelObjects& objects_of(KernelState& kernel) {
    if (!kernel.objects) {
        kernel.objects = std::make_shared<KernelObjects>();
    }
    return *kernel.objects;
}

/// Arguments in order. Values are referred to, and must last until they are set.
class KernelCall {
public:
    using Way = ArgumentSlot::Way;

    void value(const void* bytes, std::size_t size) { add(Way::Bytes, bytes, size); }
    /// The first `size` bytes of the number's memory.
    void number(std::uint64_t value, std::size_t size = sizeof(std::uint64_t)) {
        slots_.push_back({Way::Number, static_cast<std::uint32_t>(size), value});
    }
    void local(std::size_t bytes) { slots_.push_back({Way::Local, 0, bytes}); }
    /// A null `address` or `memory` passes a null pointer.
    void svm(const void* address) { add(address != nullptr ? Way::Svm : Way::Memory, address); }
    void memory(cl_mem memory) { add(Way::Memory, memory); }
    /// The start of the place's allocation.
    void allocation(const Enqueuer& to, const Place& place) {
        if (place.kind == MemoryKind::Svm) {
            svm(place.allocation);
        } else {
            memory(to.handle_of(place));
        }
    }
    /// From a launch's argument words, in which a pointer is an SVM address.
    void argument(const Parameter& parameter, const Word* words);

    /// SVM allocations that the kernel reaches by their addresses.
    void reaches(std::span<void* const> allocations) { reached_ = allocations; }
    /// The arguments for `clmulti_slab_parameters` of cl/library/table.cl.
    void slabs(const Enqueuer& to, std::span<void* const> addresses);
    /// Whichever of those two the device needs for a table that points into these.
    void allocations(const Enqueuer& to, std::span<void* const> addresses) {
        if (to.device().info.has_svm) {
            reaches(addresses);
        } else {
            slabs(to, addresses);
        }
    }
    /// The kernel must not run if this command, which may be null, has failed. Some drivers go on
    /// with a queue after a failure, and a table that did not arrive is full of wild pointers.
    void needs(cl_event command) { needed_ = command; }

    void enqueue(const Enqueuer& to, KernelObjects& objects, const KernelForm& form,
                 const Range& range) const;

private:
    void add(Way way, const void* pointer, std::size_t size = sizeof(void*)) {
        svm_arguments_ ^= std::uint64_t{way == Way::Svm} << slots_.size() % 64;
        slots_.push_back(
            {way, static_cast<std::uint32_t>(size), reinterpret_cast<std::uintptr_t>(pointer)});
    }
    void set_arguments(KernelObjects::Object& object) const;

    SmallVector<ArgumentSlot, 24> slots_;
    std::uint64_t svm_arguments_ = 0;
    std::span<void* const> reached_;
    cl_event needed_ = nullptr;
};

} // namespace clmulti::detail
