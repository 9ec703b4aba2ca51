// The kernel for the compiler's baseline instruction set: SSE2, NEON or none.
#include <math.h>

#include "kernel.h"

namespace biaslearn::portable {
#include "vector.inc"
#include "net.inc"
#include "algebra.inc"
const Kernel kKernel = {"portable", Gradient, Score, Update, Product};
}  // namespace biaslearn::portable
