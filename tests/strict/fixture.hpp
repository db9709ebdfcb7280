// A runtime under the strict driver.
#pragma once

#include "strict_driver/driver.hpp"
#include "support/checks.hpp"
#include "support/rig.hpp"

using namespace clmulti;
using namespace support;

inline constexpr std::size_t n = 256;
/// Enough for the library to take slow_copy for slow, and give it a queue to itself.
inline constexpr std::uint32_t many_turns = 20'000;

/// One launch is one command here, so that a test can hold or fail it.
inline Options unbatched() {
    Options options = one_device();
    options.batching = false;
    return options;
}

struct WithDriver {
    strict::Driver driver;
};

/// The driver is made before the runtime, and goes after it.
struct StrictRig : WithDriver, Rig {
    explicit StrictRig(const strict::Settings& settings = {}, const Options& options = unbatched())
        : WithDriver{strict::Driver(settings)}, Rig(options) {}
    ~StrictRig() { driver.let_go(); }

    /// A buffer that is on the device already, so that using it takes no other command.
    Words resident(const Values& values) const {
        Words buffer = rt.buffer(values);
        rt.launch(add, n, buffer, 0).wait();
        return buffer;
    }
};
