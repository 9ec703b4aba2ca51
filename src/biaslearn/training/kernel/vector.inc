// Vectors of kLanes floats. Each instruction set includes this inside its own namespace, and then
// defines the functions that are only declared here.

#define INLINE static inline __attribute__((always_inline))
#define EACH(v, count) _Pragma("GCC unroll 16") for (int v = 0; v < count; ++v)

typedef float Vec __attribute__((vector_size(4 * kLanes)));
typedef float LooseVec __attribute__((vector_size(4 * kLanes), aligned(4), may_alias));

INLINE Vec Load(const float* from) { return *reinterpret_cast<const LooseVec*>(from); }
INLINE void Store(float* to, Vec x) { *reinterpret_cast<LooseVec*>(to) = x; }
INLINE Vec Splat(float x) { return x - Vec{}; }

// For a value that is used twice, which GCC would otherwise load twice.
INLINE Vec LoadOnce(const float* from) {
  Vec x = Load(from);
#if defined(__x86_64__) && !defined(__clang__)
  asm("" : "+v"(x));
#endif
  return x;
}

// In these three, `count` is at least 1 and may be more than there are.
INLINE Vec LoadFirst(const float* from, ptrdiff_t count);  // the other lanes are 0
INLINE void StoreFirst(float* to, Vec x, ptrdiff_t count);
// to[i] is the sum over the lanes of x[i].
INLINE void StoreSums(float* to, const Vec (&x)[kSums], ptrdiff_t count);

// Min and Max pass on a NaN in their second argument, so that divergence shows.
INLINE Vec Min(Vec bound, Vec x);
INLINE Vec Max(Vec bound, Vec x);
INLINE Vec Sqrt(Vec x);
// Within 2e-6 everywhere, and exactly ±1 beyond 7.04.
INLINE Vec Tanh(Vec x);

// A minimax rational fit, for instruction sets that have no quick look-up in a table.
INLINE Vec RationalTanh(Vec x) {
  Vec s = Min(Splat(50.f), x * x);
  Vec above = ((3.993693071e-06f * s + 2.292664794e-03f) * s + 1.232169423e-01f) * s + 1.f;
  Vec below = ((1.439356006e-04f * s + 2.114983361e-02f) * s + 4.565435637e-01f) * s + 1.f;
  return Max(Splat(-1.f), Min(Splat(1.f), x * above / below));
}

INLINE Vec Sigmoid(Vec x) { return 0.5f * Tanh(0.5f * x) + 0.5f; }

// For x ≤ 0, to an absolute 2e-6.
INLINE Vec ExpOfNegative(Vec x) {
  Vec t = Tanh(0.5f * x);
  return (1.f + t) / (1.f - t);
}

INLINE ptrdiff_t Smaller(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }
