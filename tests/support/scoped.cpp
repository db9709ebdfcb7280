#include "support/scoped.hpp"

#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>
#include <vector>

namespace support {
namespace {

void set_variable(const std::string& name, const char* value) {
#if defined(_WIN32)
    _putenv_s(name.c_str(), value != nullptr ? value : "");
#else
    if (value != nullptr) {
        setenv(name.c_str(), value, 1);
    } else {
        unsetenv(name.c_str());
    }
#endif
}

} // namespace

ScopedVariable::ScopedVariable(std::string name, const char* value) : name_(std::move(name)) {
    if (const char* before = std::getenv(name_.c_str())) {
        before_ = before;
    }
    set_variable(name_, value);
}

ScopedVariable::~ScopedVariable() { set_variable(name_, before_ ? before_->c_str() : nullptr); }

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::temp_directory_path() /
            ("clmulti-test-" + std::to_string(std::random_device()()))) {
    std::filesystem::create_directory(path_);
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::string text_of(const std::filesystem::path& file) {
    std::ostringstream text;
    text << std::ifstream(file).rdbuf();
    return text.str();
}

void on_threads(std::size_t count, const std::function<void(std::size_t)>& work) {
    std::vector<std::future<void>> threads(count);
    for (std::size_t i = 0; i < count; ++i) {
        threads[i] = std::async(std::launch::async, work, i);
    }
    for (auto& thread : threads) {
        thread.get();
    }
}

} // namespace support
