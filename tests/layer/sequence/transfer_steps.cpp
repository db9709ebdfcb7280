// Steps that read, write, copy, fill and map buffers, and that use host memory.
#include "layer/sequence/player.hpp"

namespace layer_test {
namespace {

const char* blocking_word(bool blocks) { return blocks ? "blocking " : ""; }

/// The byte at which a part of this many words begins.
std::size_t any_offset(Script& script, const Buffer& buffer, std::size_t words) {
    return script.one_in(2) ? 0 : script.below(buffer.words - words + 1) * sizeof(Word);
}

void look_at(Player& player, const HostSpan& host) {
    player.order.await(host.use(false));
    player.script.note_data(host.name, host.words);
}

void overwrite(Player& player, const HostSpan& host) {
    player.order.await(host.use(true));
    player.script.note("overwrite {}", host.name);
    player.script.scribble(host.words);
}

/// A blocking write lets go of the host's memory as it returns, whether or not it is over.
void write_from(Player& player, Queue& queue, const HostSpan& host, const Request& request) {
    const auto id = player.order.enqueue(queue, request);
    if (id && request.blocks != Blocks::No) {
        player.order.commands[*id].uses.pop_back();
        overwrite(player, host);
    }
}

void read_into(Player& player, Queue& queue, const Buffer& buffer, const HostSpan& host,
               bool blocks) {
    const std::size_t offset = any_offset(player.script, buffer, host.words.size());
    player.order.enqueue(queue, {fmt::format("{}read of {} at byte {} into {}",
                                             blocking_word(blocks), buffer.name, offset, host.name),
                                 {buffer.use(false), host.use(true)},
                                 calling(player.cl.clEnqueueReadBuffer, buffer.handle, blocks,
                                         offset, host.words.size_bytes(), host.words.data()),
                                 blocks ? Blocks::UntilDone : Blocks::No});
}

void write_into(Player& player, Queue& queue, const Buffer& buffer, const HostSpan& host,
                bool blocks) {
    const std::size_t offset = any_offset(player.script, buffer, host.words.size());
    write_from(player, queue, host,
               {fmt::format("{}write of {} at byte {} from {}", blocking_word(blocks), buffer.name,
                            offset, host.name),
                {buffer.use(true), host.use(false)},
                calling(player.cl.clEnqueueWriteBuffer, buffer.handle, blocks, offset,
                        host.words.size_bytes(), host.words.data()),
                blocks ? Blocks::Perhaps : Blocks::No});
}

void read_step(Player& player) {
    Queue& queue = player.any_queue();
    const Buffer& buffer = player.any_buffer(*queue.context);
    const HostSpan host = player.any_host_span(buffer.words);
    const bool blocks = player.script.one_in(2);
    read_into(player, queue, buffer, host, blocks);
    if (blocks) {
        look_at(player, host);
    }
}

void write_step(Player& player) {
    Queue& queue = player.any_queue();
    const Buffer& buffer = player.any_buffer(*queue.context);
    const HostSpan host = player.any_host_span(buffer.words);
    write_into(player, queue, buffer, host, player.script.one_in(3));
}

/// A read into host memory and a write from it, with no wait of the host between them.
void relay_step(Player& player) {
    const HostSpan host = player.any_host_span(window);
    Queue& first = player.any_queue();
    launch_some(player, first);
    read_into(player, first, player.any_buffer(*first.context), host, false);
    Queue& second = player.script.one_in(2) ? first : player.any_queue();
    const Buffer& target = player.any_buffer(*second.context);
    write_into(player, second, target, host, player.script.one_in(4));
}

void copy_step(Player& player) {
    Script& script = player.script;
    Queue& queue = player.any_queue();
    const Buffer& from = player.any_buffer(*queue.context);
    const Buffer& to = player.any_buffer(*queue.context);
    if (&from != &to && from.storage == to.storage) {
        return;
    }
    const std::size_t room = std::min(from.words, to.words) * sizeof(Word) / (&from == &to ? 2 : 1);
    const std::size_t bytes =
        script.among<std::size_t>({room, 4 + script.below(room / 4) * 4, 1 + script.below(room)});
    const std::size_t from_offset = script.below(room - bytes + 1) / 4 * 4;
    const std::size_t to_offset = &from == &to ? room : script.below(room - bytes + 1);
    player.order.enqueue(queue, {fmt::format("copy {} bytes from {} at {} to {} at {}", bytes,
                                             from.name, from_offset, to.name, to_offset),
                                 {from.use(false), to.use(true)},
                                 calling(player.cl.clEnqueueCopyBuffer, from.handle, to.handle,
                                         from_offset, to_offset, bytes)});
}

void fill_step(Player& player) {
    Script& script = player.script;
    Queue& queue = player.any_queue();
    const Buffer& buffer = player.any_buffer(*queue.context);
    alignas(128) std::array<Word, 32> pattern{};
    script.scribble(pattern);
    const std::size_t period = std::size_t{1} << script.below(8);
    const std::size_t periods = buffer.words * sizeof(Word) / period;
    const std::size_t count = script.one_in(4) ? periods : 1 + script.below(periods);
    const std::size_t offset = script.below(periods - count + 1) * period;
    // Not every driver aligns the host's memory for long patterns.
    if (!buffer.storage->host.empty() && period > 16) {
        return;
    }
    player.order.enqueue(queue, {fmt::format("fill {} at byte {} with {} x {} bytes", buffer.name,
                                             offset, count, period),
                                 {buffer.use(true)},
                                 calling(player.cl.clEnqueueFillBuffer, buffer.handle,
                                         pattern.data(), period, offset, count * period)});
    script.scribble(pattern);
}

using Triple = std::array<std::size_t, 3>;

/// Where a box of at most 24 bytes x 4 x 2 lies within one window.
struct BoxPlace {
    explicit BoxPlace(Script& script)
        : origin{script.below(8), script.below(3), script.below(2)}, row(32 + 4 * script.below(4)),
          slice(row * (7 + script.below(2))) {}

