// Begins the source of every kernel that takes its work from a table: how the table arrives, and
// how its words become pointers. src/program/merge/table_prelude.cpp defines clmulti_inline_words
// and clmulti_slab_bits before this. Every name has a prefix, since users' -D flags may apply here.

typedef unsigned long clmulti_Word;
typedef unsigned int clmulti_Count;
typedef __typeof__(sizeof(0)) clmulti_Size;

#if __OPENCL_C_VERSION__ >= 120
#define clmulti_function static inline __attribute__((always_inline))
#else
#define clmulti_function __attribute__((always_inline))
#endif

#if clmulti_slab_bits > 0
// Without SVM an address is made up: it names one of the kernel's slabs by its number, and a byte
// in that. See src/common/slab_address.hpp.
#define clmulti_each_slab(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7)
#define clmulti_slab_parameter(i) , __global char *clmulti_slab##i, clmulti_Count clmulti_number##i
#define clmulti_slab_argument(i) , clmulti_slab##i, clmulti_number##i
#define clmulti_slab_choice(i) clmulti_number == clmulti_number##i ? clmulti_slab##i + clmulti_byte:
// These two follow another parameter or argument, with no comma between.
#define clmulti_slab_parameters clmulti_each_slab(clmulti_slab_parameter)
#define clmulti_slab_arguments clmulti_each_slab(clmulti_slab_argument)
#define clmulti_pointer_to(address) clmulti_in_slab(address clmulti_slab_arguments)

clmulti_function __global void* clmulti_in_slab(clmulti_Word clmulti_at clmulti_slab_parameters) {
#if clmulti_slab_bits < 32
    const clmulti_Count clmulti_number = clmulti_at >> 32;
    const int clmulti_byte = (clmulti_Count)clmulti_at - (clmulti_number << clmulti_slab_bits);
#else
    const clmulti_Count clmulti_number = ((clmulti_at >> (clmulti_slab_bits - 1)) + 1) >> 1;
    const long clmulti_byte = clmulti_at - ((clmulti_Word)clmulti_number << clmulti_slab_bits);
#endif
    return clmulti_each_slab(clmulti_slab_choice) 0;
}
#else
#define clmulti_slab_parameters
#define clmulti_slab_arguments
#define clmulti_pointer_to(address) ((__global void*)(clmulti_Size)(address))
#endif

// The kernel's first parameters. A small table is passed by value, and the pointer is then null.
#if clmulti_inline_words > 0
typedef struct {
    clmulti_Word clmulti_words[clmulti_inline_words];
} clmulti_Rows;
#define clmulti_rows_parameter clmulti_Rows clmulti_rows,
#else
#define clmulti_rows_parameter
#endif
#define clmulti_table_parameters                                                                   \
    clmulti_rows_parameter __global const clmulti_Word* __restrict clmulti_table                   \
        clmulti_slab_parameters
