// Forward and backward passes of the tasks' nets, with examples in the lanes of a vector.
//
// Examples go through in tiles of V vectors, so that all stays in the first cache. Tasks that read
// the same inputs go through as a group, layer by layer: the processor overlaps their work, and a
// layer that they share is computed once.

constexpr int kMaxVectors = 7;  // in a tile; twice as many fit in 16 registers
constexpr int kUnitsAtOnce = kRegisters / 16;
constexpr int kMaxGroup = 8;
constexpr ptrdiff_t kCacheFloats = 6000;  // a group stays within three quarters of a 32 KB cache

// Each task of a group has `rows`, a tile for each unit: its activations, and later its deltas. It
// has `sums` too, a vector for each weight, whose lanes add up to the weight's gradient.
INLINE ptrdiff_t RowFloats(const Network& net) { return net.units * kMaxVectors * kLanes; }
INLINE ptrdiff_t SumFloats(const Network& net) { return (net.parameters + kSums) * kLanes; }
INLINE ptrdiff_t ScratchFloats(const Network& net) {
  return kMaxGroup * (RowFloats(net) + SumFloats(net));
}

struct Group {
  const Network& net;
  const Examples& examples;
  // These three start at the group's first task.
  const Span* spans;
  const float* weights;
  const float* scales;
  int size;
  int shared_layers;  // computed for the first task alone
  float *rows, *sums;

  int NetsIn(int layer) const { return layer < shared_layers ? 1 : size; }
};

// The size in vectors of the next tile: as even as can be, since a short tile hides no latency.
INLINE int NextTile(int examples_left) {
  const int vectors = (examples_left + kLanes - 1) / kLanes;
  if (vectors <= kMaxVectors) return vectors;
  return vectors < 2 * kMaxVectors ? (vectors + 1) / 2 : kMaxVectors;
}

// The task `first`, whose scale is not 0, and those after it that can go with it.
static Group GroupAt(const Network& net, const Examples& examples, const float* weights,
                     const float* scales, int first, int tasks, float* scratch) {
  const Span* spans = examples.spans + first;
  const ptrdiff_t floats = (net.units * NextTile(spans->examples) + net.parameters) * kLanes;
  int size = 1;
  while (first + size < tasks && size < kMaxGroup && scales[first + size] &&
         spans[size].inputs == spans->inputs && spans[size].examples == spans->examples &&
         (net.shared_layers || (size + 1) * floats <= kCacheFloats))
    ++size;
  return {net,  examples,          spans,   weights + first * net.parameters,    scales + first,
          size, net.shared_layers, scratch, scratch + kMaxGroup * RowFloats(net)};
}

enum Activation { kLinearUnits, kTanhUnits, kLogisticUnits };

// U units, which share each load of their inputs.
template <int V, int U, Activation kActivation>
INLINE void ForwardUnits(ptrdiff_t fan_in, const float* w, const float* row, ptrdiff_t stride,
                         float* out) {
  Vec z[U][V];
  EACH(u, U) EACH(v, V) z[u][v] = Splat(w[u * (fan_in + 1) + fan_in]);
  for (const float* end = w + fan_in; w != end; ++w, row += stride) {
    Vec weight[U];
    EACH(u, U) weight[u] = Splat(w[u * (fan_in + 1)]);
    EACH(v, V) {
      const Vec x = U > 1 ? LoadOnce(row + v * kLanes) : Load(row + v * kLanes);
      EACH(u, U) z[u][v] += weight[u] * x;
    }
  }
  EACH(u, U) EACH(v, V) {
    if (kActivation == kTanhUnits) z[u][v] = Tanh(z[u][v]);
    if (kActivation == kLogisticUnits) z[u][v] = Sigmoid(z[u][v]);
    Store(out + (u * V + v) * kLanes, z[u][v]);
  }
}

