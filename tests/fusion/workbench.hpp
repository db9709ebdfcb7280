// Runs the same launches one by one and as a fused launch, on memory that starts out equal.
#pragma once

#include "execute/copy/move_kernels.hpp"
#include "execute/launch/fused_forms.hpp"
#include "program/support.hpp"

#include <cstring>

namespace clmulti::detail::test {

/// How fused kernels are made. On a GPU only its own style runs.
enum class Making : std::uint8_t {
    Loops,
    Groups,
    /// Groups, with small tables passed by value.
    GroupsByValue
};

/// A pointer argument: the index of a 32-bit word in the workbench's memory.
struct At {
    std::size_t word = 0;
};

struct Call {
    std::shared_ptr<KernelState> kernel;
    Range range;
    std::vector<Word> words{};
};

/// Levels or strands, as the way of fusing has it.
using Parts = std::vector<std::vector<Call>>;
using Contents = std::vector<std::uint32_t>;

class Workbench {
public:
    /// Whether the first device that the environment selects can be used so.
    static bool supports(Making making);

    explicit Workbench(Making making, std::size_t memory_words = 1 << 16,
                       const std::filesystem::path& cache = {});

    const OpenDevice& device() const { return topology_[first_device]; }
    Builder& builder() { return builder_; }
    BuiltProgram& program(const Source& source);
    std::shared_ptr<KernelState> kernel(const Source& source, std::string_view name);

    /// The size of a `local` argument is a std::size_t.
    template <class... Arguments>
    Call call(std::shared_ptr<KernelState> kernel, Range range, const Arguments&... arguments) {
        Call made{std::move(kernel), range};
        (add(made.words, arguments), ...);
        return made;
    }

    std::size_t family(KernelState& kernel) const;
    /// Waits for the compiler.
    std::shared_ptr<FusedForm> fuse(const std::vector<std::shared_ptr<KernelState>>& kernels) const;
    /// One form for all kernels that the calls use. Throws if there is none.
    std::shared_ptr<FusedForm> fuse(const Parts& parts) const;

    static Merged plan_of(const Parts& parts, std::shared_ptr<FusedForm> form, Way way,
                          std::size_t group_size);
    LaunchList list_of(const Parts& parts) const;
    /// Returns when the launch has ended.
    void run(const LaunchList& list, Merged& fused, bool keeps_table = false);
    void run_alone(const LaunchList& list);

    /// What memory holds after `work`, if it held `start` before.
    Contents after(const std::function<void()>& work);
    /// Whether fusing the parts gives what lone launches do, and that differs from `start`.
    testing::AssertionResult agrees(const Parts& parts, const std::shared_ptr<FusedForm>& form,
                                    Way way, std::size_t group_size = 64);

    /// At first, floats from 1 to 2 with random digits.
    Contents start;

private:
    void add(std::vector<Word>& words, At at) const {
        words.push_back(reinterpret_cast<std::uintptr_t>((storage_.place + 4 * at.word).address()));
    }
    template <class Value> static void add(std::vector<Word>& words, const Value& value) {
        const std::size_t first = words.size();
        words.resize(first + divide_up(sizeof value, sizeof(Word)));
        std::memcpy(&words[first], &value, sizeof value);
    }
    void enqueue(const std::function<void(const Enqueuer&)>& commands);

    Topology topology_;
    Builder builder_;
    Memory memory_{topology_, std::nullopt};
    MoveKernels moves_{builder_, false};
    cl::CommandQueue queue_;
    cl::Buffer queue_scratch_;
    Storage storage_;
    std::map<std::pair<std::string, std::string>, std::shared_ptr<BuiltProgram>> programs_;
};

/// Tests that run once for each way of making that the device supports.
class WithWorkbench : public testing::TestWithParam<Making> {
protected:
    void SetUp() override {
        if (!Workbench::supports(GetParam())) {
            GTEST_SKIP() << "not on this device";
        }
    }
};

std::string name_of_making(const testing::TestParamInfo<Making>& info);

} // namespace clmulti::detail::test
