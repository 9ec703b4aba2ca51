// What the XLA bindings ask of one instruction set.
#pragma once
#include <cstddef>
#include <cstdint>

namespace biaslearn {

constexpr int kLanes = 8;        // examples in a vector
constexpr int kTileVectors = 7;  // vectors in a tile; this many accumulators fit in registers
constexpr int kTile = kLanes * kTileVectors;

enum Loss : int32_t { kSigmoidSquared, kSquared, kLogistic, kSoftmax };

struct Network {
  const int32_t* widths;  // inputs, hidden layers, outputs
  int layers;
  int parameters;
  int units;
  bool logistic;  // the hidden units' activation; otherwise tanh
};

// One task's examples. Every row is readable up to the next multiple of kLanes.
struct Task {
  const float* inputs;  // [feature][example]
  std::ptrdiff_t stride;
  const float* targets;
  const float* mask;
  int examples;
  Loss loss;
  int classes;
};

struct Adam {
  float rate;        // learning rate over the first moment's bias correction
  float correction;  // reciprocal root of the second moment's bias correction
  float beta1, beta2, epsilon;
};

struct Matrix {
  const float* data;
  std::ptrdiff_t row, column;  // strides
};

inline std::size_t ScratchFloats(const Network& net) {
  return std::size_t(net.units + 1) * kTile + std::size_t(net.parameters + kLanes) * kLanes;
}

struct Kernel {
  const char* name;
  // Writes scale times the gradient of the summed loss.
  void (*gradient)(const Network&, const float* weights, const Task&, float scale, float* scratch,
                   float* gradient);
  // Writes the summed error and the summed loss.
  void (*score)(const Network&, const float* weights, const Task&, float* scratch, float* sums);
  void (*adam)(const Adam&, const float* gradient, std::ptrdiff_t size, float* values,
               float* first, float* second);
  // out[rows][columns] = a[rows][depth] b[depth][columns]
  void (*product)(Matrix a, Matrix b, int rows, int depth, int columns, float* out);
};

namespace portable { extern const Kernel kKernel; }
namespace avx2 { extern const Kernel kKernel; }

}  // namespace biaslearn
