// What all of the strict driver's `clEnqueue...` functions share.
#pragma once

#include "strict_driver/machine.hpp"

namespace strict {

struct Submission {
    cl_command_queue queue = nullptr;
    cl_uint wait_count = 0;
    const cl_event* waits = nullptr;
    cl_event* event = nullptr;
    cl_bool blocking = CL_FALSE;
};

/// Adds a command to its queue. It is named after the call unless `name` is given.
cl_int submit(Call& call, const Submission& submission, std::vector<Access> accesses,
              std::function<cl_int(Command&)> action, const std::string& name = {});

} // namespace strict
