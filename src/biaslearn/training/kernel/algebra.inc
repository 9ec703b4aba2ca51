// Adam's update and small matrix products: once the nets are fast, these cost as much.

INLINE void AdamStep(const Adam& adam, Vec gradient, Vec& value, Vec& first, Vec& second) {
  first = adam.beta1 * first + (1 - adam.beta1) * gradient;
  second = adam.beta2 * second + (1 - adam.beta2) * gradient * gradient;
  value -= adam.rate * first / (Sqrt(second) * adam.correction + adam.epsilon);
}

static void Update(const Adam& settings, const float* gradient, std::ptrdiff_t size, float* values,
                   float* first, float* second) {
  const Adam adam = settings;  // a copy, which the stores below cannot alias
  std::ptrdiff_t at = 0;
  for (; at + kLanes <= size; at += kLanes) {
    Vec x = Load(values + at), m = Load(first + at), v = Load(second + at);
    AdamStep(adam, Load(gradient + at), x, m, v);
    Store(values + at, x), Store(first + at, m), Store(second + at, v);
  }
  if (const int n = size - at) {
    Vec x = LoadFirst(values + at, n), m = LoadFirst(first + at, n), v = LoadFirst(second + at, n);
    AdamStep(adam, LoadFirst(gradient + at, n), x, m, v);
    StoreFirst(values + at, x, n), StoreFirst(first + at, m, n), StoreFirst(second + at, v, n);
  }
}

// R rows of the product as sums of the rows of b, which are contiguous and at least a vector long.
// The last vector of a row overlaps the one before it.
template <int R, int C>
INLINE void SumOfRowsBlock(Matrix a, Matrix b, int depth, int columns, int start, float* out) {
  int at[C];
  EACH(c, C) at[c] = start + (c + 1) * kLanes <= columns ? start + c * kLanes : columns - kLanes;
  Vec sum[R][C] = {};
  for (int k = 0; k < depth; ++k, a.data += a.column, b.data += b.row) {
    Vec row[C];
    EACH(c, C) row[c] = Load(b.data + at[c]);
    EACH(r, R) EACH(c, C) sum[r][c] += Splat(a.data[r * a.row]) * row[c];
  }
  EACH(r, R) EACH(c, C) Store(out + r * columns + at[c], sum[r][c]);
}

template <int R>
static void SumOfRows(Matrix a, Matrix b, int depth, int columns, float* out) {
  if (columns < kLanes) {
    Vec sum[R] = {};
    for (int k = 0; k < depth; ++k, a.data += a.column, b.data += b.row) {
      const Vec row = LoadFirst(b.data, columns);
      EACH(r, R) sum[r] += Splat(a.data[r * a.row]) * row;
    }
    EACH(r, R) StoreFirst(out + r * columns, sum[r], columns);
    return;
  }
  int start = 0;
  for (; columns - start > 2 * kLanes; start += 3 * kLanes)
    SumOfRowsBlock<R, 3>(a, b, depth, columns, start, out);
  if (columns - start > kLanes) SumOfRowsBlock<R, 2>(a, b, depth, columns, start, out);
  else if (columns > start) SumOfRowsBlock<R, 1>(a, b, depth, columns, start, out);
}

// One row of the product as dot products, for a and b both contiguous along the depth.
static void DotProducts(const float* a, Matrix b, int depth, int columns, float* out) {
  for (int start = 0; start < columns; start += kLanes) {
    const float* column[kLanes];
    EACH(c, kLanes) column[c] = b.data + (start + c < columns ? start + c : start) * b.column;
    Vec sum[kLanes] = {};
    int k = 0;
    for (; k + kLanes <= depth; k += kLanes) {
      const Vec x = Load(a + k);
      EACH(c, kLanes) sum[c] += x * Load(column[c] + k);
    }
    if (k < depth) {
      const Vec x = LoadFirst(a + k, depth - k);
      EACH(c, kLanes) sum[c] += x * LoadFirst(column[c] + k, depth - k);
    }
    StoreFirst(out + start, SumEach(sum), columns - start);
  }
}

static void Product(Matrix a, Matrix b, int rows, int depth, int columns, float* out) {
  for (int done; rows > 0; rows -= done, a.data += done * a.row, out += done * columns) {
    if (b.column != 1) done = 1, DotProducts(a.data, b, depth, columns, out);
    else if (rows >= 3) done = 3, SumOfRows<3>(a, b, depth, columns, out);
    else done = 1, SumOfRows<1>(a, b, depth, columns, out);
  }
}
