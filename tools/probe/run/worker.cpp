#include "probe/run/worker.hpp"

#include "probe/measure/axpy_sin.hpp"
#include "probe/measure/concurrency.hpp"
#include "probe/measure/event_waits.hpp"
#include "probe/measure/together.hpp"
#include "probe/measure/transfers.hpp"
#include "probe/measure/user_kernel.hpp"
#include "probe/report/json.hpp"
#include "probe/run/system.hpp"

#include <cstdio>
#include <cstdlib>
#include <thread>

namespace clmulti::probe {
namespace {

DeviceReport identify(const DeviceInfo& device) {
    constexpr std::array kinds{"gpu", "accelerator", "cpu", "simulator"};
    DeviceReport report;
    report.index = device.index;
    report.name = device.name;
    report.vendor = device.vendor;
    report.platform = device.platform;
    report.version = device.version;
    report.driver_version = device.driver_version;
    report.kind = kinds.at(static_cast<std::size_t>(device.kind));
    report.compute_units = device.compute_units;
    report.memory_bytes = device.memory_bytes;
    return report;
}

class Worker {
public:
    explicit Worker(const Settings& settings) : settings_(settings) {}

    void run() {
        progress_.stage = "listing the devices";
        attempt([&] { devices_ = select_devices(settings_.devices); });
        std::ranges::transform(devices_, std::back_inserter(progress_.report.devices), identify);
        if (settings_.job == Job::Together && !devices_.empty()) {
            attempt([&] {
                measure_together(devices_, progress_.report.together.emplace(),
                                 [&](const std::string& name) { announce(name); });
            });
        } else if (settings_.job != Job::List && !devices_.empty()) {
            failures_ = &progress_.report.devices.front().failures;
            measure_device(devices_.front(), progress_.report.devices.front());
        }
        progress_.finished = true;
        announce("");
    }

private:
    void announce(const std::string& name) {
        progress_.stage = name;
        std::fputs(encode(progress_).c_str(), messages_);
        std::fflush(messages_);
    }

    /// Records a failure, so that the stages that do not need this one can go on.
    bool attempt(const std::function<void()>& work) {
        try {
            work();
            return true;
        } catch (const UsageError& error) {
            failures_->push_back({Failure::Kind::Usage, progress_.stage, error.what()});
        } catch (const std::exception& error) {
            failures_->push_back({Failure::Kind::Error, progress_.stage, raw::describe(error)});
        }
        return false;
    }

    bool stage(const std::string& name, const std::function<void()>& work) {
        announce(name);
        return attempt(work);
    }

    void measure_device(const DeviceInfo& device, DeviceReport& report) {
        const bool trial = settings_.job == Job::Trial;
        const bool has_kernel = settings_.user_kernel && !trial;
        if (has_kernel &&
            !stage("building your kernel", [&] { check_user_kernel(device, settings_); })) {
            return;
        }
        if (!stage("opening the device",
                   [&] { spinner_.emplace(raw::open(device), device.kind); })) {
            return;
        }
        stage("measuring concurrency",
              [&] { report.concurrency = measure_concurrency(*spinner_, device); });
        const Verdict verdict = report.concurrency.value_or(Concurrency{}).verdict;
        // A trial on a CPU changes the number of threads, which the sweep shows by itself.
        if (trial ? device.kind == DeviceKind::Gpu : !settings_.quick) {
            stage("measuring what changes overlap",
                  [&] { report.factors = measure_factors(*spinner_, device, verdict); });
        }
        if (!trial && !settings_.quick) {
            stage("measuring waits for events",
                  [&] { report.event_waits = measure_event_waits(*spinner_); });
            stage("measuring launches", [&] { report.launch = measure_launch_cost(*spinner_); });
            stage("measuring copies",
                  [&] { report.transfers = measure_transfers(*spinner_, device); });
            measure_axpy_sin(device, report);
        }
        if (has_kernel) {
            stage(user_kernel_stage,
                  [&] { report.user_kernel = measure_user_kernel(device, settings_, verdict); });
        }
    }

    void measure_axpy_sin(const DeviceInfo& device, DeviceReport& report) {
        std::optional<AxpySinTest> test;
        if (!stage("preparing axpy-sin", [&] { test.emplace(spinner_->session(), settings_); })) {
            return;
        }
        AxpySin& result = report.axpy_sin.emplace(test->shape());
        stage("running axpy-sin in plain OpenCL", [&] { test->time_plain_opencl(result); });
        stage("running axpy-sin on the host", [&] { test->time_host_loop(result); });
        stage("running axpy-sin through clmulti",
              [&] { result.clmulti_ms = test->clmulti_ms(device); });
    }

    const Settings& settings_;
    std::FILE* messages_ = take_standard_output();
    Progress progress_;
    std::vector<Failure>* failures_ = &progress_.report.failures;
    std::vector<DeviceInfo> devices_;
    std::optional<Spinner> spinner_;
};

} // namespace

void run_worker(const Settings& settings) {
    // Ends a hung child whose parent was killed before it could.
    std::thread([limit = std::chrono::duration<double>(settings.time_limit_s + 10)] {
        std::this_thread::sleep_for(limit);
        std::_Exit(EXIT_FAILURE);
    }).detach();
    crash_quietly();
    Worker worker(settings);
    worker.run();
    // All is sent, and some drivers hang or crash as they unload.
    std::_Exit(EXIT_SUCCESS);
}

} // namespace clmulti::probe