template <int V, Activation kActivation>
INLINE void ForwardLayer(ptrdiff_t fan_in, int units, const float* w, const float* in,
                         ptrdiff_t stride, float* out) {
  constexpr int U = kActivation == kLinearUnits ? 1 : kUnitsAtOnce;
  for (; units >= U; units -= U, w += U * (fan_in + 1), out += U * V * kLanes)
    ForwardUnits<V, U, kActivation>(fan_in, w, in, stride, out);
  if (U > 1 && units) ForwardUnits<V, 1, kActivation>(fan_in, w, in, stride, out);
}

// Leaves the linear outputs in each task's last rows.
template <int V, Activation kHidden>
static void ForwardWith(const Group& group, int start) {
  constexpr ptrdiff_t kTile = V * kLanes;
  const Network net = group.net;
  const ptrdiff_t step = net.units * kTile;
  const float *w = group.weights, *in = group.examples.inputs + group.spans->inputs + start;
  ptrdiff_t stride = group.examples.stride, in_step = 0;
  float* out = group.rows;
  for (int layer = 0; layer < net.layers; ++layer) {
    const int fan_in = net.widths[layer], units = net.widths[layer + 1], nets = group.NetsIn(layer);
    for (int task = 0; task < nets; ++task) {
      const float *own = w + task * net.parameters, *from = in + task * in_step;
      float* to = out + task * step;
      if (layer + 1 < net.layers) ForwardLayer<V, kHidden>(fan_in, units, own, from, stride, to);
      else ForwardLayer<V, kLinearUnits>(fan_in, units, own, from, stride, to);
    }
    in = out, in_step = nets > 1 ? step : 0, stride = kTile;
    w += ptrdiff_t(units) * (fan_in + 1), out += units * kTile;
  }
  if (!in_step)
    for (int task = 1; task < group.size; ++task)
      for (ptrdiff_t at = in - group.rows; at < step; at += kLanes)
        Store(group.rows + task * step + at, Load(group.rows + at));
}

template <int V>
INLINE void Forward(const Group& group, int start) {
  group.net.logistic ? ForwardWith<V, kLogisticUnits>(group, start)
                     : ForwardWith<V, kTanhUnits>(group, start);
}

// Replaces the outputs of one vector of examples by the softmax loss's derivatives.
static void SoftmaxDelta(float* out, ptrdiff_t tile, int classes, Vec target, Vec scale) {
  Vec top = Load(out), total = {};
  for (int c = 1; c < classes; ++c) top = Max(top, Load(out + c * tile));
  for (int c = 0; c < classes; ++c) {
    const Vec odds = ExpOfNegative(Load(out + c * tile) - top);
    Store(out + c * tile, odds);
    total += odds;
  }
  for (int c = 0; c < classes; ++c) {
    const Vec is_target = target == float(c) ? Splat(1.f) : Vec{};
    Store(out + c * tile, (Load(out + c * tile) / total - is_target) * scale);
  }
}

// Replaces every task's outputs by the derivatives of its scaled loss.
static void OutputDeltas(const Group& group, int start, ptrdiff_t tile) {
  const int outputs = group.net.widths[group.net.layers], size = group.size;
  const ptrdiff_t step = group.net.units * tile;
  float* const first = group.rows + step - outputs * tile;
  float* out = first;
  for (int task = 0; task < size; ++task, out += step) {
    const Span span = group.spans[task];
    const float scale = group.scales[task];
    const float* targets = group.examples.targets + span.labels + start;
    const float* mask = group.examples.mask + span.labels + start;
    if (span.loss == kSigmoidSquared) {
      for (ptrdiff_t at = 0; at < tile; at += kLanes) {
        const Vec p = Sigmoid(Load(out + at));
        Store(out + at, (p - Load(targets + at)) * (2 * scale * Load(mask + at)) * (p - p * p));
      }
    } else {
      for (ptrdiff_t at = 0; at < tile; at += kLanes) {
        const Vec z = Load(out + at), target = Load(targets + at), weight = scale * Load(mask + at);
        if (span.loss == kSquared) Store(out + at, 2.f * (z - target) * weight);
        else if (span.loss == kLogistic) Store(out + at, (Sigmoid(z) - target) * weight);
        else SoftmaxDelta(out + at, tile, span.classes, target, weight);
      }
    }
    const int used = span.loss == kSoftmax ? span.classes : 1;
    for (ptrdiff_t at = used * tile; at < outputs * tile; at += kLanes) Store(out + at, Vec{});
  }
  if (group.shared_layers == group.net.layers)
    for (int task = 1; task < size; ++task)
      for (float* at = first; at < first + outputs * tile; at += kLanes)
        Store(at, Load(at) + Load(at + task * step));
}

