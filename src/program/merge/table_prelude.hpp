// The start of the source of a kernel that takes its work from a table.
#pragma once

#include <cstddef>
#include <string>

namespace clmulti::detail {

struct OpenDevice;

/// How a table reaches a kernel, and how it points to memory.
struct TableFormat {
    /// As Quirks::inline_row_bytes.
    std::size_t inline_bytes = 0;
    /// Its addresses are those of slabs, not of SVM.
    bool has_slabs = false;

    /// Of the parameters for the table, with their padding.
    std::size_t parameter_bytes() const;
};

TableFormat table_format_of(const OpenDevice& device);

/// cl/library/table.cl, with the macros that it needs.
std::string table_prelude(const TableFormat& format);

} // namespace clmulti::detail
