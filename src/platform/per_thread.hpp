// An object for each thread, of a type that has a destructor.
#pragma once

#if defined(_WIN32)
#include <windows.h>
#endif

namespace clmulti::detail {

/// This thread's `T`, which is made at its first use and goes when the thread ends. Null if there
/// can be none, as when a static object's destructor runs after the main thread's have gone.
template <class T> T* per_thread() {
#if defined(_WIN32)
    // MinGW frees the memory of a thread_local object before it runs the object's destructor.
    struct Deleter {
        static void WINAPI run(void* object) { delete static_cast<T*>(object); }
    };
    static const DWORD slot = FlsAlloc(Deleter::run);
    if (FlsGetValue(slot) == nullptr) {
        if (T* const made = new T; !FlsSetValue(slot, made)) {
            delete made;
        }
    }
    return static_cast<T*>(FlsGetValue(slot));
#else
    constinit thread_local bool is_gone = false;
    struct Holder {
        ~Holder() { is_gone = true; }
        T object;
    };
    if (is_gone) {
        return nullptr;
    }
    thread_local Holder holder;
    return &holder.object;
#endif
}

} // namespace clmulti::detail
