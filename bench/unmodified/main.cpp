// unmodified_programs [--quick]: runs plain OpenCL programs on request. worker.py describes the
// requests. The library serves only to choose the device.
#include "unmodified/jobs.hpp"

#include <nlohmann/json.hpp>

#include <dlfcn.h>

#include <iostream>

namespace clmulti::bench {
namespace {

using nlohmann::json;

/// Null without the layer.
json report_of_layer() {
    const char* path = std::getenv("OPENCL_LAYERS");
    void* layer = path == nullptr ? nullptr : dlopen(path, RTLD_NOW | RTLD_NOLOAD);
    void* report = layer == nullptr ? nullptr : dlsym(layer, "clmulti_layer_report");
    return report == nullptr ? json() : json::parse(reinterpret_cast<const char* (*)()>(report)());
}

class Server {
public:
    explicit Server(Target target) : target_(std::move(target)), kinds_(plain_jobs(target_)) {
#ifdef CLMULTI_BENCH_CLBLAST
        const std::vector<JobKind> more = clblast_jobs();
        kinds_.insert(kinds_.begin(), more.begin(), more.end());
#endif
    }

    json answer(const json& request) {
        const std::string verb = request.at(0);
        if (verb == "list") {
            return list();
        }
        if (verb == "open") {
            return open(request.at(1));
        }
        if (verb == "run") {
            return run(request.at(1));
        }
        return verb == "digest" ? digest() : report_of_layer();
    }

private:
    json list() const {
        json rows;
        for (const JobKind& kind : kinds_) {
            rows.push_back(kind.name);
        }
        return {{"rows", rows}, {"device", target_.device.name}};
    }

    json open(const std::string& name) {
        job_ = {};
        // Rows that differ only after the slash share their description.
        const std::string workload = name.substr(0, name.find('/'));
        if (std::exchange(workload_, workload) != workload) {
            of_workload_.clear();
        }
        job_ = kinds_.at(std::ranges::find(kinds_, name, &JobKind::name) - kinds_.begin())
                   .open(trial_);
        job_.restore();
        return {};
    }

    json run(std::size_t rounds) const {
        std::vector<double> seconds(rounds);
        for (double& round : seconds) {
            if (job_.restores_each_round) {
                job_.restore();
            }
            round = time_once(job_.run).count();
        }
        return seconds;
    }

    json digest() const {
        job_.restore();
        job_.run();
        const std::vector<float> values = job_.results();
        return std::hash<std::string_view>()(
            {reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes()});
    }

    Target target_;
    std::vector<JobKind> kinds_;
    Cache of_device_;
    Cache of_workload_;
    Trial trial_{target_, of_device_, of_device_, of_workload_};
    std::string workload_;
    Job job_;
};

} // namespace
} // namespace clmulti::bench

int main(int argc, char** argv) {
    try {
        const char* devices = std::getenv("CLMULTI_DEVICES");
        clmulti::bench::Server server(
            {.device = clmulti::select_devices(devices != nullptr ? devices : "").front(),
             .quick = argc > 1 && argv[1] == std::string_view("--quick")});
        for (std::string line; std::getline(std::cin, line);) {
            std::cout << server.answer(nlohmann::json::parse(line)) << std::endl;
        }
    } catch (const std::exception& error) {
        std::cerr << "unmodified_programs: " << clmulti::raw::describe(error) << '\n';
        return 1;
    }
}