// Adds a tile's part of a bias's gradient to its sum, or on the first tile sets it.
template <int V, bool kFirst>
INLINE void AddToBias(float* sum, const Vec (&delta)[V]) {
  Vec total = kFirst ? delta[0] : delta[0] + Load(sum);
  EACH(v, V - 1) total += delta[v + 1];
  Store(sum, total);
}

// The same for all weights of U units in the first layer.
template <int V, bool kFirst, int U>
INLINE void AddToFirstLayer(float* sum, const float* deltas, ptrdiff_t fan_in, const float* row,
                            ptrdiff_t stride) {
  const ptrdiff_t next_unit = (fan_in + 1) * kLanes;
  Vec delta[U][V];
  EACH(u, U) EACH(v, V) delta[u][v] = Load(deltas + (u * V + v) * kLanes);
  for (const float* bias = sum + fan_in * kLanes; sum != bias; row += stride, sum += kLanes) {
    Vec total[U];
    EACH(v, V) {
      const Vec x = U > 1 ? LoadOnce(row + v * kLanes) : Load(row + v * kLanes);
      EACH(u, U) {
        if (v) total[u] += delta[u][v] * x;
        else total[u] = kFirst ? delta[u][v] * x : delta[u][v] * x + Load(sum + u * next_unit);
      }
    }
    EACH(u, U) Store(sum + u * next_unit, total[u]);
  }
  EACH(u, U) AddToBias<V, kFirst>(sum + u * next_unit, delta[u]);
}

template <int V, bool kFirst>
static void Backward(const Group& group, int start) {
  constexpr ptrdiff_t kTile = V * kLanes;
  const Network net = group.net;
  const ptrdiff_t step = net.units * kTile, sum_step = SumFloats(net);
  float* deltas = group.rows + step - net.widths[net.layers] * kTile;
  float* const sums = group.sums;
  const float* const weights = group.weights;
  ptrdiff_t offset = net.parameters;

  for (int layer = net.layers - 1; layer > 0; --layer) {
    const ptrdiff_t fan_in = net.widths[layer], units = net.widths[layer + 1];
    const int nets = group.NetsIn(layer), nets_below = group.NetsIn(layer - 1);
    const int readers = nets_below == nets ? 1 : nets;  // of one unit below
    offset -= units * (fan_in + 1);
    float* const below = deltas - fan_in * kTile;

    for (int lower = 0; lower < nets_below; ++lower) {
      for (ptrdiff_t i = 0; i < fan_in; ++i) {
        float* const row = below + lower * step + i * kTile;
        Vec a[V], back[V] = {};
        EACH(v, V) a[v] = Load(row + v * kLanes);
        for (int task = lower; task < lower + readers; ++task) {
          const float* w = weights + task * net.parameters + offset + i;
          float* sum = sums + task * sum_step + (offset + i) * kLanes;
          const float *from = deltas + task * step, *end = from + units * kTile;
          for (; from != end; from += kTile, w += fan_in + 1, sum += (fan_in + 1) * kLanes) {
            const Vec weight = Splat(*w);
            Vec total = kFirst ? Vec{} : Load(sum);
            EACH(v, V) {
              const Vec delta = LoadOnce(from + v * kLanes);
              back[v] += weight * delta, total += delta * a[v];
            }
            Store(sum, total);
          }
        }
        if (net.logistic) {
          EACH(v, V) Store(row + v * kLanes, (back[v] - back[v] * a[v]) * a[v]);
        } else {
          EACH(v, V) Store(row + v * kLanes, (1.f - a[v] * a[v]) * back[v]);
        }
      }
    }
    for (int task = 0; task < nets; ++task) {
      float* sum = sums + task * sum_step + (offset + fan_in) * kLanes;
      const float *from = deltas + task * step, *end = from + units * kTile;
      for (; from != end; from += kTile, sum += (fan_in + 1) * kLanes) {
        Vec delta[V];
        EACH(v, V) delta[v] = Load(from + v * kLanes);
        AddToBias<V, kFirst>(sum, delta);
      }
    }
    deltas = below;
  }

  const float* const inputs = group.examples.inputs + group.spans->inputs + start;
  const ptrdiff_t stride = group.examples.stride, fan_in = net.widths[0], units = net.widths[1];
  for (int task = 0, nets = group.NetsIn(0); task < nets; ++task) {
    float* sum = sums + task * sum_step;
    const float* from = deltas + task * step;
    constexpr int U = kUnitsAtOnce;
    ptrdiff_t left = units;
    for (; left >= U; left -= U, from += U * kTile, sum += U * (fan_in + 1) * kLanes)
      AddToFirstLayer<V, kFirst, U>(sum, from, fan_in, inputs, stride);
    if (U > 1 && left) AddToFirstLayer<V, kFirst, 1>(sum, from, fan_in, inputs, stride);
  }
}

