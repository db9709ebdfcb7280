#include "program/merge/table_prelude.hpp"

#include "common/footprint.hpp"
#include "common/slab_address.hpp"
#include "platform/topology.hpp"
#include "table.cl.hpp"

#include <fmt/format.h>

namespace clmulti::detail {

std::size_t TableFormat::parameter_bytes() const {
    return inline_bytes + sizeof(Word) * (1 + (has_slabs ? 2 * most_slabs_in_a_launch : 0));
}

TableFormat table_format_of(const OpenDevice& device) {
    return {device.quirks.inline_row_bytes, !device.info.has_svm};
}

std::string table_prelude(const TableFormat& format) {
    return fmt::format("#define clmulti_inline_words {}\n#define clmulti_slab_bits {}\n{}",
                       format.inline_bytes / sizeof(Word), format.has_slabs ? slab_bits : 0,
                       kernels::table);
}

} // namespace clmulti::detail
