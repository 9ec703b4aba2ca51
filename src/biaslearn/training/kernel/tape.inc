// Runs the instructions that tape.py writes. Memory is readable one vector past any array.

typedef int32_t Bits __attribute__((vector_size(4 * kLanes)));

INLINE Vec Abs(Vec x) { return Vec(Bits(x) & INT32_MAX); }

// The rational function that XLA uses, so that a method's tanh reaches ±1 where JAX's does.
INLINE Vec TanhAsInJax(Vec x) {
  constexpr float kAbove[] = {-2.76076848e-16f, 2.00018790e-13f, -8.60467152e-11f, 5.12229709e-08f,
                              1.48572235e-05f,  6.37261929e-04f, 4.89352456e-03f};
  constexpr float kBelow[] = {1.19825839e-06f, 1.18534706e-04f, 2.26843463e-03f, 4.89352519e-03f};
  constexpr float kLimit = 7.99881172f;
  const Vec clamped = Max(Splat(-kLimit), Min(Splat(kLimit), x)), square = clamped * clamped;
  Vec above = Splat(kAbove[0]), below = Splat(kBelow[0]);
  EACH(k, 6) above = above * square + kAbove[k + 1];
  EACH(k, 3) below = below * square + kBelow[k + 1];
  const Vec ratio = Max(Splat(-1.f), Min(Splat(1.f), clamped * above / below));
  return Abs(x) < 4e-4f ? x : ratio;
}

// NaN, infinities and the sign of zero are as in JAX, where -0 is the smaller of the two zeros.
template <Op kOp>
INLINE Vec Apply(Vec a, Vec b, Vec c) {
  switch (kOp) {
    case kAdd: return a + b;
    case kSubtract: return a - b;
    case kMultiply: return a * b;
    case kDivide: return a / b;
    case kMaximum: return a == b ? Vec(Bits(a) & Bits(b)) : a == a ? Max(a, b) : a;
    case kMinimum: return a == b ? Vec(Bits(a) | Bits(b)) : a == a ? Min(a, b) : a;
    case kLess: return a < b ? Splat(1.f) : Vec{};
    case kEqual: return a == b ? Splat(1.f) : Vec{};
    case kSelect: return a == 0.f ? b : c;
    case kAbs: return Abs(a);
    case kSign: return a > 0.f ? Splat(1.f) : a < 0.f ? Splat(-1.f) : a;
    case kTanh: return TanhAsInJax(a);
    case kQuickTanh: return a == a ? Tanh(a) : a;
    default: return a;
  }
}

// The operations that the C library does, one number at a time.
constexpr bool IsScalar(Op op) { return op == kSqrt || (op >= kExp && op <= kRemainder); }

template <Op kOp>
static void ScalarRow(const Instruction& step, float* to, const float* a, const float* b) {
  for (ptrdiff_t at = 0; at < step.columns; ++at) {
    const float x = a[at * step.a.column], y = b[at * step.b.column];
    to[at * step.out.column] = kOp == kSqrt    ? sqrtf(x)
                               : kOp == kExp   ? expf(x)
                               : kOp == kLog   ? logf(x)
                               : kOp == kLog1p ? log1pf(x)
                               : kOp == kPower ? powf(x, y)
                                               : fmodf(x, y);
  }
}

INLINE float* RowOf(float* memory, const View& view, ptrdiff_t plane, ptrdiff_t row) {
  return memory + view.offset + plane * view.plane + row * view.row;
}

// Lanes from `count` on hold 0.
static Vec Gather(const float* from, ptrdiff_t stride, ptrdiff_t count) {
  float lanes[kLanes] = {};
  for (ptrdiff_t i = 0; i < Smaller(count, kLanes); ++i) lanes[i] = from[i * stride];
  return Load(lanes);
}

// For operands with any strides along a row.
template <Op kOp>
static void StridedRow(const Instruction& step, float* to, const float* a, const float* b,
                       const float* c) {
  for (ptrdiff_t at = 0; at < step.columns; at += kLanes) {
    const ptrdiff_t left = step.columns - at;
    float lanes[kLanes];
    Store(lanes, Apply<kOp>(Gather(a + at * step.a.column, step.a.column, left),
                            Gather(b + at * step.b.column, step.b.column, left),
                            Gather(c + at * step.c.column, step.c.column, left)));
    for (ptrdiff_t i = 0; i < Smaller(left, kLanes); ++i) to[(at + i) * step.out.column] = lanes[i];
  }
}

// An operand that is contiguous along a row, or constant along it and so read from `repeated`.
struct Stream {
  const float* at;
  ptrdiff_t step;
};
INLINE Stream StreamOf(const float* row, ptrdiff_t stride, float* repeated) {
  if (stride) return {row, kLanes};
  Store(repeated, Splat(*row));
  return {repeated, 0};
}

