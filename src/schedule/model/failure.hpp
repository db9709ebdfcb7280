// Why a piece of work, and all that needs its results, did not happen.
#pragma once

#include <exception>
#include <memory>

namespace clmulti::detail {

/// Shared by everything that it spoils, so that it is reported as unseen at most once.
struct Failure {
    std::exception_ptr error;
    bool seen = false;
    bool listed = false;
};

using FailurePtr = std::shared_ptr<Failure>;

inline FailurePtr make_failure(std::exception_ptr error) {
    return std::make_shared<Failure>(Failure{std::move(error)});
}

} // namespace clmulti::detail
