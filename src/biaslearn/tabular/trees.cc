// Grows, shrinks and walks trees. growing.py and forests.py describe the arrays, and hold the NumPy
// versions that are used where this file was not built. Both versions draw the same random numbers
// and round in the same order, so they give the same bits; a test holds them to that.

#include <Python.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <vector>

namespace {

using std::vector;
using Floats = float __attribute__((vector_size(16)));
constexpr int kLanes = 4;
constexpr float kInwards = 1 - 1e-6, kMinGain = 1e-10;

// A contiguous NumPy array. The caller has already converted it to the type T.
template <class T>
struct Array : Py_buffer {
  Array() : Py_buffer{} {}
  ~Array() { PyBuffer_Release(this); }
  Py_buffer* view() { return this; }
  int64_t size() const { return len / sizeof(T); }
  T& operator[](int64_t index) const { return static_cast<T*>(buf)[index]; }
};

// NumPy's public `bitgen_t`, declared here so that building needs no NumPy.
struct BitGenerator {
  void* state;
  uint64_t (*next_uint64)(void*);
  uint32_t (*next_uint32)(void*);
  double (*next_double)(void*);

  int64_t Below(int64_t count) { return next_double(state) * count; }
  float Uniform() { return (next_uint32(state) >> 8) * (1.0f / 16777216.0f); }
};

struct Node {
  int32_t id, start, size;
};

class Grower {
 public:
  Array<float> inputs, sums, threshold;
  Array<int64_t> row, sizes, pool;
  Array<int32_t> feature, child, leaf;
  int n_inputs, n_sums, tried, min_split, max_depth, follows_rows;
  float least_weight;
  BitGenerator* rng;

  // Returns the number of nodes.
  int32_t Grow() {
    width_ = (tried + kLanes - 1) / kLanes;
    tries_all_ = tried >= pool.size();
    order_.resize(row.size());
    moved_.resize(row.size());
    for (int32_t i = 0; i < row.size(); ++i) order_[i] = i;
    vector<Node> level, open;
    int32_t count = 0, start = 0, leaves = 0;
    for (; count < sizes.size(); start += sizes[count++])
      level.push_back({count, start, int32_t(sizes[count])});

    vector<Node> all = level;
    for (int depth = 0; depth < max_depth && !level.empty(); ++depth) {
      open.clear();
      for (const Node& node : level)
        if (node.size >= min_split) open.push_back(node);
      Draw(open);
      level.clear();
      for (size_t place = 0; place < open.size(); ++place) {
        const Node& node = open[place];
        if (const int32_t left = Split(node, place)) {
          all[node.id].size = -1;
          child[node.id] = count;
          level.push_back({count++, node.start, left});
          level.push_back({count++, node.start + left, node.size - left});
        }
      }
      all.insert(all.end(), level.begin(), level.end());
    }
    for (const Node& node : all) {
      if (node.size < 0) continue;
      feature[node.id] = -1, threshold[node.id] = 0, child[node.id] = leaves;
      for (int32_t i = 0; i < node.size; ++i) leaf[order_[node.start + i]] = leaves;
      ++leaves;
    }
    return count;
  }

 private:
  // NumPy draws each kind of number for a whole level at once.
  void Draw(const vector<Node>& open) {
    features_.resize(tries_all_ ? tried : open.size() * tried);
    for (size_t i = 0; i < features_.size(); ++i)
      features_[i] = pool[tries_all_ ? i % pool.size() : rng->Below(pool.size())];
    one_.clear(), other_.clear();
    if (!follows_rows) return;
    for (const Node& node : open) one_.push_back(rng->Below(node.size));
    for (const Node& node : open)
      other_.push_back((one_[other_.size()] + 1 + rng->Below(node.size - 1)) % node.size);
  }

  // Takes the best random split. Returns the samples that go left, or 0 if the node stays whole.
  int32_t Split(const Node& node, size_t place) {
    int32_t* samples = &order_[node.start];
    const int32_t* features = &features_[tries_all_ ? 0 : place * tried];
    Gather(node, features);
    DrawThresholds(node, place);
    const int best = Best(node);
    if (best < 0) return 0;

    const float cut = Lanes(cuts_)[best], *values = Lanes(values_) + best;
    int32_t left = 0, right = 0;
    for (int32_t i = 0; i < node.size; ++i, values += width_ * kLanes) {
      const bool goes_right = *values > cut;
      samples[left] = moved_[right] = samples[i];
      left += !goes_right, right += goes_right;
    }
    std::copy_n(moved_.data(), right, samples + left);
    feature[node.id] = features[best], threshold[node.id] = cut;
    return left;
  }

