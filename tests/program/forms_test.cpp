// Runs the rewritten forms with plain OpenCL, as their contracts say, beside lone launches.
#include "common/table.hpp"
#include "kinds.hpp"
#include "support.hpp"

#include <bit>
#include <cstring>
#include <numeric>

namespace clmulti::detail::test {
namespace {

constexpr std::size_t test_inline_bytes = 960;

/// One queue and its shared memory.
class Rig {
public:
    explicit Rig(const OpenDevice& open) : context_(open.context), queue_(context_, open.device) {}

    template <class T> void* upload(const std::vector<T>& host) {
        const std::size_t bytes = host.size() * sizeof(T);
        void* memory = clSVMAlloc(context_(), CL_MEM_READ_WRITE, bytes, 0);
        owned_.emplace_back(memory, [context = context_](void* p) { clSVMFree(context(), p); });
        addresses_.push_back(memory);
        copy(memory, host.data(), bytes);
        return memory;
    }

    std::vector<std::uint32_t> download(const void* memory) {
        std::vector<std::uint32_t> host(kind_words);
        copy(host.data(), memory, kind_words * sizeof(std::uint32_t));
        return host;
    }

    void run(const cl::Kernel& kernel, const Range& range) {
        check(clSetKernelExecInfo(kernel(), CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                  addresses_.size() * sizeof(void*), addresses_.data()),
              "declaring memory");
        check(clEnqueueNDRangeKernel(queue_(), kernel(), range.dimensions(),
                                     range.global_offset().data(), range.global_size().data(),
                                     range.has_local() ? range.local_size().data() : nullptr, 0,
                                     nullptr, nullptr),
              "launching");
        check(queue_.finish(), "waiting");
    }

private:
    void copy(void* to, const void* from, std::size_t bytes) {
        check(clEnqueueSVMMemcpy(queue_(), CL_TRUE, to, from, bytes, 0, nullptr, nullptr), "copy");
    }

