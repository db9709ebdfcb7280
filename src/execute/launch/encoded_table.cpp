#include "execute/launch/encoded_table.hpp"

#include "execute/copy/copies.hpp"

namespace clmulti::detail {

std::shared_ptr<EncodedTable> encode_table(const Enqueuer& to, MoveKernels& kernels,
                                           const Range& range, std::size_t word_count,
                                           const std::function<void(Word*)>& write) {
    auto table = std::make_shared<EncodedTable>(
        EncodedTable{range, std::vector<Word>(to.device().quirks.inline_row_bytes / sizeof(Word))});
    if (word_count <= table->by_value.size()) {
        write(table->by_value.data());
        return table;
    }
    const std::size_t bytes = word_count * sizeof(Word);
    const Place staged = to.staging(bytes);
    write(reinterpret_cast<Word*>(staged.address()));
    const Place memory = to.scratch(bytes);
    table->memory = {to.held().memory.back(), to.handle_of(memory)};
    enqueue_move(to, kernels, {staged, memory, bytes});
    table->upload = cl::Event(to.last_event(), true);
    return table;
}

void pass_table(const Enqueuer& to, const std::shared_ptr<EncodedTable>& table,
                const LaunchList& list, KernelCall& call) {
    if (!table->by_value.empty()) {
        call.value(table->by_value.data(), std::span(table->by_value).size_bytes());
    }
    call.memory(table->memory.get());
    call.allocations(to, {list.allocations.data(), list.allocations.size()});
    call.needs(table->upload());
    if (table->memory) {
        to.held().memory.push_back(table->memory);
    }
}

} // namespace clmulti::detail
