#include "probe/run/supervisor.hpp"

#include "probe/judge/advice.hpp"
#include "probe/report/json.hpp"
#include "probe/run/child.hpp"
#include "probe/run/drivers.hpp"
#include "probe/run/environment.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace clmulti::probe {
namespace {

constexpr double longest_listing_s = 20;

Failure failure_of(const ChildEnd& end, const std::string& stage) {
    if (end.stopped_after_s) {
        return {Failure::Kind::Timeout, stage,
                fmt::format("stopped after {} s. The driver hangs, or the work needs a higher "
                            "--time-limit",
                            *end.stopped_after_s),
                end.output};
    }
    return {Failure::Kind::Crash, stage, "the process crashed with " + end.status, end.output};
}

class Supervisor {
public:
    Supervisor(const Settings& settings, const std::vector<std::string>& command,
               const std::function<void(const std::string&)>& show_progress)
        : settings_(settings), command_(command), show_progress_(show_progress) {
        report_.clmulti_version = CLMULTI_VERSION;
        report_.environment = variables_that_matter(current_environment());
    }

    Report run() {
        start();
        if (!settings_.list) {
            for (std::size_t i = 0; i < report_.devices.size(); ++i) {
                finish_device(report_.devices[i], i == 0);
            }
            run_together();
            draw_conclusions(report_);
        }
        return report_;
    }

private:
    /// The child's last word. If it died, that is among its failures.
    Progress run_job(Job job, const std::string& devices, EnvironmentChanges changes = {}) const {
        std::vector<std::string> command = command_;
        command.insert(command.begin() + 1,
                       {"--worker", std::to_string(static_cast<int>(job)), devices});
        if (working_drivers_) {
            changes.merge(working_drivers_->environment());
        }
        Progress last{"listing the devices", false, {}};
        const bool one_device = job == Job::Device || job == Job::Trial;
        const auto on_line = [&](std::string_view line) {
            last = decode(line).value_or(last);
            if (!last.finished) {
                show_progress_(one_device && !last.report.devices.empty()
                                   ? fmt::format("device {}: {}", last.report.devices.front().index,
                                                 last.stage)
                                   : last.stage);
            }
        };
        show_progress_(last.stage);
        const ChildEnd end = run_child(
            command, changes,
            {std::min(settings_.time_limit_s, longest_listing_s), settings_.time_limit_s}, on_line);
        if (!last.finished) {
            (one_device && !last.report.devices.empty() ? last.report.devices.front().failures
                                                        : last.report.failures)
                .push_back(failure_of(end, last.stage));
        }
        return last;
    }

    /// The child that lists the devices goes on to measure the first, since loading a GPU's driver
    /// takes longer than its verdict.
    void start() {
        const Job job = settings_.list ? Job::List : Job::Device;
        Progress first = run_job(job, settings_.devices);
        if (!first.finished && first.report.devices.empty() && leave_out_broken_drivers()) {
            first = run_job(job, settings_.devices);
        }
        report_.devices = first.report.devices;
        add_failures(first.report.failures, report_.failures);
        if (!report_.devices.empty()) {
            for (const Failure& failure : report_.devices.front().failures) {
                if (failure.kind == Failure::Kind::Usage) {
                    throw UsageError(failure.message);
                }
            }
        }
    }

    /// The loader starts every driver at once, so one that dies takes the list along. Says whether
    /// any was found out.
    bool leave_out_broken_drivers() {
        auto registered = registered_drivers();
        auto named = named_drivers();
        std::erase_if(registered, [&](const std::filesystem::path& driver) {
            return dies_alone(DriverFolder({driver}), driver.string());
        });
        std::erase_if(named, [&](const std::string& driver) {
            return dies_alone(DriverFolder({}, {driver}), driver);
        });
        if (!report_.failures.empty()) {
            working_drivers_.emplace(registered, named);
        }
        return working_drivers_.has_value();
    }

    bool dies_alone(const DriverFolder& driver, const std::string& name) {
        const Progress listing = run_job(Job::List, "all", driver.environment());
        if (!listing.finished) {
            report_.failures.emplace_back(listing.report.failures.back()).stage =
                "loading the driver " + name;
        }
        return !listing.finished;
    }

    void finish_device(DeviceReport& device, bool measured) const {
        const std::string index = std::to_string(device.index);
        if (!measured) {
            const Report found = run_job(Job::Device, index).report;
            if (!found.devices.empty()) {
                device = found.devices.front();
            }
            add_failures(found.failures, device.failures);
        }
        if (!device.concurrency) {
            device.concurrency.emplace().reason = "The measurement failed.";
        }
        std::optional<Trial> trial = trial_for(device, report_.environment);
        if (!trial || settings_.quick) {
            return;
        }
        // A setting that makes the driver fail is merely not worth advising.
        const Report tried = run_job(Job::Trial, index, {{trial->variable, trial->value}}).report;
        if (!tried.devices.empty() && tried.devices.front().concurrency) {
            trial->verdict = tried.devices.front().concurrency->verdict;
            trial->at_once = tried.devices.front().concurrency->at_once;
            trial->factors = tried.devices.front().factors;
            device.trial = trial;
        }
    }

    void run_together() {
        std::vector<std::size_t> sound;
        for (const DeviceReport& device : report_.devices) {
            if (device.failures.empty()) {
                sound.push_back(device.index);
            }
        }
        if (sound.size() < 2 || settings_.quick) {
            return;
        }
        std::ranges::sort(sound);
        const Report found =
            run_job(Job::Together, fmt::format("{}", fmt::join(sound, ","))).report;
        report_.together = found.together;
        add_failures(found.failures, report_.failures);
    }

    static void add_failures(const std::vector<Failure>& from, std::vector<Failure>& to) {
        to.insert(to.end(), from.begin(), from.end());
    }

    const Settings& settings_;
    const std::vector<std::string>& command_;
    const std::function<void(const std::string&)>& show_progress_;
    std::optional<DriverFolder> working_drivers_;
    Report report_;
};

} // namespace

Report probe_devices(const Settings& settings, const std::vector<std::string>& command,
                     const std::function<void(const std::string&)>& show_progress) {
    return Supervisor(settings, command, show_progress).run();
}

} // namespace clmulti::probe
