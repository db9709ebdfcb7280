// Makes random kernels, each as OpenCL C and as code that a Machine runs.
#pragma once

#include "machine.hpp"

#include <random>

namespace clmulti::detail::test {

/// Generated kernels touch memory through these macros.
extern const char* const touching_macros;
/// The same macros, adding up what each work-item would touch in `sums`, a last parameter. The
/// second buffer is taken to lie `second_buffer` bytes after the first.
extern const char* const summing_macros;
inline constexpr std::int64_t second_buffer = 1 << 20;
std::uint64_t summand_of(const Visit& visit);

struct Trial {
    Range range;
    /// What the driver chooses, if the range does not say.
    Range::Sizes local{};
    /// For `int n, uint u, long w, short s`.
    std::vector<std::int64_t> values{};
};

struct Outcome {
    std::vector<Visit> visits;
    /// No work-item was stopped.
    bool is_complete = true;
    bool overflowed = false;
};

/// `kernel void NAME(global int* a, global short* b, global int* m, int n, uint u, long w, short
/// s)`
class RandomKernel {
public:
    RandomKernel(std::uint32_t seed, const std::string& name);

    /// With its helpers, and without the macros.
    const std::string& text() const { return text_; }
    Trial trial();
    Outcome run(const Trial& trial) const;

private:
    struct Name {
        std::string text;
        int id = 0;
        IntType type;
        bool is_pointer = false;
    };

    struct Helper {
        std::string name;
        std::vector<Name> parameters;
        bool returns_pointer = false;
        Statement body;
    };

    int below(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }
    bool one_in(int count) { return below(count) == 0; }
    template <class T> T any_of(std::initializer_list<T> items) {
        return items.begin()[below(static_cast<int>(items.size()))];
    }
    IntType any_type();
    Name declare(IntType type, bool is_pointer);
    Name pick(bool is_pointer);

    Expression literal();
    Expression work_item();
    Expression leaf();
    Expression number(int depth);
    Expression library_call(int depth);
    Expression test(int depth);
    Expression pointer(int depth);
    Expression call(const Helper& helper);
    Expression update(const Name& name);
    Expression index();

    Statement access();
    Statement declaration(std::vector<int>& owned);
    Statement jump();
    Statement loop(int depth);
    Statement statement(int depth, std::vector<int>& owned);
    Statement block(int depth, std::vector<Statement> ending = {});
    Statement body();
    Statement return_statement();
    void add_helper(const std::string& name);

    std::mt19937 random_;
    /// How often the unusual is chosen: small for plain kernels, most of which can be proved.
    int wildness_;
    std::string text_;
    std::vector<Name> scope_;
    std::size_t innermost_ = 0;
    std::vector<Helper> helpers_;
    std::vector<Name> parameters_;
    Statement body_;
    /// Whether the function being made returns a pointer; empty for the kernel.
    std::optional<bool> returns_pointer_;
    int variables_ = 0;
    int loops_ = 0;
    int switches_ = 0;
    int labels_ = 0;
    int placed_labels_ = 0;
};

} // namespace clmulti::detail::test
