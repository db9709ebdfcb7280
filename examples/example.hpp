// What every example shares: checking an answer, and turning a failure into an exit status.
#pragma once

#include <clmulti/clmulti.hpp>

#include <iostream>

namespace example {

inline void require(bool holds, const std::string& claim) {
    if (!holds) {
        throw std::runtime_error("wrong answer: expected that " + claim);
    }
}

inline int exit_status_of(void (*body)()) {
    try {
        body();
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}

} // namespace example