template <Op kOp, int kOperands>
static void Elementwise(const Instruction& step, float* memory) {
  const ptrdiff_t columns = step.columns, rows = step.rows;
  const View out = step.out, a = step.a, b = step.b, c = step.c;
  const bool strided = out.column != 1 || (a.column | b.column | c.column) & ~1;
  alignas(64) float repeated[3][kLanes];
  for (ptrdiff_t plane = 0; plane < step.planes; ++plane) {
    for (ptrdiff_t row = 0; row < rows; ++row) {
      float* to = RowOf(memory, out, plane, row);
      const float *row_a = RowOf(memory, a, plane, row), *row_b = RowOf(memory, b, plane, row);
      const float* row_c = RowOf(memory, c, plane, row);
      if (IsScalar(kOp)) {
        ScalarRow<kOp>(step, to, row_a, row_b);
        continue;
      }
      if (strided) {
        StridedRow<kOp>(step, to, row_a, row_b, row_c);
        continue;
      }
      Stream x = StreamOf(row_a, a.column, repeated[0]);
      Stream y = kOperands > 1 ? StreamOf(row_b, b.column, repeated[1]) : x;
      Stream z = kOperands > 2 ? StreamOf(row_c, c.column, repeated[2]) : x;
      ptrdiff_t left = columns;
      for (; left > kLanes; left -= kLanes, to += kLanes) {
        Store(to, Apply<kOp>(Load(x.at), Load(y.at), Load(z.at)));
        x.at += x.step, y.at += y.step, z.at += z.step;
      }
      StoreFirst(to, Apply<kOp>(Load(x.at), Load(y.at), Load(z.at)), left);
    }
  }
}

// The indexed array has `depth` elements, and a position outside it is passed over.
static void Move(const Instruction& step, float* memory) {
  float* out = memory + step.out.offset;
  const float *a = memory + step.a.offset, *positions = memory + step.b.offset;
  for (ptrdiff_t at = 0; at < step.columns; ++at) {
    if (!(positions[at] >= 0 && positions[at] < step.depth)) continue;
    const ptrdiff_t position = positions[at];
    if (step.op == kTake) out[at] = a[position];
    else out[position] = step.op == kPut ? a[at] : out[position] + a[at];
  }
}

struct Matrix {
  const float* data;
  ptrdiff_t row, column;  // strides
};

// R rows and C vectors of a product, as sums of the rows of b, which are contiguous.
template <int R, int C>
INLINE void SumOfRows(Matrix a, Matrix b, ptrdiff_t depth, ptrdiff_t columns, ptrdiff_t start,
                      float* out) {
  Vec sum[R][C] = {};
  for (b.data += start; depth; --depth, a.data += a.column, b.data += b.row) {
    Vec row[C];
    EACH(c, C) row[c] = Load(b.data + c * kLanes);
    EACH(r, R) EACH(c, C) sum[r][c] += Splat(a.data[r * a.row]) * row[c];
  }
  EACH(r, R) {
    float* to = out + r * columns + start;
    EACH(c, C - 1) Store(to + c * kLanes, sum[r][c]);
    StoreFirst(to + (C - 1) * kLanes, sum[r][C - 1], columns - start - (C - 1) * kLanes);
  }
}

// R rows and kSums columns as dot products, for a and b both contiguous along the depth.
template <int R>
INLINE void DotProducts(Matrix a, Matrix b, ptrdiff_t depth, ptrdiff_t columns, ptrdiff_t start,
                        float* out) {
  const float* column[kSums];
  EACH(c, kSums) column[c] = b.data + Smaller(start + c, columns - 1) * b.column;
  Vec sum[R][kSums] = {};
  ptrdiff_t k = 0;
  Vec x[R];
  for (; k + kLanes <= depth; k += kLanes) {
    EACH(r, R) x[r] = Load(a.data + r * a.row + k);
    EACH(c, kSums) {
      const Vec y = LoadOnce(column[c] + k);
      EACH(r, R) sum[r][c] += x[r] * y;
    }
  }
  if (k < depth) {
    EACH(r, R) x[r] = LoadFirst(a.data + r * a.row + k, depth - k);
    EACH(c, kSums) {
      const Vec y = LoadFirst(column[c] + k, depth - k);
      EACH(r, R) sum[r][c] += x[r] * y;
    }
  }
  EACH(r, R) StoreSums(out + r * columns + start, sum[r], columns - start);
}

