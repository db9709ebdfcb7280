// Copies a rectangle of several slices, one element to a work-item. Sizes count elements.

#define COPY_RECTANGLE(T)                                                                          \
    kernel void clmulti_copy_rectangle_##T(global const T* from, ulong from_row, ulong from_slice, \
                                           global T* to, ulong to_row, ulong to_slice,             \
                                           ulong width, ulong rows, ulong slices) {                \
        const ulong line = get_global_id(0) / width;                                               \
        const ulong x = get_global_id(0) - line * width;                                           \
        const ulong z = line / rows;                                                               \
        const ulong y = line - z * rows;                                                           \
        if (z < slices) {                                                                          \
            to[z * to_slice + y * to_row + x] = from[z * from_slice + y * from_row + x];           \
        }                                                                                          \
    }

COPY_RECTANGLE(uchar)
COPY_RECTANGLE(uint)
