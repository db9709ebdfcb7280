// An OpenCL driver that behaves as badly as the specification allows, on top of a real one.
#pragma once

#include "strict_driver/poses.hpp"

#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace strict {

class Machine;

struct Settings {
    std::uint64_t seed = 1;
    Pose pose = Pose::Themselves;
    bool hide_svm = false;
    bool refuse_pinned = false;
    /// Unset, as the pose has it.
    std::optional<Dependants> dependants{};
    /// Changes the pose's facts, to try one limit by itself.
    std::function<void(Facts&)> amend{};
};

std::string describe(const Settings& settings);
Facts facts_under(const Settings& settings);

/// While one exists, the program's OpenCL calls go through it; otherwise straight to the loader.
/// Objects made under it must go before it does. Each broken rule or leak fails the current test.
///
/// Commands are chosen by a part of their name: the kernel's, or else the enqueue function's.
/// A kernel is taken to write a `cl_mem` unless the parameter is const or named `source...`.
class Driver {
public:
    explicit Driver(const Settings& settings = {});
    ~Driver();
    Driver(const Driver&) = delete;
    Driver& operator=(const Driver&) = delete;

    /// The rules broken so far, which then no longer fail the test.
    std::vector<std::string> take_violations();
    /// What has not been released, as `2 cl_mem, 1 cl_event`.
    std::string live_objects() const;
    std::size_t most_live_events() const;
    /// Calls that could have failed. Polling one event counts once.
    std::size_t calls() const;
    std::size_t polls() const;
    /// Flushes that had commands to pass on.
    std::size_t flushes() const;

    /// The next command of that name does not run until let_go().
    void hold(const std::string& name);
    void let_go();
    /// Runs flushed commands until `count` of that name have ended. False if they never arrive.
    bool await(const std::string& name, std::size_t count = 1);
    /// Waits until the command to hold has been enqueued. False if it never is.
    bool await_held();

    /// Makes one call, or one command of that name, fail after `skip` others have succeeded.
    void fail_call(std::size_t skip);
    void fail_command(const std::string& name, std::size_t skip = 0);
    /// The name of what was made to fail; empty while nothing has.
    std::string injected() const;
    /// Allocations of at least this size succeed, and every command that names them is refused.
    void lack_memory_from(std::size_t bytes);
    /// As if other processes had taken all but this much of the devices' memory. SVM takes its part
    /// when it is allocated, and a `cl_mem` when a command first names it.
    void limit_memory(std::size_t bytes);

private:
    std::shared_ptr<Machine> machine_;
    std::thread device_;
};

} // namespace strict
