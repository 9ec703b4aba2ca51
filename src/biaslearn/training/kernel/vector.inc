// Eight floats at a time. Included once for each instruction set, inside its own namespace.

#define INLINE static inline __attribute__((always_inline))
#define EACH(v, count) _Pragma("GCC unroll 8") for (int v = 0; v < count; ++v)

typedef float Vec __attribute__((vector_size(32)));
typedef float LooseVec __attribute__((vector_size(32), aligned(4), may_alias));

INLINE Vec Load(const float* from) { return *reinterpret_cast<const LooseVec*>(from); }
INLINE void Store(float* to, Vec x) { *reinterpret_cast<LooseVec*>(to) = x; }
INLINE Vec Splat(float x) { return Vec{x, x, x, x, x, x, x, x}; }

// Min and Max pass on a NaN in their second argument, so that divergence shows.
#ifdef BIASLEARN_AVX2
INLINE Vec Min(Vec bound, Vec x) { return _mm256_min_ps(bound, x); }
INLINE Vec Max(Vec bound, Vec x) { return _mm256_max_ps(bound, x); }
INLINE Vec Sqrt(Vec x) { return _mm256_sqrt_ps(x); }

INLINE __m256i FirstLanes(int count) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}
INLINE Vec LoadFirst(const float* from, int count) {
  return _mm256_maskload_ps(from, FirstLanes(count));
}

INLINE Vec SumPairs(Vec a, Vec b) {
  return _mm256_shuffle_ps(a, b, 0x88) + _mm256_shuffle_ps(a, b, 0xDD);
}

// Lane i of the result is the sum over the lanes of x[i].
INLINE Vec SumEach(const Vec (&x)[kLanes]) {
  Vec low = SumPairs(SumPairs(x[0], x[1]), SumPairs(x[2], x[3]));
  Vec high = SumPairs(SumPairs(x[4], x[5]), SumPairs(x[6], x[7]));
  return _mm256_permute2f128_ps(low, high, 0x21) + _mm256_blend_ps(low, high, 0xF0);
}
#else
INLINE Vec Min(Vec bound, Vec x) {
  EACH(i, kLanes) x[i] = bound[i] < x[i] ? bound[i] : x[i];
  return x;
}
INLINE Vec Max(Vec bound, Vec x) {
  EACH(i, kLanes) x[i] = bound[i] > x[i] ? bound[i] : x[i];
  return x;
}
INLINE Vec Sqrt(Vec x) {
  EACH(i, kLanes) x[i] = __builtin_sqrtf(x[i]);
  return x;
}
INLINE Vec LoadFirst(const float* from, int count) {
  Vec x = {};
  for (int i = 0; i < count; ++i) x[i] = from[i];
  return x;
}
INLINE Vec SumEach(const Vec (&x)[kLanes]) {
  Vec sums = {};
  EACH(i, kLanes) EACH(j, kLanes) sums[i] += x[i][j];
  return sums;
}
#endif

INLINE void StoreFirst(float* to, Vec x, int count) {
  if (count >= kLanes) return Store(to, x);
  float lanes[kLanes];
  Store(lanes, x);
  const float* from = lanes;
  if (count & 4) __builtin_memcpy(to, from, 16), to += 4, from += 4;
  if (count & 2) __builtin_memcpy(to, from, 8), to += 2, from += 2;
  if (count & 1) *to = *from;
}

// A minimax rational fit, within 2e-6 of tanh everywhere and exactly ±1 beyond 7.04.
INLINE Vec Tanh(Vec x) {
  Vec s = Min(Splat(50.f), x * x);
  Vec above = ((3.993693071e-06f * s + 2.292664794e-03f) * s + 1.232169423e-01f) * s + 1.f;
  Vec below = ((1.439356006e-04f * s + 2.114983361e-02f) * s + 4.565435637e-01f) * s + 1.f;
  return Max(Splat(-1.f), Min(Splat(1.f), x * above / below));
}

INLINE Vec Sigmoid(Vec x) { return 0.5f * Tanh(0.5f * x) + 0.5f; }

// For x ≤ 0, to an absolute 2e-6.
INLINE Vec Exp(Vec x) {
  Vec t = Tanh(0.5f * x);
  return (1.f + t) / (1.f - t);
}
