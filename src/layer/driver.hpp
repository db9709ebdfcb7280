// The way from the layer to the driver.
//
// A call of one of the loader's functions would come back into the layer. So the layer does not
// link the loader. It has private functions of the same names, for the library's core and for
// itself, which use the table that the loader gave it.
#pragma once

#include "platform/opencl.hpp"

#include <CL/cl_icd.h>

#include <cstring>

namespace clmulti::detail::layer {

/// The functions below the layer: the driver's, or the next layer's.
extern cl_icd_dispatch driver;

void connect_driver(const cl_icd_dispatch& table, std::size_t entries);

/// The driver's answer to a `clGet...Info` call, or `fallback` if it has none.
template <class Value, class Handle>
Value ask(cl_int (*get_info)(Handle, cl_uint, std::size_t, void*, std::size_t*), Handle handle,
          cl_uint name, Value fallback = {}) {
    std::array<Value, 1> value{};
    return get_info(handle, name, sizeof value, &value, nullptr) == CL_SUCCESS ? value[0]
                                                                               : fallback;
}

/// Where the caller of a `clGet...Info` function wants its answer.
struct Question {
    std::size_t room = 0;
    void* value = nullptr;
    std::size_t* size = nullptr;

    template <class Value> cl_int answer(const Value& with) const {
        constexpr std::size_t bytes = sizeof(std::array<Value, 1>);
        if (value != nullptr) {
            if (room < bytes) {
                return CL_INVALID_VALUE;
            }
            std::memcpy(value, &with, bytes);
        }
        if (size != nullptr) {
            *size = bytes;
        }
        return CL_SUCCESS;
    }
};

} // namespace clmulti::detail::layer
