// The kernel for the compiler's baseline instruction set: SSE2, NEON or none.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernel.h"

namespace biaslearn::portable {

constexpr int kLanes = 4, kSums = 4, kRegisters = 16;
#include "vector.inc"

INLINE Vec LoadFirst(const float* from, ptrdiff_t count) {
  return Vec{from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, count > 3 ? from[3] : 0};
}
INLINE void StoreFirst(float* to, Vec x, ptrdiff_t count) {
  if (count >= kLanes) return Store(to, x);
  EACH(i, kLanes - 1) if (i < count) to[i] = x[i];
}

INLINE Vec SumPairs(Vec a, Vec b) {
  return Vec{a[0], a[2], b[0], b[2]} + Vec{a[1], a[3], b[1], b[3]};
}
INLINE void StoreSums(float* to, const Vec (&x)[kSums], ptrdiff_t count) {
  StoreFirst(to, SumPairs(SumPairs(x[0], x[1]), SumPairs(x[2], x[3])), count);
}

INLINE Vec Min(Vec bound, Vec x) { return bound < x ? bound : x; }
INLINE Vec Max(Vec bound, Vec x) { return bound > x ? bound : x; }
INLINE Vec Sqrt(Vec x) { return Vec{sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])}; }
INLINE Vec Tanh(Vec x) { return RationalTanh(x); }

#include "net.inc"
#include "tape.inc"
#include "loop.inc"

}  // namespace biaslearn::portable