  void Gather(const Node& node, const int32_t* features) {
    if (values_.size() < size_t(node.size) * width_) values_.resize(size_t(node.size) * width_);
    const int count = tried;
    for (int32_t i = 0; i < node.size; ++i) {
      const float* from = &inputs[row[order_[node.start + i]] * n_inputs];
      float* to = Lanes(values_) + int64_t(i) * width_ * kLanes;
      for (int j = 0; j < count; ++j) to[j] = from[features[j]];
    }
  }

  void DrawThresholds(const Node& node, size_t place) {
    cuts_.assign(width_, Floats{});
    for (int j = 0; j < tried; ++j) Lanes(cuts_)[j] = rng->Uniform();
    for (int64_t v = 0; v < width_; ++v) {
      Floats low = values_[v], high = low;
      if (follows_rows) {
        low = values_[one_[place] * width_ + v], high = values_[other_[place] * width_ + v];
      } else {
        for (int32_t i = 1; i < node.size; ++i) {
          const Floats value = values_[i * width_ + v];
          low = value < low ? value : low, high = value > high ? value : high;
        }
      }
      cuts_[v] = (low + cuts_[v] * (high - low)) * kInwards;
    }
  }

  // The tried split that most reduces the squared error, or -1 if none does.
  int Best(const Node& node) {
    const int32_t* samples = &order_[node.start];
    own_.resize(std::max(own_.size(), size_t(node.size) * n_sums));
    totals_.resize(n_sums);
    for (int64_t s = 0; s < n_sums; ++s) {
      float total = 0;
      for (int32_t i = 0; i < node.size; ++i)
        total += own_[s * node.size + i] = sums[int64_t(samples[i]) * n_sums + s];
      totals_[s] = total;
    }
    int best = -1;
    float best_gain = kMinGain;
    for (int64_t v = 0; v < width_; ++v) {
      const Floats cut = cuts_[v], zero = {}, tiny = zero + 1e-6f;
      Floats on_right = zero, squares = zero;
      for (int64_t s = 1; s < n_sums; ++s) {
        const float *weights = own_.data(), *targets = weights + s * node.size;
        Floats right = on_right = zero;
        for (int32_t i = 0; i < node.size; ++i) {
          const auto goes_right = values_[i * width_ + v] > cut;
          on_right += goes_right ? weights[i] - zero : zero;
          right += goes_right ? targets[i] - zero : zero;
        }
        const Floats excess = right - on_right * (totals_[s] / totals_[0]);
        squares += excess * excess;
      }
      const Floats on_left = totals_[0] - on_right, both = on_right * on_left;
      const Floats lighter = on_left < on_right ? on_left : on_right;
      const Floats gains = lighter >= least_weight ? squares / (both > tiny ? both : tiny) : zero;
      for (int j = 0; j < kLanes && v * kLanes + j < tried; ++j)
        if (gains[j] > best_gain) best_gain = gains[j], best = v * kLanes + j;
    }
    return best;
  }

  static float* Lanes(vector<Floats>& floats) { return reinterpret_cast<float*>(floats.data()); }