// These two call the versions for a tile of `vectors`, which is at most V.
template <int V = kMaxVectors>
INLINE void ForwardTile(int vectors, const Group& group, int start) {
  if (vectors == V) Forward<V>(group, start);
  else if constexpr (V > 1) ForwardTile<V - 1>(vectors, group, start);
}

template <int V = kMaxVectors>
INLINE void BackwardTile(int vectors, const Group& group, int start) {
  if (vectors == V) start ? Backward<V, false>(group, start) : Backward<V, true>(group, start);
  else if constexpr (V > 1) BackwardTile<V - 1>(vectors, group, start);
}

// Asks for one third of the inputs of the tile at `start`. More at once would stall the processor.
INLINE void Prefetch(const Group& group, int start, int third) {
  constexpr ptrdiff_t kLine = 16, kMaxRows = 63, kSecondCacheFloats = 1 << 17;
  const ptrdiff_t stride = group.examples.stride, features = group.net.widths[0];
  if (stride * features < kSecondCacheFloats) return;
  const ptrdiff_t rows = Smaller(features, kMaxRows);
  const float* first = group.examples.inputs + group.spans->inputs + start;
  for (ptrdiff_t row = third * rows / 3; row < (third + 1) * rows / 3; ++row)
    for (int at = 0; at < kMaxVectors * kLanes; at += kLine)
      __builtin_prefetch(first + row * stride + at, 0, 2);
}

// The gradient of the sum over tasks of scale times summed loss. A group's first task takes all of
// a shared layer's gradient, since the method's map only adds the tasks' parts up.
static void Gradient(const Network& net, const Examples& examples, const float* weights,
                     const float* scales, int tasks, float* scratch, float* gradient) {
  ptrdiff_t shared = 0;
  for (int layer = 0; layer < net.shared_layers; ++layer)
    shared += ptrdiff_t(net.widths[layer] + 1) * net.widths[layer + 1];
  const ptrdiff_t size = net.parameters;

  for (int task = 0; task < tasks;) {
    const int count = examples.spans[task].examples;
    if (!scales[task] || !count) {
      memset(gradient + task++ * size, 0, size * sizeof(float));
      continue;
    }
    const Group group = GroupAt(net, examples, weights, scales, task, tasks, scratch);
    for (int start = 0, vectors; start < count; start += vectors * kLanes) {
      vectors = NextTile(count - start);
      const int next = start + vectors * kLanes;
      Prefetch(group, next, 0);
      ForwardTile(vectors, group, start);
      Prefetch(group, next, 1);
      OutputDeltas(group, start, vectors * kLanes);
      Prefetch(group, next, 2);
      BackwardTile(vectors, group, start);
    }
    for (int member = 0; member < group.size; ++member, ++task) {
      float* out = gradient + task * size;
      const float* sums = group.sums + member * SumFloats(net);
      const ptrdiff_t skipped = member ? shared : 0;
      for (ptrdiff_t at = 0; at < skipped; at += kLanes) StoreFirst(out + at, Vec{}, skipped - at);
      for (ptrdiff_t at = skipped; at < size; at += kSums) {
        Vec each[kSums];
        EACH(i, kSums) each[i] = Load(sums + (at + i) * kLanes);
        StoreSums(out + at, each, size - at);
      }
    }
  }
}

