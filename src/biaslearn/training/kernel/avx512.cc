// The kernel for AVX-512. Only this file's functions use it, so the module loads anywhere.
#ifdef __x86_64__
#ifndef __clang__
// GCC 12 warns falsely about its own headers.
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <immintrin.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernel.h"
#include "tanh_table.h"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512dq,avx512vl,fma"))), \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512dq,avx512vl,fma")
#endif

namespace biaslearn::avx512 {

constexpr int kLanes = 16, kSums = 8, kRegisters = 32;
#include "vector.inc"

INLINE __mmask16 FirstLanes(ptrdiff_t count) { return (1u << Smaller(count, kLanes)) - 1; }
INLINE Vec LoadFirst(const float* from, ptrdiff_t count) {
  return _mm512_maskz_loadu_ps(FirstLanes(count), from);
}
INLINE void StoreFirst(float* to, Vec x, ptrdiff_t count) {
  _mm512_mask_storeu_ps(to, FirstLanes(count), x);
}

INLINE Vec SumPairs(Vec a, Vec b) {
  return _mm512_shuffle_ps(a, b, 0x88) + _mm512_shuffle_ps(a, b, 0xDD);
}
INLINE void StoreSums(float* to, const Vec (&x)[kSums], ptrdiff_t count) {
  const Vec low = SumPairs(SumPairs(x[0], x[1]), SumPairs(x[2], x[3]));
  const Vec high = SumPairs(SumPairs(x[4], x[5]), SumPairs(x[6], x[7]));
  const Vec halves = _mm512_shuffle_f32x4(low, high, 0x88) + _mm512_shuffle_f32x4(low, high, 0xDD);
  const Vec sums =
      _mm512_shuffle_f32x4(halves, halves, 0x88) + _mm512_shuffle_f32x4(halves, halves, 0xDD);
  _mm256_mask_storeu_ps(to, __mmask8(FirstLanes(count)), _mm512_castps512_ps256(sums));
}

INLINE Vec Min(Vec bound, Vec x) { return _mm512_min_ps(bound, x); }
INLINE Vec Max(Vec bound, Vec x) { return _mm512_max_ps(bound, x); }

// An estimate and one step of Newton's method leave the divider, which is slow, to Adam's quotient.
INLINE Vec Sqrt(Vec x) {
  const Vec inverse = _mm512_rsqrt14_ps(Min(Splat(3e38f), Max(Splat(2e-38f), x)));
  const Vec root = x * inverse;
  return root * (1.5f - 0.5f * root * inverse);
}

INLINE Vec Coefficient(int power, __m512i piece) {
  const float* row = kTanhTable.coefficients[power];
  return _mm512_permutex2var_ps(Load(row), piece, Load(row + kLanes));
}

INLINE Vec Tanh(Vec x) {
  constexpr int kSmallerMagnitude = 0b1010, kSignFromFirst = 0xE4;
  const Vec size = _mm512_range_ps(x, Splat(TanhTable::kLimit), kSmallerMagnitude);
  const __m512i piece = _mm512_srli_epi32(__m512i(size + TanhTable::kOffset), 20);
  Vec y = Coefficient(3, piece);
  EACH(k, 3) y = y * size + Coefficient(2 - k, piece);
  const __m512i sign = _mm512_set1_epi32(INT32_MIN);
  return Vec(_mm512_ternarylogic_epi32(__m512i(x), __m512i(y), sign, kSignFromFirst));
}

#include "net.inc"
#include "tape.inc"
#include "loop.inc"

}  // namespace biaslearn::avx512

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
