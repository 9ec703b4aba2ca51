// What the Python binding asks of one instruction set: to train one run from start to end.
#pragma once
#include <stddef.h>
#include <stdint.h>

namespace biaslearn {

// As in data/tasks.py.
enum Loss : int32_t { kSigmoidSquared, kSquared, kLogistic, kSoftmax };

struct Network {
  const int32_t* widths;  // inputs, hidden layers, outputs
  int layers;
  int logistic;       // whether the hidden units are logistic; otherwise tanh
  int shared_layers;  // leading layers whose weights are the same in every task
  ptrdiff_t parameters, units;
};

// Where one task's examples lie in the pool; see packing.py.
struct Span {
  int32_t inputs, labels, examples;
  Loss loss;
  int32_t classes;
};

// Every task's examples. Each span is readable up to a multiple of 16.
struct Examples {
  const float* inputs;  // [feature][example]
  ptrdiff_t stride;
  const float *targets, *mask;
  const Span* spans;
};

// These two are rows of the arrays that progress.py describes.
struct Factors {
  float train_scale, validation_scale, mean_scale, stop_weight;
};
struct Progress {
  float error, loss, score_error, score_loss, best_epoch, epoch, running;
};

struct Schedule {
  float learning_rate, momentum, weight_decay;
  long long max_epochs, patience, check_every;
  int adam, error_counts, stops_tasks_apart;
};

// As in tape.py, which says what each does.
enum Op : int64_t {
  kCopy, kAdd, kSubtract, kMultiply, kDivide, kMaximum, kMinimum, kLess, kEqual, kSelect,
  kAbs, kSign, kSqrt, kTanh, kQuickTanh, kExp, kLog, kLog1p, kPower, kRemainder,
  kTake, kPut, kAddAt, kProduct, kUpdate, kCall
};

struct View {
  int64_t offset, plane, row, column;  // the last three are strides
};

struct Instruction {
  Op op;
  int64_t planes, rows, columns, depth;
  View out, a, b, c;
};

// A method's map and its gradient, as instructions over one array of floats.
struct Tape {
  const Instruction* instructions;
  ptrdiff_t forward, objective, backward, end;  // where the sections start; the first is run once
  ptrdiff_t learned;                // floats at the start of memory; two moments follow them
  ptrdiff_t weights, net_gradient;  // offsets of two arrays [task][parameter]
  ptrdiff_t epoch;                  // offset of the number of steps taken
  ptrdiff_t losses, loss_factors;   // offsets of two arrays [task]; the second is -1 for the mean
};

// Python, which a kCall instruction calls, and which must see a keyboard interrupt.
struct Host {
  static constexpr int kPoll = -1;
  bool (*call)(void* self, int what);  // false if it raised
  void* self;
};

struct Run {
  Network net;
  int tasks;
  Examples train, validation;
  const Factors* factors;
  Schedule schedule;
  Tape tape;
  float* memory;
  float *best_learned, *best_weights;
  Progress* progress;
  Host host;
};

enum Outcome { kDone, kHostRaised, kNoMemory };

namespace portable { Outcome Train(const Run&); }
namespace avx2 { Outcome Train(const Run&); }
namespace avx512 { Outcome Train(const Run&); }

}  // namespace biaslearn