struct Score {
  float error, loss;
};

// Adds one example's score under a cross-entropy. Only validation needs a logarithm.
static void AddCrossEntropy(const Span& span, const float* out, ptrdiff_t tile, float target,
                            float weight, Score& score) {
  if (span.loss == kLogistic) {
    score.error += weight * ((*out > 0) != (target > 0.5f));
    score.loss += weight * ((*out > 0 ? *out : 0) - *out * target + log1pf(expf(-fabsf(*out))));
    return;
  }
  int top = 0;
  for (int c = 1; c < span.classes; ++c) top = out[c * tile] > out[top * tile] ? c : top;
  float total = 0;
  for (int c = 0; c < span.classes; ++c) total += expf(out[c * tile] - out[top * tile]);
  score.error += weight * (top != int(target));
  score.loss += weight * (logf(total) + out[top * tile] - out[int(target) * tile]);
}

static Score ScoreOfTile(const Examples& examples, const Span& span, int start, const float* out,
                         ptrdiff_t tile) {
  const float* targets = examples.targets + span.labels + start;
  const float* mask = examples.mask + span.labels + start;
  if (span.loss == kLogistic || span.loss == kSoftmax) {
    Score score = {};
    for (ptrdiff_t at = 0; at < tile; ++at)
      if (mask[at]) AddCrossEntropy(span, out + at, tile, targets[at], mask[at], score);
    return score;
  }
  Vec totals[kSums] = {};
  for (ptrdiff_t at = 0; at < tile; at += kLanes) {
    const Vec z = Load(out + at), target = Load(targets + at), weight = Load(mask + at);
    const Vec residual = (span.loss == kSquared ? z : Sigmoid(z)) - target;
    totals[0] += (z > 0.f) != (target > 0.5f) ? weight : Vec{};
    totals[1] += weight * residual * residual;
  }
  float sums[kSums];
  StoreSums(sums, totals, kSums);
  return {sums[span.loss == kSquared ? 1 : 0], sums[1]};
}

// Each task's summed error and summed loss, times its scale.
static void Scores(const Network& net, const Examples& examples, const float* weights,
                   const float* scales, int tasks, float* scratch, Score* scores) {
  memset(scores, 0, tasks * sizeof(Score));
  for (int task = 0; task < tasks;) {
    const int count = examples.spans[task].examples;
    if (!scales[task] || !count) {
      ++task;
      continue;
    }
    const Group group = GroupAt(net, examples, weights, scales, task, tasks, scratch);
    for (int start = 0, vectors; start < count; start += vectors * kLanes) {
      vectors = NextTile(count - start);
      ForwardTile(vectors, group, start);
      const ptrdiff_t tile = vectors * kLanes;
      const float* out = group.rows + (net.units - net.widths[net.layers]) * tile;
      for (int member = 0; member < group.size; ++member, out += net.units * tile) {
        const Score part = ScoreOfTile(examples, group.spans[member], start, out, tile);
        scores[task + member].error += part.error, scores[task + member].loss += part.loss;
      }
    }
    task += group.size;
  }
  for (int task = 0; task < tasks; ++task)
    scores[task].error *= scales[task], scores[task].loss *= scales[task];
}