  int64_t width_;  // The vectors that hold one sample's tried features.
  bool tries_all_;
  vector<int32_t> order_, moved_, features_, one_, other_;
  vector<Floats> values_, cuts_;
  vector<float> own_, totals_;
};

PyObject* Grow(PyObject* args) {
  Grower g;
  PyObject* capsule;
  if (!PyArg_ParseTuple(args, "y*iy*y*y*iy*iifipOw*w*w*w*", g.inputs.view(), &g.n_inputs,
                        g.row.view(), g.sizes.view(), g.sums.view(), &g.n_sums, g.pool.view(),
                        &g.tried, &g.min_split, &g.least_weight, &g.max_depth, &g.follows_rows,
                        &capsule, g.feature.view(), g.threshold.view(), g.child.view(),
                        g.leaf.view()))
    return nullptr;
  g.rng = static_cast<BitGenerator*>(PyCapsule_GetPointer(capsule, "BitGenerator"));
  return g.rng ? PyLong_FromLong(g.Grow()) : nullptr;
}

PyObject* Shrink(PyObject* args) {
  Array<int32_t> feature, child, leaf;
  Array<float> own, prior, strengths, out;
  Py_ssize_t columns, outputs, roots;
  if (!PyArg_ParseTuple(args, "y*y*y*y*y*y*nnnw*", feature.view(), child.view(), leaf.view(),
                        own.view(), prior.view(), strengths.view(), &columns, &outputs, &roots,
                        out.view()))
    return nullptr;
  const int64_t nodes = feature.size(), stride = columns * (1 + outputs), cells = columns * outputs;
  const int64_t samples = own.size() / stride, leaves = out.size() / strengths.size() / cells;
  vector<int32_t> node_of(leaves);
  for (int64_t n = 0; n < nodes; ++n)
    if (feature[n] < 0) node_of[child[n]] = n;

  // Each column of a node holds its weight, and then its sums, which become its means.
  vector<float> sums(nodes * stride), values(nodes * cells);
  for (int64_t first = 0; first < leaf.size(); first += samples)
    for (int64_t i = 0; i < samples; ++i)
      for (int64_t k = 0; k < stride; ++k)
        sums[node_of[leaf[first + i]] * stride + k] += own[i * stride + k];
  for (int64_t n = nodes; n--;)
    for (int64_t k = 0; feature[n] >= 0 && k < stride; ++k)
      sums[n * stride + k] = sums[child[n] * stride + k] + sums[(child[n] + 1) * stride + k];
  for (int64_t n = 0; n < nodes; ++n)
    for (int64_t c = 0; c < columns; ++c) {
      float* at = &sums[n * stride + c * (1 + outputs)];
      for (int64_t o = 1; o <= outputs; ++o)
        at[o] = n < roots ? (at[o] + prior[(n * cells + c * outputs + o - 1) % prior.size()]) /
                                (at[0] + 1)
                          : at[o] / std::max(at[0], 1e-30f);
    }

  for (int64_t s = 0; s < strengths.size(); ++s)
    for (int64_t n = 0; n < nodes; ++n)
      for (int64_t c = 0; c < columns; ++c) {
        const float* above = &sums[n * stride + c * (1 + outputs)];
        float* value = &values[n * cells + c * outputs];
        for (int64_t o = 0; n < roots && o < outputs; ++o) value[o] = above[1 + o];
        if (feature[n] < 0) {
          for (int64_t o = 0; o < outputs; ++o)
            out[(s * leaves + child[n]) * cells + c * outputs + o] = value[o];
          continue;
        }
        const float kept = above[0] / (above[0] + strengths[s]);
        for (int64_t b = child[n]; b < child[n] + 2; ++b) {
          float* below = &sums[b * stride + c * (1 + outputs)];
          for (int64_t o = 0; o < outputs; ++o) {
            if (!(below[0] > 0)) below[1 + o] = above[1 + o];
            values[b * cells + c * outputs + o] = value[o] + kept * (below[1 + o] - above[1 + o]);
          }
        }
      }
  Py_RETURN_NONE;
}

// The trees may come from a damaged file, so every index is checked.
PyObject* Walk(PyObject* args) {
  Array<int32_t> feature, child, at;
  Array<float> threshold, inputs;
  Array<int64_t> row;
  Py_ssize_t n_inputs, trees;
  if (!PyArg_ParseTuple(args, "y*y*y*y*ny*nw*", feature.view(), threshold.view(), child.view(),
                        inputs.view(), &n_inputs, row.view(), &trees, at.view()))
    return nullptr;
  const uint64_t nodes = std::min({feature.size(), threshold.size(), child.size()});
  const auto damaged = [] { return PyErr_Format(PyExc_IndexError, "a tree is damaged"); };
  // Many rows step down one tree in turn, so that they wait for memory at the same time.
  constexpr int kAtOnce = 256;
  struct Walker {
    const float* inputs;
    int32_t* out;
    uint32_t node;
  } walkers[kAtOnce];
  for (int64_t tree = 0, next = 0; tree < trees && row.size();) {
    int going = 0;
    for (; going < kAtOnce && tree < trees; ++going) {
      if (row[next] < 0 || (row[next] + 1) * n_inputs > inputs.size()) return damaged();
      int32_t* out = &at[next * trees + tree];
      walkers[going] = {&inputs[row[next] * n_inputs], out, uint32_t(*out)};
      if (++next == row.size()) next = 0, ++tree;
    }
    for (uint64_t steps = 0; going; ++steps) {
      int kept = 0;
      for (int w = 0; w < going; ++w) {
        Walker walker = walkers[w];
        if (walker.node >= nodes || steps > nodes) return damaged();
        const int32_t column = feature[walker.node], below = child[walker.node];
        if (column >= n_inputs) return damaged();
        *walker.out = below;
        walker.node = uint32_t(below) + (walker.inputs[column < 0 ? 0 : column] >
                                         threshold[walker.node]);
        walkers[kept] = walker;
        kept += column >= 0;
      }
      going = kept;
    }
  }
  Py_RETURN_NONE;
}

template <PyObject* (*function)(PyObject*)>
PyObject* Guarded(PyObject*, PyObject* args) {
  try {
    return function(args);
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  }
}

PyMethodDef methods[] = {{"grow", Guarded<Grow>, METH_VARARGS, nullptr},
                         {"shrink", Guarded<Shrink>, METH_VARARGS, nullptr},
                         {"walk", Guarded<Walk>, METH_VARARGS, nullptr},
                         {}};
PyModuleDef module = {PyModuleDef_HEAD_INIT, "_trees", nullptr, -1, methods};

}  // namespace

PyMODINIT_FUNC PyInit__trees() { return PyModule_Create(&module); }
