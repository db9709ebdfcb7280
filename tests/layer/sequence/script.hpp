// The random choices of a sequence, and the record of what it did and saw.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace layer_test {

using Word = std::uint32_t;

/// A line for each call and each observation. It must not depend on timing or on addresses.
using Transcript = std::vector<std::string>;

class Script {
public:
    void reseed(std::uint64_t seed) { random_.seed(seed); }

    std::size_t below(std::size_t limit) { return random_() % limit; }
    bool one_in(std::size_t n) { return below(n) == 0; }
    Word word() { return static_cast<Word>(random_()); }

    template <class T> T among(std::initializer_list<T> choices) {
        return choices.begin()[below(choices.size())];
    }

    /// Fills memory with words that all differ.
    void scribble(std::span<Word> words) {
        Word next = word();
        for (Word& each : words) {
            each = next += 2654435761U;
        }
    }

    template <class... Args> void note(fmt::format_string<Args...> format, Args&&... args) {
        lines.push_back(fmt::format(format, std::forward<Args>(args)...));
        if (echoes_) {
            fmt::print(stderr, "{}\n", lines.back());
        }
    }

    void note_data(std::string_view name, std::span<const Word> words) {
        const std::string_view bytes(reinterpret_cast<const char*>(words.data()),
                                     words.size_bytes());
        note("{} holds {:x} ... {:x}, hash {:x}", name, words.front(), words.back(),
             std::hash<std::string_view>()(bytes));
    }

    Transcript lines;

private:
    std::mt19937_64 random_;
    bool echoes_ = std::getenv("CLMULTI_TEST_ECHO") != nullptr;
};

} // namespace layer_test
