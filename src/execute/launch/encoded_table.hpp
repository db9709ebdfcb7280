// Gets the table of a batched or fused launch to its device.
#pragma once

#include "execute/copy/move_kernels.hpp"

namespace clmulti::detail {

/// A table that fits Quirks::inline_row_bytes is passed by value, which saves an upload.
struct EncodedTable {
    /// Of the driver launch that reads it.
    Range range;
    /// Always as large as the kernel's struct, whether or not it holds the table.
    std::vector<Word> by_value;
    /// Null unless the table was uploaded; and the upload's event, if commands have events.
    std::shared_ptr<_cl_mem> memory{};
    cl::Event upload{};
};

/// `write` fills in `word_count` words.
std::shared_ptr<EncodedTable> encode_table(const Enqueuer& to, MoveKernels& kernels,
                                           const Range& range, std::size_t word_count,
                                           const std::function<void(Word*)>& write);

/// Adds the arguments for `clmulti_table_parameters` of cl/library/table.cl. The table is kept
/// until the launch has ended.
void pass_table(const Enqueuer& to, const std::shared_ptr<EncodedTable>& table,
                const LaunchList& list, KernelCall& call);

} // namespace clmulti::detail
