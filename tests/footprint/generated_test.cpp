// Compares what is inferred of random kernels with what they do. CLMULTI_FUZZ_RUNS and
// CLMULTI_FUZZ_SEED give longer or other runs.
#include "generator.hpp"
#include "reading.hpp"

namespace clmulti::detail::test {
namespace {

bool holds_byte(const Region& region, std::int64_t byte) {
    return !region.is_proved ||
           (byte >= region.begin && byte < region.end &&
            (region.stripes.is_solid() ||
             (byte - region.begin) % region.stripes.pitch < region.stripes.width));
}

bool covers(const Regions& regions, const Visit& visit) {
    for (std::int64_t byte = 0; byte < visit.bytes; ++byte) {
        const auto address = static_cast<std::int64_t>(static_cast<std::uint64_t>(visit.begin) +
                                                       static_cast<std::uint64_t>(byte));
        if (std::ranges::none_of(regions, [&](const Region& region) {
                return region.parameter == visit.buffer && (region.writes || !visit.writes) &&
                       holds_byte(region, address);
            })) {
            return false;
        }
    }
    return true;
}

/// Checks every claim about one launch, and counts them.
class Judge {
public:
    std::size_t visits = 0;
    std::size_t proved_visits = 0;
    std::size_t stripes = 0;
    std::size_t certain_writes = 0;
    std::size_t own_elements = 0;

    void judge(const Signature& signature, const Trial& trial, const Outcome& outcome) {
        signature_ = &signature;
        trial_ = &trial;
        outcome_ = &outcome;
        words_ = words_with(signature, trial.values);
        judge_regions({});
        const std::size_t last = trial.range.dimensions() - 1;
        if (trial.range.global_size()[last] > trial.local[last]) {
            judge_regions({trial.local[last], 2 * trial.local[last]});
        }
        for (const int buffer : {0, 1}) {
            judge_certain_writes(buffer);
            judge_own_element(buffer, false);
            judge_own_element(buffer, true);
        }
    }

private:
    void judge_regions(Stretch items) {
        Regions regions;
        signature_->footprint.evaluate(trial_->range, words_, regions, items);
        for (const Region& region : regions) {
            const auto [width, pitch] = region.stripes;
            ASSERT_TRUE(!region.is_proved || region.begin < region.end);
            ASSERT_TRUE(pitch == 0 ||
                        (width < pitch && (region.end - region.begin) % pitch == width));
            stripes += pitch != 0 ? 1 : 0;
        }
        Regions proved = regions;
        proved.erase(std::remove_if(proved.begin(), proved.end(),
                                    [](const Region& region) { return !region.is_proved; }),
                     proved.end());
        for (const Visit& visit : outcome_->visits) {
            const std::size_t position = visit.item[trial_->range.dimensions() - 1];
            if (position < items.begin || position >= items.end) {
                continue;
            }
            const Parameter& parameter =
                signature_->parameters[static_cast<std::size_t>(visit.buffer)];
            ASSERT_TRUE(visit.writes ? parameter.writes : parameter.reads);
            const bool is_proved = covers(proved, visit);
            ASSERT_TRUE(is_proved || covers(regions, visit))
                << parameter.name << (visit.writes ? " is written at " : " is read at ")
                << visit.begin << ", outside " << spelt(*signature_, regions, 1);
            ++visits;
            proved_visits += is_proved ? 1 : 0;
        }
    }

    /// Narrows the bytes that count as inside, so that each claim is a new one.
    void judge_certain_writes(int buffer) {
        constexpr std::int64_t far = std::int64_t{1} << 60;
        for (const auto& [begin, end] : {std::pair{-far, -far}, {-far, 16}, {0, far}, {8, far}}) {
            const std::optional<std::int64_t> byte = signature_->footprint.certain_write_outside(
                static_cast<std::size_t>(buffer), begin, end, trial_->range, words_);
            if (byte && outcome_->is_complete) {
                ++certain_writes;
                ASSERT_TRUE(*byte < begin || *byte >= end);
                ASSERT_TRUE(std::ranges::any_of(outcome_->visits,
                                                [&](const Visit& visit) {
                                                    return visit.buffer == buffer && visit.writes &&
                                                           visit.begin <= *byte &&
                                                           visit.begin > *byte - visit.bytes;
                                                }))
                    << "byte " << *byte << " of buffer " << buffer << " is not written";
            }
        }
    }

