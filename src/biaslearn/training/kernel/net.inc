// Forward and backward passes of one net, a tile of examples at a time so that it all stays in L1.
// Scratch holds one row of kTile values for each unit: its activation, later its delta.

template <int V>
INLINE void Forward(const Network& net, const float* w, const float* in, std::ptrdiff_t stride,
                    float* out) {
  for (int layer = 0; layer < net.layers; ++layer) {
    const int fan_in = net.widths[layer], units = net.widths[layer + 1];
    const bool hidden = layer + 1 < net.layers;
    for (int unit = 0; unit < units; ++unit, w += fan_in + 1) {
      Vec z[V];
      EACH(v, V) z[v] = Splat(w[fan_in]);
      const float* row = in;
      for (int i = 0; i < fan_in; ++i, row += stride) {
        const Vec weight = Splat(w[i]);
        EACH(v, V) z[v] += weight * Load(row + v * kLanes);
      }
      if (hidden && net.logistic) { EACH(v, V) z[v] = Sigmoid(z[v]); }
      else if (hidden) { EACH(v, V) z[v] = Tanh(z[v]); }
      EACH(v, V) Store(out + unit * kTile + v * kLanes, z[v]);
    }
    in = out, stride = kTile, out += units * kTile;
  }
}

// Replaces the outputs of one vector of examples by the softmax loss's derivatives.
static void SoftmaxDelta(float* out, int classes, Vec target, Vec scale) {
  Vec top = Load(out), total = {};
  for (int c = 1; c < classes; ++c) top = Max(top, Load(out + c * kTile));
  for (int c = 0; c < classes; ++c) {
    const Vec odds = Exp(Load(out + c * kTile) - top);
    Store(out + c * kTile, odds);
    total += odds;
  }
  for (int c = 0; c < classes; ++c) {
    const Vec is_target = target == float(c) ? Splat(1.f) : Vec{};
    Store(out + c * kTile, (Load(out + c * kTile) / total - is_target) * scale);
  }
}

template <int V>
INLINE void OutputDelta(const Task& task, int start, int outputs, float scale, float* out) {
  const float *targets = task.targets + start, *mask = task.mask + start;
  if (task.loss == kSigmoidSquared) {
    EACH(v, V) {
      const int at = v * kLanes;
      const Vec p = Sigmoid(Load(out + at));
      Store(out + at, (p - Load(targets + at)) * (p - p * p) * (2 * scale * Load(mask + at)));
    }
  } else {
    for (int at = 0; at < V * kLanes; at += kLanes) {
      const Vec z = Load(out + at), target = Load(targets + at), weight = scale * Load(mask + at);
      if (task.loss == kSquared) Store(out + at, 2.f * (z - target) * weight);
      else if (task.loss == kLogistic) Store(out + at, (Sigmoid(z) - target) * weight);
      else SoftmaxDelta(out + at, task.classes, target, weight);
    }
  }
  for (int unused = task.loss == kSoftmax ? task.classes : 1; unused < outputs; ++unused)
    EACH(v, V) Store(out + unused * kTile + v * kLanes, Vec{});
}

// Adds this tile's part to `sums`, which keeps a vector for each weight. The first tile sets it.
template <int V, bool kFirst>
static void GradientTile(const Network& net, const float* weights, const Task& task, int start,
                         float scale, float* rows, float* sums) {
  Forward<V>(net, weights, task.inputs + start, task.stride, rows);
  float* deltas = rows + (net.units - net.widths[net.layers]) * kTile;
  OutputDelta<V>(task, start, net.widths[net.layers], scale, deltas);

  int offset = net.parameters;
  for (int layer = net.layers - 1; layer >= 0; --layer) {
    const int fan_in = net.widths[layer], units = net.widths[layer + 1];
    offset -= units * (fan_in + 1);
    float* below = layer ? deltas - fan_in * kTile : nullptr;
    const std::ptrdiff_t stride = layer ? kTile : task.stride;

    float* sum = sums + std::ptrdiff_t(offset) * kLanes;
    for (int unit = 0; unit < units; ++unit) {
      Vec delta[V];
      EACH(v, V) delta[v] = Load(deltas + unit * kTile + v * kLanes);
      const float* row = layer ? below : task.inputs + start;
      for (int i = 0; i < fan_in; ++i, row += stride, sum += kLanes) {
        Vec total = delta[0] * Load(row);
        EACH(v, V - 1) total += delta[v + 1] * Load(row + (v + 1) * kLanes);
        Store(sum, kFirst ? total : total + Load(sum));
      }
      Vec bias = delta[0];
      EACH(v, V - 1) bias += delta[v + 1];
      Store(sum, kFirst ? bias : bias + Load(sum));
      sum += kLanes;
    }
    if (!layer) break;

    for (int i = 0; i < fan_in; ++i) {
      const float* w = weights + offset + i;
      Vec back[V];
      EACH(v, V) back[v] = Splat(*w) * Load(deltas + v * kLanes);
      for (int unit = 1; unit < units; ++unit) {
        const Vec weight = Splat(*(w += fan_in + 1));
        EACH(v, V) back[v] += weight * Load(deltas + unit * kTile + v * kLanes);
      }
      EACH(v, V) {
        float* at = below + i * kTile + v * kLanes;
        const Vec a = Load(at);
        Store(at, back[v] * ((net.logistic ? a : Splat(1.f)) - a * a));
      }
    }
    deltas = below;
  }
}

