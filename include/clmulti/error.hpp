// The library's one exception type.
#pragma once

#include <clmulti/export.hpp>

#include <stdexcept>
#include <string>

namespace clmulti {

/// Misuse, thrown at the call, or failed work, thrown by whoever waits for it.
class CLMULTI_API Error : public std::runtime_error {
public:
    explicit Error(const std::string& message, int status = 0)
        : std::runtime_error(message), status_(status) {}

    /// The OpenCL status behind the error, or 0 when the driver had no part in it.
    int status() const noexcept { return status_; }

private:
    int status_;
};

} // namespace clmulti
