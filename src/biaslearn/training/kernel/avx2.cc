// The kernel for AVX2 with FMA. Only this file's functions use them, so the module loads anywhere.
#ifdef __x86_64__
#include <immintrin.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernel.h"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

namespace biaslearn::avx2 {

constexpr int kLanes = 8, kSums = 8, kRegisters = 16;
#include "vector.inc"

INLINE Vec LoadFirst(const float* from, ptrdiff_t count) {
  const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
  const __m256i first = _mm256_cmpgt_epi32(_mm256_set1_epi32(Smaller(count, kLanes)), lanes);
  return _mm256_maskload_ps(from, first);
}

// In pieces, since a masked store is very slow on AMD's processors.
INLINE void StoreFirst(float* to, Vec x, ptrdiff_t count) {
  if (count >= kLanes) return Store(to, x);
  __m128 rest = _mm256_castps256_ps128(x);
  if (count & 4) _mm_storeu_ps(to, rest), to += 4, rest = _mm256_extractf128_ps(x, 1);
  if (count & 2) memcpy(to, &rest, 8), to += 2, rest = _mm_movehl_ps(rest, rest);
  if (count & 1) _mm_store_ss(to, rest);
}

INLINE Vec SumPairs(Vec a, Vec b) {
  return _mm256_shuffle_ps(a, b, 0x88) + _mm256_shuffle_ps(a, b, 0xDD);
}
INLINE void StoreSums(float* to, const Vec (&x)[kSums], ptrdiff_t count) {
  const Vec low = SumPairs(SumPairs(x[0], x[1]), SumPairs(x[2], x[3]));
  const Vec high = SumPairs(SumPairs(x[4], x[5]), SumPairs(x[6], x[7]));
  StoreFirst(to, _mm256_permute2f128_ps(low, high, 0x21) + _mm256_blend_ps(low, high, 0xF0), count);
}

INLINE Vec Min(Vec bound, Vec x) { return _mm256_min_ps(bound, x); }
INLINE Vec Max(Vec bound, Vec x) { return _mm256_max_ps(bound, x); }
INLINE Vec Sqrt(Vec x) { return _mm256_sqrt_ps(x); }
INLINE Vec Tanh(Vec x) { return RationalTanh(x); }

#include "net.inc"
#include "tape.inc"
#include "loop.inc"

}  // namespace biaslearn::avx2

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
