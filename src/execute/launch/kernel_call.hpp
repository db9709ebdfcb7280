// Sets a kernel's arguments and enqueues it.
#pragma once

#include "execute/enqueuer.hpp"
#include "program/build/built_kernel.hpp"

namespace clmulti::detail {

/// NVIDIA's driver rejects a `cl_mem` or null for a parameter that was ever given an SVM pointer,
/// so each way of passing the pointers gets a kernel object of its own. It also crashes on an
/// object that was ever told of SVM that has since been freed, so objects are made anew after a
/// free. Not thread-safe.
class KernelObjects {
public:
    /// `ways` has a letter for each argument.
    cl_kernel get(const KernelForm& form, const std::string& ways, bool declares_svm,
                  std::size_t svm_frees);

private:
    struct Entry {
        const KernelForm* form;
        std::string ways;
        /// A declaration of SVM can be replaced, but not taken back.
        bool declares_svm;
        cl::Kernel kernel{};
        std::size_t svm_frees = 0;
    };
    std::vector<Entry> entries_;
};

/// Arguments in order. Values are referred to, and must last until they are set.
class KernelCall {
public:
    void value(const void* bytes, std::size_t size) { add('v', {bytes, size}); }
    void number(std::uint64_t value) { add('n', {nullptr, value}); }
    void local(std::size_t bytes) { add('v', {nullptr, bytes}); }
    /// A null `address` or `memory` passes a null pointer.
    void svm(const void* address) { add(address != nullptr ? 's' : 'm', {address, 0}); }
    void memory(cl_mem memory) { add('m', {memory, 0}); }
    /// The start of the place's allocation.
    void allocation(const Place& place) {
        add(place.kind == MemoryKind::Svm ? 's' : 'm', {place.allocation, 0});
    }

    /// SVM allocations that the kernel reaches through a table.
    void reaches(std::span<void* const> allocations) { reached_ = allocations; }

    void enqueue(const Enqueuer& to, KernelObjects& objects, const KernelForm& form,
                 const Range& range) const {
        enqueue_as_set(to, set_arguments(to, objects, form), range);
    }

    /// Returns the kernel object that now has the arguments.
    cl_kernel set_arguments(const Enqueuer& to, KernelObjects& objects,
                            const KernelForm& form) const;
    static void enqueue_as_set(const Enqueuer& to, cl_kernel kernel, const Range& range);

private:
    struct Slot {
        Slot(const void* address, std::uint64_t bytes) : pointer(address), size(bytes) {}
        const void* pointer;
        std::uint64_t size;
    };

    void add(char way, const Slot& slot) {
        ways_.push_back(way);
        slots_.emplace_back(slot.pointer, slot.size);
    }

    std::string ways_;
    boost::container::small_vector<Slot, 16> slots_;
    std::span<void* const> reached_;
};

} // namespace clmulti::detail
