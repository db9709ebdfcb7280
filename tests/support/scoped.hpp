// Things that a test sets up for the length of a scope.
#pragma once

#include <clmulti/runtime.hpp>

#include <filesystem>
#include <functional>
#include <future>
#include <optional>
#include <string>

namespace support {

/// Sets an environment variable, or with a null value removes it.
class ScopedVariable {
public:
    ScopedVariable(std::string name, const char* value);
    ~ScopedVariable();
    ScopedVariable(const ScopedVariable&) = delete;
    ScopedVariable& operator=(const ScopedVariable&) = delete;

private:
    std::string name_;
    std::optional<std::string> before_;
};

class TemporaryFolder {
public:
    TemporaryFolder();
    ~TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

std::string text_of(const std::filesystem::path& file);

/// Holds up work on a buffer until it is opened or destroyed.
class Gate {
public:
    template <class Usable> clmulti::Event block(const clmulti::Runtime& rt, const Usable& buffer) {
        return rt.host([opened = opened_](auto /*data*/) { opened.wait(); }, buffer);
    }
    void open() { promise_ = {}; }

private:
    std::promise<void> promise_;
    std::shared_future<void> opened_ = promise_.get_future().share();
};

/// Runs `work(0)` to `work(count - 1)` at once, and throws what they throw.
void on_threads(std::size_t count, const std::function<void(std::size_t)>& work);

/// Restarts the time after which the test program is ended as hung, with this description.
void note_progress(const std::string& description);

} // namespace support
