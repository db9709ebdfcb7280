#include "layer/sequence/sequence.hpp"

#include "layer/sequence/player.hpp"
#include "support/scoped.hpp"

#include <numeric>

namespace layer_test {
namespace {

/// Each sequence has launches and a random third of the other kinds of step, repeated by their
/// weights. If all had everything, the layer would spend most of its time forwarding.
std::vector<StepKind> choose_kinds(Script& script, bool only_plain) {
    constexpr std::size_t always = 2;
    std::vector<StepKind> chosen;
    std::size_t index = 0;
    for (const auto list :
         {launch_steps, transfer_steps, object_steps, event_steps, image_steps, misuse_steps}) {
        for (const StepKind& kind : list()) {
            const bool is_drawn = script.one_in(3) || index < always;
            if (is_drawn && (kind.is_plain || !only_plain)) {
                chosen.insert(chosen.end(), kind.weight, kind);
            }
            ++index;
        }
    }
    return chosen;
}

} // namespace

Sequence::Sequence(std::uint64_t its_seed)
    : seed(its_seed), steps(20 + std::mt19937_64(its_seed)() % 50) {
    std::iota(steps.begin(), steps.end(), 0);
}

Transcript play(World& world, const Sequence& sequence) {
    const std::uint64_t first_seed = sequence.seed << 16U;
    Script script;
    script.reseed(first_seed);
    const std::size_t threads = script.one_in(5) ? 3 : 1;
    const std::vector<StepKind> kinds =
        choose_kinds(script, world.limits.is_strict || (world.limits.is_nvidia && threads > 1));
    Context& context = world.contexts.at(script.one_in(4) ? 1 : 0);
    cl_command_queue common = threads == 1 ? nullptr
                                           : created(world.cl.clCreateCommandQueue, context.handle,
                                                     context.devices[0], 0);

    // The threads share out the steps. They have their own memory, so their timing changes nothing.
    std::vector<Transcript> parts(threads);
    support::on_threads(threads, [&](std::size_t thread) {
        // A player that throws is never destroyed, since the driver may still use its memory.
        auto* player = new Player(world, first_seed + 1 + thread, context, common);
        for (const std::size_t step : sequence.steps) {
            if (step % threads == thread) {
                player->script.reseed(first_seed + 100 + step);
                const StepKind& kind = kinds[player->script.below(kinds.size())];
                player->script.note("-- step {}: {}", step, kind.name);
                kind.take(*player);
            }
        }
        player->script.note("-- end of thread {}", thread);
        player->end();
        parts[thread] = std::move(player->script.lines);
        delete player;
    });
    if (common != nullptr) {
        must(world.cl.clReleaseCommandQueue(common));
    }
    for (const Transcript& part : parts) {
        script.lines.insert(script.lines.end(), part.begin(), part.end());
    }
    return script.lines;
}

} // namespace layer_test