    cl::Context context_;
    cl::CommandQueue queue_;
    std::vector<void*> addresses_;
    std::vector<std::shared_ptr<void>> owned_;
};

template <class T> void append_words(std::vector<Word>& words, const T& value) {
    const std::size_t start = words.size();
    words.resize(start + divide_up(sizeof(T), sizeof(Word)));
    std::memcpy(&words[start], &value, sizeof(T));
}

std::vector<Word> arguments_for(Rest rest, void* out, void* in, std::uint32_t n) {
    std::vector<Word> words{std::bit_cast<Word>(out), std::bit_cast<Word>(in)};
    if (rest == Rest::StructAndVector) {
        append_words(words, mixed_for(n));
        append_words(words, vector_for(n));
    } else {
        words.push_back(rest == Rest::Number ? n : std::bit_cast<Word>(in));
    }
    return words;
}

void set_argument(const cl::Kernel& kernel, cl_uint index, const Parameter& parameter,
                  const Word* words) {
    if (parameter.kind == Parameter::Kind::Value) {
        check(clSetKernelArg(kernel(), index, parameter.size, words), "value");
    } else if (parameter.kind == Parameter::Kind::Local) {
        check(clSetKernelArg(kernel(), index, 64, nullptr), "local");
    } else {
        check(clSetKernelArgSVMPointer(kernel(), index, std::bit_cast<void*>(*words)), "pointer");
    }
}

/// Each row covers few groups, so that launches take several rows and the last ones overhang.
void append_rows(std::vector<Word>& table, const Range& range, const Range::Sizes& local,
                 const std::vector<Word>& arguments, std::uint32_t groups_x,
                 std::uint32_t groups_y) {
    const Range::Sizes& size = range.global_size();
    for (std::uint32_t z = 0; z * local[2] < size[2]; ++z) {
        for (std::uint32_t y = 0; y * local[1] < size[1]; y += groups_y) {
            for (std::uint32_t x = 0; x * local[0] < size[0]; x += groups_x) {
                table.push_back(
                    row_head(size[0], 0, range.dimensions(), 1 + arguments.size() + shape_words));
                table.insert(table.end(), arguments.begin(), arguments.end());
                append_words(table, row_shape(range, {x, y, z}));
            }
        }
    }
}

/// Runs `table` a few rows at a time, from the struct and from memory in turn.
void run_rows(Rig& rig, const BuiltKernel& kernel, std::span<const Word> table,
              std::size_t row_words, std::size_t inline_bytes, const Range& shape) {
    const cl::Kernel& batched = kernel.batched(first_device)->kernel;
    cl_uint index = inline_bytes > 0 ? 2 : 1;
    const Parameter& last = kernel.signature().parameters.back();
    if (last.kind != Parameter::Kind::Value) {
        set_argument(batched, index, last, &table[row_words - shape_words - 1]);
    }
    --index;
    const std::size_t step = test_inline_bytes / sizeof(Word) / row_words * row_words;
    for (std::size_t start = 0; start < table.size(); start += step) {
        const auto part = table.subspan(start, std::min(step, table.size() - start));
        std::vector<Word> rows(part.begin(), part.end());
        const bool by_value = inline_bytes > 0 && start / step % 2 == 0;
        cl::Buffer uploaded;
        if (!by_value) {
            uploaded = cl::Buffer(query<CL_KERNEL_CONTEXT>(batched), CL_MEM_COPY_HOST_PTR,
                                  part.size_bytes(), rows.data());
        }
        check(clSetKernelArg(batched(), index, sizeof(cl_mem), &uploaded()), "table");
        if (inline_bytes > 0) {
            rows.resize(by_value ? rows.size() : 0);
            rows.resize(inline_bytes / sizeof(Word));
            check(clSetKernelArg(batched(), 0, inline_bytes, rows.data()), "rows");
        }
        const auto [x, y, z] = shape.local_size();
        rig.run(batched,
                Range(shape.global_size()[0], shape.global_size()[1], z * (part.size() / row_words))
                    .local(x, y, z));
    }
}

class BatchedForm : public testing::TestWithParam<Kind> {};

TEST_P(BatchedForm, EqualsLoneLaunchesWithRowsByValueAndFromATable) {
    const Kind& kind = GetParam();
    Topology topology = test_devices();
    OpenDevice& open = topology[first_device];
    if (!open.info.has_svm) {
        GTEST_SKIP() << "these tables hold SVM addresses";
    }
    open.quirks.inline_row_bytes = std::max(open.quirks.inline_row_bytes, test_inline_bytes);
    Builder builder(topology, {});
    const auto kernel = builder.build({kind.source, kind.flags(open.info)})->kernel("k");
    ASSERT_TRUE(kernel->prepare_batched()) << kernel->why_unbatched();
    EXPECT_FALSE(kernel->signature().parameters[1].writes);

    Rig rig(open);
    std::vector<std::uint32_t> numbers(kind_words);
    std::iota(numbers.begin(), numbers.end(), 11);
    void* in = rig.upload(numbers);
    const Range::Sizes local =
        kernel->signature().sees_groups ? kind.ranges[0].local_size() : Range::Sizes{12, 2, 2};
    std::vector<Word> table;
    std::vector<Word> arguments;
    std::vector<std::pair<void*, std::vector<std::uint32_t>>> expected;
    for (const Range& range : kind.ranges) {
        const auto n = static_cast<std::uint32_t>(expected.size() + 1);
        void* alone = rig.upload(numbers);
        arguments = arguments_for(kind.rest, alone, in, n);
        const cl::Kernel& plain = kernel->plain(first_device).kernel;
        cl_uint index = 0;
        const Word* words = arguments.data();
        for (const Parameter& parameter : kernel->signature().parameters) {
            set_argument(plain, index++, parameter, words);
            words += words_for(parameter);
        }
        rig.run(plain, range);
        expected.emplace_back(rig.upload(numbers), rig.download(alone));
        append_rows(table, range, local, arguments_for(kind.rest, expected.back().first, in, n), 3,
                    2);
    }
    run_rows(rig, *kernel, table, 1 + arguments.size() + shape_words, open.quirks.inline_row_bytes,
             Range(3 * local[0], 2 * local[1]).local(local[0], local[1], local[2]));
    for (const auto& [out, values] : expected) {
        EXPECT_NE(values, numbers);
        EXPECT_EQ(rig.download(out), values);
    }
}

INSTANTIATE_TEST_SUITE_P(Kinds, BatchedForm, testing::ValuesIn(kinds()),
                         testing::PrintToStringParamName());

TEST(OffsetForm, AddsBytesToEachBufferAndKeepsNullPointersNull) {
    const Topology topology = test_devices();
    const OpenDevice& open = topology[first_device];
    Builder builder(topology, {});
    const auto kernel = builder
                            .build({"kernel void k(global int* const out, int n, constant int c[],"
                                    "              const global int* none) {"
                                    "    out[get_global_id(0)] = n + c[0] + (none == 0); }",
                                    ""})
                            ->kernel("k");
    const KernelForm* form = kernel->with_offsets(first_device);
    ASSERT_NE(form, nullptr);
    std::array<int, 4> host{0, 10, 20, 30};
    const cl::Buffer out(open.context, CL_MEM_COPY_HOST_PTR, sizeof(host), host.data());
    const cl::Buffer table(open.context, CL_MEM_COPY_HOST_PTR, sizeof(host), host.data());
    cl::CommandQueue queue(open.context, open.device);
    cl::KernelFunctor<cl::Buffer, int, cl::Buffer, cl::Buffer, cl_ulong, cl_ulong, cl_ulong>(
        form->kernel)(cl::EnqueueArgs(queue, cl::NDRange(2)), out, 5, table, cl::Buffer(), 4, 12,
                      0);
    check(queue.enqueueReadBuffer(out, CL_TRUE, 0, sizeof(host), host.data()), "reading");
    EXPECT_EQ(host, (std::array{0, 36, 36, 30}));
}

} // namespace
} // namespace clmulti::detail::test
