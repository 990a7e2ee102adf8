#include "base/vectors.h"

_Atomic int nw_vectors_in_use;

nw_vector_width nw_widest_vectors(void) {
#if defined(__x86_64__) && !defined(NW_PORTABLE)
    if (__builtin_cpu_supports("avx512f"))
        return NW_VECTORS_AVX512;
    if (__builtin_cpu_supports("avx2"))
        return NW_VECTORS_AVX2;
#endif
    return NW_VECTORS_BASELINE;
}

void nw_use_vectors(nw_vector_width width) {
    nw_vectors_in_use = NW_MIN(width, nw_widest_vectors());
}