// The error and loss of one example under a cross-entropy. Only validation needs a logarithm.
static void CrossEntropy(const Task& task, const float* out, float target, float* sums) {
  if (task.loss == kLogistic) {
    sums[0] += (*out > 0) != (target > 0.5f);
    sums[1] += (*out > 0 ? *out : 0) - *out * target + log1pf(expf(-fabsf(*out)));
    return;
  }
  int top = 0;
  for (int c = 1; c < task.classes; ++c) top = out[c * kTile] > out[top * kTile] ? c : top;
  float total = 0;
  for (int c = 0; c < task.classes; ++c) total += expf(out[c * kTile] - out[top * kTile]);
  sums[0] += top != int(target);
  sums[1] += logf(total) + out[top * kTile] - out[int(target) * kTile];
}

template <int V>
static void ScoreTile(const Network& net, const float* weights, const Task& task, int start,
                      float* rows, float* sums) {
  Forward<V>(net, weights, task.inputs + start, task.stride, rows);
  const float* out = rows + (net.units - net.widths[net.layers]) * kTile;
  const float *targets = task.targets + start, *mask = task.mask + start;
  float tile[2] = {};
  if (task.loss == kLogistic || task.loss == kSoftmax) {
    for (int at = 0; at < V * kLanes; ++at)
      if (mask[at]) CrossEntropy(task, out + at, targets[at], tile);
  } else {
    Vec totals[kLanes] = {};
    EACH(v, V) {
      const int at = v * kLanes;
      const Vec z = Load(out + at), target = Load(targets + at), weight = Load(mask + at);
      const Vec residual = ((task.loss == kSquared ? z : Sigmoid(z)) - target) * weight;
      totals[0] += (z > 0.f) != (target > 0.5f) ? weight : Vec{};
      totals[1] += residual * residual;
    }
    const Vec total = SumEach(totals);
    tile[0] = total[task.loss == kSquared ? 1 : 0], tile[1] = total[1];
  }
  sums[0] += tile[0], sums[1] += tile[1];
}

// The size in vectors of the next tile: as even as can be, since a short tile hides no latency.
INLINE int NextTile(int examples_left) {
  const int vectors = (examples_left + kLanes - 1) / kLanes;
  if (vectors <= kTileVectors) return vectors;
  return vectors < 2 * kTileVectors ? (vectors + 1) / 2 : kTileVectors;
}

static void Gradient(const Network& net, const float* weights, const Task& task, float scale,
                     float* scratch, float* gradient) {
#define BOTH(V) {GradientTile<V, true>, GradientTile<V, false>}
  static constexpr decltype(&GradientTile<1, true>) kTiles[kTileVectors][2] = {
      BOTH(1), BOTH(2), BOTH(3), BOTH(4), BOTH(5), BOTH(6), BOTH(7)};
#undef BOTH
  float* sums = scratch + net.units * kTile;
  for (int start = 0, vectors; start < task.examples; start += vectors * kLanes) {
    vectors = NextTile(task.examples - start);
    kTiles[vectors - 1][start > 0](net, weights, task, start, scale, scratch, sums);
  }
  for (int at = 0; at < net.parameters; at += kLanes) {
    Vec group[kLanes];
    EACH(i, kLanes) group[i] = Load(sums + std::ptrdiff_t(at + i) * kLanes);
    StoreFirst(gradient + at, SumEach(group), net.parameters - at);
  }
}

static void Score(const Network& net, const float* weights, const Task& task, float* scratch,
                  float* sums) {
  static constexpr decltype(&ScoreTile<1>) kTiles[kTileVectors] = {
      ScoreTile<1>, ScoreTile<2>, ScoreTile<3>, ScoreTile<4>,
      ScoreTile<5>, ScoreTile<6>, ScoreTile<7>};
  for (int start = 0, vectors; start < task.examples; start += vectors * kLanes) {
    vectors = NextTile(task.examples - start);
    kTiles[vectors - 1](net, weights, task, start, scratch, sums);
  }
}