    void judge_own_element(int buffer, bool writes) {
        const std::optional<OwnElement> own = signature_->footprint.own_element(
            static_cast<std::size_t>(buffer), writes, trial_->range, words_);
        std::map<std::int64_t, Range::Sizes> owners;
        for (const Visit& visit : outcome_->visits) {
            if (!own || visit.buffer != buffer || visit.writes != writes) {
                continue;
            }
            std::int64_t base = own->base;
            for (std::size_t d = 0; d < 3; ++d) {
                const auto item = static_cast<std::int64_t>(visit.item[d]);
                ASSERT_TRUE(item >= own->first[d] && item <= own->last[d]);
                base += item * own->strides[d];
            }
            ASSERT_TRUE(visit.begin >= base && visit.begin + visit.bytes <= base + own->size)
                << "byte " << visit.begin << " of buffer " << buffer << " is not the item's own";
            for (std::int64_t byte = visit.begin; byte < visit.begin + visit.bytes; ++byte) {
                ASSERT_EQ(owners.try_emplace(byte, visit.item).first->second, visit.item);
            }
        }
        own_elements += owners.empty() ? 0 : 1;
    }

    const Signature* signature_ = nullptr;
    const Trial* trial_ = nullptr;
    const Outcome* outcome_ = nullptr;
    std::vector<Word> words_;
};

std::string described(const Trial& trial) {
    return fmt::format("size {}, offset {}, local {}{}, n u w s = {}",
                       fmt::join(trial.range.global_size(), " "),
                       fmt::join(trial.range.global_offset(), " "), fmt::join(trial.local, " "),
                       trial.range.has_local() ? "" : " (not given)", fmt::join(trial.values, " "));
}

TEST(RandomKernels, DoNothingThatTheirFootprintsRuleOut) {
    const auto runs = static_cast<std::uint32_t>(number_from("CLMULTI_FUZZ_RUNS", 250));
    const auto first = static_cast<std::uint32_t>(number_from("CLMULTI_FUZZ_SEED", 1));
    Judge judge;
    for (std::uint32_t seed = first; seed < first + runs; ++seed) {
        RandomKernel kernel(seed, "k");
        const Signature signature = read_kernel(touching_macros + kernel.text());
        for (int launch = 0; launch < 4; ++launch) {
            const Trial trial = kernel.trial();
            judge.judge(signature, trial, kernel.run(trial));
            ASSERT_FALSE(HasFailure()) << "seed " << seed << ", " << described(trial) << '\n'
                                       << kernel.text();
        }
    }
    fmt::print(
        "{} accesses, {} in proved regions; {} rectangles, {} certain writes, {} own elements\n",
        judge.visits, judge.proved_visits, judge.stripes, judge.certain_writes, judge.own_elements);
    // An analysis that proved nothing would pass the checks above.
    EXPECT_GT(judge.proved_visits, judge.visits / 8);
    EXPECT_GT(judge.stripes, runs / 5);
    EXPECT_GT(judge.certain_writes, runs / 2);
    EXPECT_GT(judge.own_elements, runs / 10);
}

/// Replaces a few tokens, mostly by others of their kind, which often leaves text that still
/// parses.
std::string damaged(const std::string& text, std::mt19937& random) {
    Tokens tokens = tokenize(text);
    for (auto edits = 1 + random() % 3; edits > 0; --edits) {
        Token& token = tokens[random() % tokens.size()];
        const Token& other = tokens[random() % tokens.size()];
        token = token.kind == other.kind || random() % 8 == 0 ? other : token;
    }
    std::string result;
    for (const Token& token : tokens) {
        result.append(token.text) += ' ';
    }
    return result;
}

TEST(RandomKernels, AreAnalysedOrRefusedWhenDamaged) {
    const auto runs = static_cast<std::uint32_t>(number_from("CLMULTI_FUZZ_RUNS", 100));
    const auto first = static_cast<std::uint32_t>(number_from("CLMULTI_FUZZ_SEED", 1));
    std::uint32_t refused = 0;
    for (std::uint32_t seed = first; seed < first + runs; ++seed) {
        std::mt19937 random(seed);
        RandomKernel kernel(seed, "k");
        const Trial trial = kernel.trial();
        try {
            const Signature signature =
                read_kernel(touching_macros + damaged(kernel.text(), random));
            Regions regions;
            EXPECT_GE(signature.footprint.evaluate(trial.range, words_with(signature, trial.values),
                                                   regions),
                      0);
        } catch (const Unclear& reason) {
            EXPECT_STRNE(reason.what(), "");
            ++refused;
        }
    }
    EXPECT_GT(refused, 0);
    EXPECT_LT(refused, runs * 3 / 4);
}

std::vector<std::uint64_t> sums_on_device(const OpenDevice& open, const cl::Kernel& kernel,
                                          const Trial& trial, std::size_t items) {
    std::vector<std::int32_t> indices;
    indices.reserve(index_count);
    for (std::int64_t position = 0; position < index_count; ++position) {
        indices.push_back(stored_index(position));
    }
    std::vector<std::uint64_t> sums(items);
    const cl::Buffer in(open.context, CL_MEM_COPY_HOST_PTR, 4 * indices.size(), indices.data());
    const cl::Buffer out(open.context, CL_MEM_COPY_HOST_PTR, 8 * items, sums.data());
    cl::CommandQueue queue(open.context, open.device);
    const auto sizes = [](const Range::Sizes& each) {
        return cl::NDRange(each[0], each[1], each[2]);
    };
    const std::vector<std::int64_t>& values = trial.values;
    cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer, cl_int, cl_uint, cl_long, cl_short,
                      cl::Buffer>{kernel}(
        cl::EnqueueArgs(queue, sizes(trial.range.global_offset()), sizes(trial.range.global_size()),
                        sizes(trial.local)),
        in, in, in, static_cast<cl_int>(values[0]), static_cast<cl_uint>(values[1]), values[2],
        static_cast<cl_short>(values[3]), out);
    check(queue.enqueueReadBuffer(out, CL_TRUE, 0, 8 * items, sums.data()), "reading");
    return sums;
}

TEST(RandomKernels, TouchOnADeviceWhatTheyTouchOnTheHost) {
    const auto runs = static_cast<std::uint32_t>(number_from("CLMULTI_FUZZ_DEVICE_RUNS", 12));
    const auto first = static_cast<std::uint32_t>(number_from("CLMULTI_FUZZ_SEED", 1));
    const Topology topology = test_devices();
    const OpenDevice& open = topology[first_device];
    std::vector<RandomKernel> kernels;
    std::string text = summing_macros;
    for (std::uint32_t k = 0; k < runs; ++k) {
        text += kernels.emplace_back(first + k, fmt::format("k{}", k)).text();
    }
    const cl::Program program(open.context, text);
    ASSERT_EQ(program.build({open.device}, "-w"), CL_SUCCESS)
        << program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(open.device);
    std::uint32_t compared = 0;
    for (std::uint32_t k = 0; k < runs; ++k) {
        const Trial trial = kernels[k].trial();
        const Outcome outcome = kernels[k].run(trial);
        const Range::Sizes& size = trial.range.global_size();
        // Some drivers keep ids in 32 bits.
        if (!outcome.is_complete || outcome.overflowed ||
            std::ranges::max(trial.range.global_offset()) > 0xffff) {
            continue;
        }
        std::vector<std::uint64_t> sums(size[0] * size[1] * size[2]);
        for (const Visit& visit : outcome.visits) {
            const auto [x, y, z] = visit.item;
            sums[(z * size[1] + y) * size[0] + x] += summand_of(visit);
        }
        const cl::Kernel kernel(program, fmt::format("k{}", k).c_str());
        EXPECT_EQ(sums_on_device(open, kernel, trial, sums.size()), sums)
            << "seed " << first + k << ", " << described(trial) << '\n'
            << kernels[k].text();
        ++compared;
    }
    fmt::print("{} kernels compared\n", compared);
    EXPECT_GT(compared, runs / 4);
}

} // namespace
} // namespace clmulti::detail::test
