// The kernel for AVX2 with FMA. Only this file's functions use them, so the module loads anywhere.
#ifdef __x86_64__
#include <immintrin.h>
#include <math.h>

#include "kernel.h"

#define BIASLEARN_AVX2
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

namespace biaslearn::avx2 {
#include "vector.inc"
#include "net.inc"
#include "algebra.inc"
const Kernel kKernel = {"avx2", Gradient, Score, Update, Product};
}  // namespace biaslearn::avx2

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
