// Goes after a program's declarations, to learn the size, alignment and component of its types.
// Each byte of an answer is the required work-group size of an empty kernel, which the host can
// read without running anything. The sizes stay within what every device allows.
// The host defines clmulti_has_double. Only keywords name types here, because a flag such as
// -Dhalf=float also changes the driver's own typedefs.

#define clmulti_vector(name, S, n) typedef S clmulti_##name##n __attribute__((ext_vector_type(n)));
#define clmulti_family(name, S)                                                                    \
    typedef S clmulti_##name##1;                                                                   \
    clmulti_vector(name, S, 2) clmulti_vector(name, S, 3) clmulti_vector(name, S, 4)               \
    clmulti_vector(name, S, 8) clmulti_vector(name, S, 16)

#define clmulti_is(T, U) __builtin_types_compatible_p(T, U)
#define clmulti_made_of(T, name)                                                                   \
    (clmulti_is(T, clmulti_##name##1) || clmulti_is(T, clmulti_##name##2) ||                       \
     clmulti_is(T, clmulti_##name##3) || clmulti_is(T, clmulti_##name##4) ||                       \
     clmulti_is(T, clmulti_##name##8) || clmulti_is(T, clmulti_##name##16))

clmulti_family(char, char)
clmulti_family(uchar, unsigned char)
clmulti_family(short, short)
clmulti_family(ushort, unsigned short)
clmulti_family(int, int)
clmulti_family(uint, unsigned int)
clmulti_family(long, long)
clmulti_family(ulong, unsigned long)
clmulti_family(float, float)

// A typedef may name half even where the extension is missing.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
clmulti_family(half, half)

#if clmulti_has_double
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
clmulti_family(double, double)
#define clmulti_made_of_double(T) clmulti_made_of(T, double)
#else
#define clmulti_made_of_double(T) 0
#endif

// The position in scalar_types of src/program/parse/vocabulary.hpp, from 1; or 0.
#define clmulti_scalar(T)                                                                          \
    (clmulti_made_of(T, char) || clmulti_is(T, signed char) ? 1                                    \
     : clmulti_made_of(T, uchar)                            ? 2                                    \
     : clmulti_made_of(T, short)                            ? 3                                    \
     : clmulti_made_of(T, ushort)                           ? 4                                    \
     : clmulti_made_of(T, int)                              ? 5                                    \
     : clmulti_made_of(T, uint)                             ? 6                                    \
     : clmulti_made_of(T, long)                             ? 7                                    \
     : clmulti_made_of(T, ulong)                            ? 8                                    \
     : clmulti_made_of(T, half)                             ? 9                                    \
     : clmulti_made_of(T, float)                            ? 10                                   \
     : clmulti_made_of_double(T)                            ? 11                                   \
                                                            : 0)

// The logarithm of a power of two below 65,536.
#define clmulti_log2(n)                                                                            \
    ((((n)&0xAAAA) != 0) + 2 * (((n)&0xCCCC) != 0) + 4 * (((n)&0xF0F0) != 0) +                     \
     8 * (((n)&0xFF00) != 0))

#define clmulti_byte(name, value)                                                                  \
    __kernel __attribute__((reqd_work_group_size((int)((value) % 8 + 1),                           \
                                                 (int)((value) / 8 % 8 + 1),                       \
                                                 (int)((value) / 64 % 4 + 1)))) void               \
    name(void) {}

#define clmulti_report(n)                                                                          \
    clmulti_byte(clmulti_size0_##n, sizeof(clmulti_type_##n))                                      \
    clmulti_byte(clmulti_size1_##n, sizeof(clmulti_type_##n) >> 8)                                 \
    clmulti_byte(clmulti_size2_##n, sizeof(clmulti_type_##n) >> 16)                                \
    clmulti_byte(clmulti_traits_##n, clmulti_scalar(clmulti_type_##n) +                            \
                                         16 * clmulti_log2(__alignof__(clmulti_type_##n)))