// As many whole blocks of R rows as there are, then the rest in smaller blocks.
template <int R>
static void ProductByRows(Matrix a, Matrix b, ptrdiff_t rows, ptrdiff_t depth, ptrdiff_t columns,
                          float* out) {
  for (; rows >= R; rows -= R, a.data += R * a.row, out += R * columns) {
    ptrdiff_t start = 0;
    for (; columns - start > 2 * kLanes; start += 3 * kLanes)
      SumOfRows<R, 3>(a, b, depth, columns, start, out);
    if (columns - start > kLanes) SumOfRows<R, 2>(a, b, depth, columns, start, out);
    else if (columns > start) SumOfRows<R, 1>(a, b, depth, columns, start, out);
  }
  if constexpr (R > 1)
    if (rows) ProductByRows<R / 2>(a, b, rows, depth, columns, out);
}

template <int R>
static void ProductByDots(Matrix a, Matrix b, ptrdiff_t rows, ptrdiff_t depth, ptrdiff_t columns,
                          float* out) {
  for (; rows >= R; rows -= R, a.data += R * a.row, out += R * columns)
    for (ptrdiff_t start = 0; start < columns; start += kSums)
      DotProducts<R>(a, b, depth, columns, start, out);
  if constexpr (R > 1)
    if (rows) ProductByDots<1>(a, b, rows, depth, columns, out);
}

static void Product(const Instruction& step, float* memory) {
  for (ptrdiff_t plane = 0; plane < step.planes; ++plane) {
    const Matrix a = {RowOf(memory, step.a, plane, 0), step.a.row, step.a.column};
    const Matrix b = {RowOf(memory, step.b, plane, 0), step.b.row, step.b.column};
    float* out = RowOf(memory, step.out, plane, 0);
    if (b.column == 1)
      ProductByRows<kRegisters / 5>(a, b, step.rows, step.depth, step.columns, out);
    else
      ProductByDots<kRegisters / 10>(a, b, step.rows, step.depth, step.columns, out);
  }
}

// One epoch's step. With `adam`, `rate` and `correction` include the moments' bias corrections.
struct Optimiser {
  bool adam;
  float rate, correction, momentum;
};
constexpr double kBeta1 = 0.9, kBeta2 = 0.999, kEpsilon = 1e-8;

// Learned arrays are padded to whole vectors. `moments` is the distance from a value to its first
// moment, and from there to its second.
static void Update(const Optimiser optimiser, const float* gradient, ptrdiff_t size, float* values,
                   ptrdiff_t moments) {
  float *first = values + moments, *second = first + moments;
  for (ptrdiff_t at = 0; at < size; at += kLanes) {
    const Vec slope = Load(gradient + at);
    Vec step;
    if (optimiser.adam) {
      const Vec m = float(kBeta1) * Load(first + at) + float(1 - kBeta1) * slope;
      const Vec v = float(kBeta2) * Load(second + at) + float(1 - kBeta2) * slope * slope;
      Store(first + at, m), Store(second + at, v);
      step = m / (Sqrt(v) * optimiser.correction + float(kEpsilon));
    } else {
      step = optimiser.momentum * Load(first + at) + slope;
      Store(first + at, step);
    }
    Store(values + at, Load(values + at) - optimiser.rate * step);
  }
}

// False if Python raised.
static bool Execute(const Run& run, ptrdiff_t from, ptrdiff_t to, const Optimiser& optimiser) {
  float* memory = run.memory;
  for (; from < to; ++from) {
    const Instruction& step = run.tape.instructions[from];
    switch (step.op) {
#define ELEMENTWISE(op, operands) case op: Elementwise<op, operands>(step, memory); break;
      ELEMENTWISE(kCopy, 1) ELEMENTWISE(kAdd, 2) ELEMENTWISE(kSubtract, 2) ELEMENTWISE(kMultiply, 2)
      ELEMENTWISE(kDivide, 2) ELEMENTWISE(kMaximum, 2) ELEMENTWISE(kMinimum, 2)
      ELEMENTWISE(kLess, 2) ELEMENTWISE(kEqual, 2) ELEMENTWISE(kSelect, 3) ELEMENTWISE(kAbs, 1)
      ELEMENTWISE(kSign, 1) ELEMENTWISE(kSqrt, 1) ELEMENTWISE(kTanh, 1) ELEMENTWISE(kQuickTanh, 1)
      ELEMENTWISE(kExp, 1) ELEMENTWISE(kLog, 1) ELEMENTWISE(kLog1p, 1) ELEMENTWISE(kPower, 2)
      ELEMENTWISE(kRemainder, 2)
#undef ELEMENTWISE
      case kTake: case kPut: case kAddAt: Move(step, memory); break;
      case kProduct: Product(step, memory); break;
      case kUpdate:
        Update(optimiser, memory + step.a.offset, step.columns, memory + step.out.offset,
               run.tape.learned);
        break;
      case kCall:
        if (!run.host.call(run.host.self, step.depth)) return false;
    }
  }
  return true;
}