    Triple origin;
    std::size_t row;
    std::size_t slice;
};

void rectangle_step(Player& player) {
    Script& script = player.script;
    const Api& cl = player.cl;
    Queue& queue = player.any_queue();
    const Buffer& buffer = player.any_buffer(*queue.context);
    const Buffer& other = player.any_buffer(*queue.context);
    const HostSpan host = player.any_host_span(window, true);
    const Triple region{1 + script.below(24), 1 + script.below(4), 1 + script.below(2)};
    const BoxPlace a(script);
    const BoxPlace b(script);
    const bool blocks = script.one_in(3);
    const auto with_host = [&](auto enqueue) {
        return calling(enqueue, buffer.handle, blocks, a.origin.data(), b.origin.data(),
                       region.data(), a.row, a.slice, b.row, b.slice, host.words.data());
    };
    const std::string box =
        fmt::format("{}x{}x{} bytes of {}", region[0], region[1], region[2], buffer.name);
    // PoCL 3 crashes on a rectangular copy of a sub-buffer.
    if (&buffer != &other && !buffer.origin && !other.origin && script.one_in(2)) {
        player.order.enqueue(queue, {fmt::format("copy {} to {}", box, other.name),
                                     {buffer.use(false), other.use(true)},
                                     calling(cl.clEnqueueCopyBufferRect, buffer.handle,
                                             other.handle, a.origin.data(), b.origin.data(),
                                             region.data(), a.row, a.slice, b.row, b.slice)});
    } else if (script.one_in(2)) {
        player.order.enqueue(
            queue, {fmt::format("{}read of {} into {}", blocking_word(blocks), box, host.name),
                    {buffer.use(false), host.use(true)},
                    with_host(cl.clEnqueueReadBufferRect),
                    blocks ? Blocks::UntilDone : Blocks::No});
    } else {
        write_from(player, queue, host,
                   {fmt::format("{}write of {} from {}", blocking_word(blocks), box, host.name),
                    {buffer.use(true), host.use(false)},
                    with_host(cl.clEnqueueWriteBufferRect),
                    blocks ? Blocks::Perhaps : Blocks::No});
    }
}

void map_step(Player& player) {
    Script& script = player.script;
    Queue& queue = player.any_queue();
    const Buffer& buffer = player.any_buffer(*queue.context);
    const auto flags = script.among<cl_map_flags>(
        {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION});
    const std::size_t count = script.one_in(2) ? buffer.words : 1 + script.below(buffer.words);
    const std::size_t offset = any_offset(script, buffer, count);
    const bool blocks = script.one_in(2);
    // The strict driver takes a map to concern the whole parent, and blocks for each.
    const Use whole{buffer.storage, 0, SIZE_MAX, true};
    const Blocks otherwise = player.world.limits.is_strict ? Blocks::Perhaps : Blocks::No;
    void* start = nullptr;
    const auto map = [&](const Slot& slot) {
        cl_int status = CL_SUCCESS;
        start = player.cl.clEnqueueMapBuffer(slot.queue, buffer.handle, blocks, flags, offset,
                                             count * sizeof(Word), slot.count, slot.waits,
                                             slot.event, &status);
        return status;
    };
    const auto id = player.order.enqueue(
        queue, {fmt::format("{}map of {} words of {} at byte {}, flags {}", blocking_word(blocks),
                            count, buffer.name, offset, flags),
                {whole},
                map,
                blocks ? Blocks::UntilDone : otherwise});
    if (!id) {
        return;
    }
    buffer.storage->is_mapped = true;
    if (script.one_in(2)) {
        launch_some(player, player.any_queue());
    }
    player.order.await(*id);
    const std::span words(static_cast<Word*>(start), count);
    if (!buffer.storage->host.empty()) {
        script.note("it is at word {} of the host's memory",
                    words.data() - buffer.storage->host.data());
    }
    if (flags != CL_MAP_WRITE_INVALIDATE_REGION) {
        script.note_data("the map", words);
    }
    if (flags != CL_MAP_READ) {
        script.scribble(flags == CL_MAP_WRITE_INVALIDATE_REGION ? words
                                                                : words.first((count + 1) / 2));
    }
    player.order.enqueue(queue, {"unmap " + buffer.name,
                                 {whole},
                                 calling(player.cl.clEnqueueUnmapMemObject, buffer.handle, start)});
    buffer.storage->is_mapped = false;
}

void migrate_step(Player& player) {
    Queue& queue = player.any_queue();
    const Buffer& buffer = player.any_buffer(*queue.context, Need::Parent);
    player.order.enqueue(queue,
                         {"migrate " + buffer.name,
                          {buffer.use(true)},
                          calling(player.cl.clEnqueueMigrateMemObjects, 1, &buffer.handle, 0)});
}

/// Large enough to be moved in chunks.
void large_step(Player& player) {
    constexpr std::size_t words = 3500 * window;
    if (!player.script.one_in(4)) {
        return;
    }
    Queue& queue = player.any_queue();
    Buffer& buffer = player.add_buffer(*queue.context, words, CL_MEM_READ_WRITE);
    std::vector<Word> memory(words - 3);
    const HostSpan host{"a large array", memory, {&buffer, 0, memory.size()}};
    launch_some(player, queue);
    read_into(player, queue, buffer, host, player.script.one_in(2));
    write_into(player, queue, buffer, host, player.script.one_in(2));
    launch_some(player, queue);
    player.order.await(host.use(true));
    look_at(player, host);
}

} // namespace

std::vector<StepKind> transfer_steps() {
    return {
        {"read", read_step, 6},
        {"write", write_step, 6},
        {"relay", relay_step, 3},
        {"look", [](Player& p) { look_at(p, p.any_host_span(4 * window)); }, 2},
        {"overwrite", [](Player& p) { overwrite(p, p.any_host_span(4 * window)); }, 2},
        {"copy", copy_step, 4},
        {"fill", fill_step, 4},
        {"rectangle", rectangle_step, 4, false},
        {"map", map_step, 3},
        {"migrate", migrate_step, 1, false},
        {"large", large_step, 1},
    };
}

} // namespace layer_test
