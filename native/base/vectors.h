/* Compiling a function once for each width of vector. */
#pragma once

#include "base/core.h"

/* The width in use, as an nw_vector_width. */
extern _Atomic int nw_vectors_in_use;

/* Defines `static void name parameters`, whose body follows. `arguments` repeats their names. */
#if defined(__x86_64__) && !defined(NW_PORTABLE)
#define NW_VECTORIZED(name, parameters, arguments)                                                \
    __attribute__((always_inline)) static inline void name##_body parameters;                     \
    __attribute__((target("avx512f"))) static void name##_avx512 parameters {                     \
        name##_body arguments;                                                                    \
    }                                                                                             \
    __attribute__((target("avx2"))) static void name##_avx2 parameters { name##_body arguments; } \
    static void name parameters {                                                                 \
        int width = atomic_load_explicit(&nw_vectors_in_use, memory_order_relaxed);               \
        if (width == NW_VECTORS_AVX512)                                                           \
            name##_avx512 arguments;                                                              \
        else if (width == NW_VECTORS_AVX2)                                                        \
            name##_avx2 arguments;                                                                \
        else                                                                                      \
            name##_body arguments;                                                                \
    }                                                                                             \
    static inline void name##_body parameters
#else
#define NW_VECTORIZED(name, parameters, arguments) static void name parameters
#endif
