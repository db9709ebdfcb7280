// Small programs whose start or end is under test. CHILD_SCENARIO names the one to run.
#include "support/opencl.hpp"
#include "support/rig.hpp"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <future>
#include <iostream>
#include <map>
#include <thread>

namespace {

using namespace std::chrono_literals;
using namespace support;

constexpr std::size_t n = 256;

std::string scenario() {
    const char* name = std::getenv("CHILD_SCENARIO");
    return name != nullptr ? name : "";
}

void require(bool holds, const std::string& what) {
    if (!holds) {
        std::cerr << "not so: " << what << '\n';
        std::_Exit(1);
    }
}

// The buffer is made first, so it goes after its runtime.
Words global_buffer;
const auto global_rig = scenario() == "global" ? std::make_unique<Rig>() : nullptr;

void start_work(const Rig& rig, const Words& y) {
    for (int i = 0; i < 50; ++i) {
        rig.rt.launch(rig.slow_copy, n, y, rig.zeros(n), scaled(2000, 1));
    }
}

void use_globals() {
    global_buffer = global_rig->rt.buffer(ramp(n));
    require(global_buffer.get(5) == 5, "a global buffer holds its values");
    start_work(*global_rig, global_buffer);
}

void exit_in_flight() {
    const Rig rig;
    start_work(rig, rig.zeros(n));
    std::exit(0);
}

void return_in_flight() {
    static const clmulti::Runtime rt;
    const Words y = rt.buffer<std::uint32_t>(1);
    rt.host(
        [](auto data) {
            std::this_thread::sleep_for(2500ms);
            data[0] = 7;
        },
        y);
    rt.host([](auto data) { std::cout << "saved " << data[0] << std::endl; }, y);
}

void return_behind_an_event() {
    static const clmulti::Runtime rt;
    rt.after(clCreateUserEvent(rt.device(0).native_context(), nullptr));
    rt.host([] {});
}

void exit_while_blocked() {
    const clmulti::Runtime rt;
    std::promise<void> never;
    rt.host([&] { never.get_future().wait(); });
    std::exit(0);
}

void load_on_a_thread() {
    const auto path =
        std::filesystem::read_symlink("/proc/self/exe").replace_filename("libplug_in.so");
    void* plug_in = nullptr;
    std::thread([&] {
        plug_in = dlopen(path.c_str(), RTLD_NOW);
        require(plug_in != nullptr, "the plug-in loads");
        reinterpret_cast<void (*)()>(dlsym(plug_in, "start"))();
    }).join();
    std::cout << "got " << reinterpret_cast<int (*)()>(dlsym(plug_in, "finish"))() << '\n';
}

/// While it is set, no thread but the main one gets memory.
std::atomic<bool> is_starving = false;
std::atomic<bool> has_starved = false;
thread_local bool is_main_thread = false;

void starve_the_dispatcher() {
    is_main_thread = true;
    const clmulti::Runtime rt;
    const Words y = rt.buffer<std::uint32_t>(1);
    is_starving = true;
    const clmulti::Event task = rt.host([](auto) {}, y);
    while (!has_starved) {
        std::this_thread::yield();
    }
    is_starving = false;
    for (const auto& wait : std::vector<std::function<void()>>{
             [&] { task.wait(); }, [&] { y.read(); }, [&] { rt.wait(); }}) {
        try {
            wait();
            require(false, "each wait throws");
        } catch (const std::bad_alloc&) {
            std::cout << "caught ";
        }
    }
}

void require_refusal(const std::function<void()>& call) {
    try {
        call();
    } catch (const clmulti::Error& error) {
        std::cout << error.what() << std::endl;
        return;
    }
    require(false, "use in a forked process is refused");
}

void use_after_fork() {
    auto rig = std::make_unique<Rig>();
    Words y = rig->zeros(n);
    clmulti::Event launched = rig->rt.launch(rig->add, n, y, 1);
    const pid_t child = fork();
    if (child == 0) {
        require_refusal([&] { rig->rt.launch(rig->add, n, y, 1); });
        require_refusal([&] { y.read(); });
        require_refusal([&] { rig->rt.wait(); });
        launched = {};
        y = {};
        rig = nullptr;
        std::_Exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    require(status == 0, "the forked process ends well");
    rig->rt.launch(rig->add, n, y, 1);
    require(y.read() == Values(n, 2), "the parent carries on");
}

void use_after_listing_and_fork() {
    clmulti::list_devices();
    const pid_t child = fork();
    if (child == 0) {
        require_refusal([] { const Rig rig; });
        require_refusal([] { clmulti::list_devices(); });
        std::_Exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    require(status == 0, "the forked process ends well");
}

/// Requires that `activity` takes less than this share of one core.
void require_quiet(const std::string& what, double share, const std::function<void()>& activity) {
    const auto start = std::chrono::steady_clock::now();
    const std::clock_t before = std::clock();
    activity();
    const double busy = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
    const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
    require(busy < share * wall.count(), what + " is quiet: " + std::to_string(busy) +
                                             " s of CPU in " + std::to_string(wall.count()) + " s");
}

void wait_quietly() {
    clmulti::Options options = one_device();
    // So that no compiler runs in the background.
    options.batching = false;
    options.cache_dir = "";
    const Rig rig(options);
    const Words x = rig.rt.buffer(ramp(n));
    const Words y = rig.zeros(n);
    const auto spin = [&](double turns) {
        const auto count = static_cast<std::uint32_t>(std::min(turns, 4e9));
        return rig.rt.timed([&] { rig.rt.launch(rig.slow_copy, n, x, y, count); }).count();
    };
    spin(1);
    if (first_device().kind == clmulti::DeviceKind::Gpu) {
        const double turns_in_a_second = 4e6 / spin(4e6);
        require_quiet("waiting for a kernel", 0.1, [&] { spin(2 * turns_in_a_second); });
    } else {
        const auto nap = [](auto time) {
            return [=](auto /*data*/) { std::this_thread::sleep_for(time); };
        };
        rig.rt.host(nap(100ms), y).wait();
        require_quiet("waiting for a task", 0.1, [&] { rig.rt.host(nap(500ms), y).wait(); });
    }
    require_quiet("idling", 0.02, [] { std::this_thread::sleep_for(500ms); });
}

/// A chain that hops between all devices at each step.
void hop() {
    const support::Rig rig({.devices = "portable"});
    const support::Words y = rig.zeros(n);
    constexpr std::uint32_t steps = 2000;
    for (std::size_t step = 0; step < steps; ++step) {
        rig.rt.device(step % rig.rt.device_count()).launch(rig.add, n, y, 1);
    }
    std::cout << y.get(0) << " steps on " << rig.rt.device_count() << " devices\n";
}

void list() {
    try {
        const clmulti::Runtime rt;
        std::cout << rt.device(0).name() << '\n';
    } catch (const clmulti::Error& error) {
        std::cout << error.what() << '\n';
    }
}

} // namespace

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
[[gnu::noinline]] void* operator new(std::size_t bytes) {
    const bool is_refused = is_starving && !is_main_thread;
    void* memory = is_refused ? nullptr : std::malloc(std::max<std::size_t>(bytes, 1));
    if (memory == nullptr) {
        has_starved = true;
        throw std::bad_alloc();
    }
    return memory;
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
    std::free(memory);
}
#endif

int main() try {
    const std::map<std::string, void (*)()> scenarios{{"global", use_globals},
                                                      {"exit", exit_in_flight},
                                                      {"return", return_in_flight},
                                                      {"blocked", exit_while_blocked},
                                                      {"gated", return_behind_an_event},
                                                      {"plug-in", load_on_a_thread},
                                                      {"starve", starve_the_dispatcher},
                                                      {"fork", use_after_fork},
                                                      {"list-fork", use_after_listing_and_fork},
                                                      {"quiet", wait_quietly},
                                                      {"hop", hop},
                                                      {"list", list}};
    scenarios.at(scenario())();
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
