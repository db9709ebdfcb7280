// Fixtures whose runtimes last from test to test, since drivers take long to start and to compile.
#pragma once

#include "support/checks.hpp"
#include "support/rig.hpp"
#include "support/scoped.hpp"

using namespace clmulti;
using namespace support;

/// The size of most launches. PoCL compiles a kernel again for each new work-group size.
inline constexpr std::size_t n = 256;

/// A simulator claims to be so slow that merging even the smallest launches seldom pays.
inline bool merges_freely() { return !on_simulator(); }

/// The change in one count since this was made.
class Counting {
public:
    explicit Counting(Runtime runtime) : rt_(std::move(runtime)) {}
    std::uint64_t operator()(std::uint64_t Stats::*count) const {
        return rt_.stats().*count - before_.*count;
    }
    std::size_t devices_used() const;

private:
    Runtime rt_;
    Stats before_ = rt_.stats();
};

class SharedRig : public testing::Test, public Rig {
protected:
    explicit SharedRig(const Options& options);
    void TearDown() override { EXPECT_NO_THROW(rt.wait()); }
};

/// Ends the shared runtimes. A test that sets environment variables needs this, since their
/// background compiles read the environment.
class NoRuntime : public testing::Test {
protected:
    NoRuntime();
};

class OneDevice : public SharedRig {
protected:
    OneDevice() : SharedRig(one_device()) {}
};

class SeveralDevices : public SharedRig {
protected:
    SeveralDevices() : SharedRig(several_devices()) {}
};

/// Options for one device, with one more set.
template <class T, class U> Options one_device_with(std::optional<T> Options::*field, U value) {
    Options options = one_device();
    options.*field = value;
    return options;
}
