#include "strict_driver/driver.hpp"

#include "strict_driver/machine.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>

namespace strict {
namespace {

/// How long a test waits for something that should take no time.
constexpr std::chrono::seconds patience{60};

struct CurrentSlot {
    std::mutex mutex;
    std::shared_ptr<Machine> machine;
};

/// Never destroyed, as OpenCL may be called while the program ends.
CurrentSlot& current_slot() {
    static auto* const slot = new CurrentSlot;
    return *slot;
}

std::shared_ptr<Machine> make_current(std::shared_ptr<Machine> machine) {
    const std::scoped_lock lock(current_slot().mutex);
    return std::exchange(current_slot().machine, std::move(machine));
}

bool run_until(Machine& machine, const std::function<bool()>& reached) {
    Machine::Lock lock(machine.mutex);
    return machine.changed.wait_for(lock, patience, [&] {
        while (!reached() && machine.step()) {
        }
        return reached();
    });
}

} // namespace

std::string describe(const Settings& settings) {
    const Facts facts = facts_under(settings);
    const std::array dependants{"", " that runs dependants", " that fails commands alone"};
    return fmt::format("strict driver in the pose {}{}{}{}", name_of(settings.pose),
                       facts.has_svm ? "" : " without SVM",
                       settings.refuse_pinned ? " without pinned memory" : "",
                       dependants.at(static_cast<std::size_t>(facts.dependants)));
}

Facts facts_under(const Settings& settings) {
    Facts facts = facts_of(settings.pose);
    facts.has_svm &= !settings.hide_svm;
    facts.dependants = settings.dependants.value_or(facts.dependants);
    if (settings.amend) {
        settings.amend(facts);
    }
    return facts;
}

std::shared_ptr<Machine> Machine::current() {
    const std::scoped_lock lock(current_slot().mutex);
    return current_slot().machine;
}

Driver::Driver(const Settings& settings) : machine_(std::make_shared<Machine>(settings)) {
    EXPECT_EQ(make_current(machine_), nullptr) << "one Driver at a time";
    if (machine_->facts.runs_unprompted) {
        device_ = std::thread([this] { machine_->run_unprompted(); });
    }
}

Driver::~Driver() {
    {
        Machine::Lock lock(machine_->mutex);
        // A runtime whose last handle a task held is ended by a thread that nobody joins.
        machine_->changed.wait_for(lock, std::chrono::seconds(5), [&] {
            while (machine_->step()) {
            }
            return machine_->counts.empty();
        });
        machine_->stopping = true;
        machine_->changed.notify_all();
    }
    if (device_.joinable()) {
        device_.join();
    }
    for (const std::string& rule : take_violations()) {
        ADD_FAILURE() << describe(machine_->settings) << ": " << rule;
    }
    EXPECT_EQ(live_objects(), "") << "leaked under the " << describe(machine_->settings);
    make_current(nullptr);
}

std::vector<std::string> Driver::take_violations() {
    const std::scoped_lock lock(machine_->mutex);
    return std::exchange(machine_->violations, {});
}

std::string Driver::live_objects() const {
    const std::scoped_lock lock(machine_->mutex);
    std::map<std::string, std::size_t> by_type;
    for (const auto& [handle, counted] : machine_->counts) {
        ++by_type[counted.type];
    }
    std::string text;
    for (const auto& [type, count] : by_type) {
        text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, type);
    }
    return text;
}

std::size_t Driver::most_live_events() const {
    const std::scoped_lock lock(machine_->mutex);
    return machine_->most_live_events;
}

std::size_t Driver::calls() const {
    const std::scoped_lock lock(machine_->mutex);
    return machine_->calls;
}

std::size_t Driver::polls() const {
    const std::scoped_lock lock(machine_->mutex);
    return machine_->polls;
}

std::size_t Driver::flushes() const {
    const std::scoped_lock lock(machine_->mutex);
    return machine_->flushes;
}

void Driver::hold(const std::string& name) {
    const std::scoped_lock lock(machine_->mutex);
    machine_->command_to_hold.arm(name, 0);
}

void Driver::let_go() {
    const std::scoped_lock lock(machine_->mutex);
    machine_->command_to_hold = {};
    for (const Queue& queue : machine_->queues) {
        for (const CommandPtr& command : queue.live) {
            command->held = false;
        }
    }
    machine_->changed.notify_all();
}

bool Driver::await(const std::string& name, std::size_t count) {
    return run_until(*machine_, [&] {
        std::size_t ended = 0;
        for (const auto& [full_name, times] : machine_->ended_by_name) {
            ended += full_name.find(name) != std::string::npos ? times : 0;
        }
        return ended >= count;
    });
}

bool Driver::await_held() {
    return run_until(*machine_, [&] { return !machine_->command_to_hold.armed(); });
}

void Driver::fail_call(std::size_t skip) {
    const std::scoped_lock lock(machine_->mutex);
    machine_->call_to_fail.arm("", skip);
}

void Driver::fail_command(const std::string& name, std::size_t skip) {
    const std::scoped_lock lock(machine_->mutex);
    machine_->command_to_fail.arm(name, skip);
}

std::string Driver::injected() const {
    const std::scoped_lock lock(machine_->mutex);
    return machine_->injected;
}

void Driver::lack_memory_from(std::size_t bytes) {
    const std::scoped_lock lock(machine_->mutex);
    machine_->lacking_from = bytes;
}

void Driver::limit_memory(std::size_t bytes) {
    const std::scoped_lock lock(machine_->mutex);
    machine_->memory_limit = bytes;
}

} // namespace strict
