// The Python binding. Its only caller is fused.py, which checks every size and gives the arrays'
// meaning. It uses nothing from the C++ library, so it loads whichever version of that is found.
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <string.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "kernel.h"

namespace biaslearn {
namespace {

struct InstructionSet {
  const char* name;
  Outcome (*train)(const Run&);
};

// Those that this processor has, the fastest first.
InstructionSet available[3];
int n_available;

void FindInstructionSets() {
  n_available = 0;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl"))
    available[n_available++] = {"avx512", avx512::Train};
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    available[n_available++] = {"avx2", avx2::Train};
#endif
  available[n_available++] = {"portable", portable::Train};
}

// Saturated units make denormal numbers, which are slow. XLA flushes them to zero too.
#if defined(__x86_64__)
constexpr uint64_t kFlushDenormals = 0x8040;
uint64_t FloatMode() { return _mm_getcsr(); }
void SetFloatMode(uint64_t mode) { _mm_setcsr(unsigned(mode)); }
#elif defined(__aarch64__)
constexpr uint64_t kFlushDenormals = 1 << 24;
uint64_t FloatMode() {
  uint64_t mode;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
void SetFloatMode(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#else
constexpr uint64_t kFlushDenormals = 0;
uint64_t FloatMode() { return 0; }
void SetFloatMode(uint64_t) {}
#endif

// While the kernel runs, other Python threads may too.
struct Interpreter {
  PyObject* callback;
  PyThreadState* thread;
  uint64_t float_mode;

  void Leave() {
    thread = PyEval_SaveThread();
    float_mode = FloatMode();
    SetFloatMode(float_mode | kFlushDenormals);
  }

  void Enter() {
    SetFloatMode(float_mode);
    PyEval_RestoreThread(thread);
  }

  static bool Call(void* self, int what) {
    Interpreter& python = *static_cast<Interpreter*>(self);
    python.Enter();
    if (what == Host::kPoll) PyErr_CheckSignals();
    else Py_DecRef(PyObject_CallFunction(python.callback, "i", what));
    const bool raised = PyErr_Occurred();
    python.Leave();
    return !raised;
  }
};

template <class T>
T* DataOf(const Py_buffer& buffer) { return static_cast<T*>(buffer.buf); }

Examples ExamplesOf(const Py_buffer* buffers, int features) {
  const Py_buffer &inputs = buffers[0], &labels = buffers[1], &spans = buffers[2];
  const ptrdiff_t stride = features ? inputs.len / sizeof(float) / features : 0;
  const float* targets = DataOf<float>(labels);
  return {DataOf<float>(inputs), stride, targets, targets + labels.len / sizeof(float) / 2,
          DataOf<Span>(spans)};
}

PyObject* Train(PyObject*, PyObject* arguments, PyObject* named) {
  enum { kWidths, kTrain, kValidation = kTrain + 3, kFactors = kValidation + 3, kInstructions,
         kMemory, kBestLearned, kBestWeights, kProgress, kBuffers };
  Py_buffer b[kBuffers];
  const char* name;
  Interpreter python = {};
  Run run = {};
  Network& net = run.net;
  Schedule& s = run.schedule;
  Tape& tape = run.tape;
  static const char* const keywords[] = {
      "instruction_set", "widths", "logistic", "shared_layers",
      "train_inputs", "train_labels", "train_spans",
      "validation_inputs", "validation_labels", "validation_spans", "factors",
      "learning_rate", "momentum", "weight_decay", "adam", "max_epochs", "patience", "check_every",
      "error_counts", "stops_tasks_apart",
      "instructions", "forward", "objective", "backward", "learned_size",
      "weights_at", "net_gradient_at", "epoch_at", "losses_at", "loss_factors_at",
      "memory", "callback", "best_learned", "best_weights", "progress", nullptr};
  if (!PyArg_ParseTupleAndKeywords(
          arguments, named, "sy*pi" "y*y*y*" "y*y*y*y*" "fffpLLLpp" "y*nnnn" "nnnnn" "w*Ow*w*w*",
          const_cast<char**>(keywords),
          &name, &b[kWidths], &net.logistic, &net.shared_layers,
          &b[kTrain], &b[kTrain + 1], &b[kTrain + 2],
          &b[kValidation], &b[kValidation + 1], &b[kValidation + 2], &b[kFactors],
          &s.learning_rate, &s.momentum, &s.weight_decay, &s.adam, &s.max_epochs, &s.patience,
          &s.check_every, &s.error_counts, &s.stops_tasks_apart,
          &b[kInstructions], &tape.forward, &tape.objective, &tape.backward, &tape.learned,
          &tape.weights, &tape.net_gradient, &tape.epoch, &tape.losses, &tape.loss_factors,
          &b[kMemory], &python.callback, &b[kBestLearned], &b[kBestWeights], &b[kProgress]))
    return nullptr;

  net.widths = DataOf<int32_t>(b[kWidths]);
  net.layers = b[kWidths].len / sizeof(int32_t) - 1;
  for (const int32_t* width = net.widths; width < net.widths + net.layers; ++width)
    net.parameters += ptrdiff_t(width[0] + 1) * width[1], net.units += width[1];
  run.tasks = b[kFactors].len / sizeof(Factors);
  run.factors = DataOf<Factors>(b[kFactors]);
  run.train = ExamplesOf(b + kTrain, net.widths[0]);
  run.validation = ExamplesOf(b + kValidation, net.widths[0]);
  tape.instructions = DataOf<Instruction>(b[kInstructions]);
  tape.end = b[kInstructions].len / sizeof(Instruction);
  run.memory = DataOf<float>(b[kMemory]);
  run.best_learned = DataOf<float>(b[kBestLearned]);
  run.best_weights = DataOf<float>(b[kBestWeights]);
  run.progress = DataOf<Progress>(b[kProgress]);
  run.host = {Interpreter::Call, &python};

  const InstructionSet* chosen = available;
  while (chosen + 1 < available + n_available && strcmp(chosen->name, name)) ++chosen;
  python.Leave();
  const Outcome outcome = chosen->train(run);
  python.Enter();
  for (Py_buffer& buffer : b) PyBuffer_Release(&buffer);
  if (outcome == kNoMemory) return PyErr_NoMemory();
  return outcome == kDone ? Py_BuildValue("") : nullptr;
}

PyObject* InstructionSets(PyObject*, PyObject*) {
  PyObject* names = PyTuple_New(n_available);
  for (int i = 0; names && i < n_available; ++i)
    PyTuple_SetItem(names, i, PyUnicode_FromString(available[i].name));
  return names;
}

PyObject* SourceDigest(PyObject*, PyObject*) { return PyLong_FromLongLong(BIASLEARN_SOURCE); }

PyMethodDef methods[] = {{"train", PyCFunction(reinterpret_cast<void*>(Train)),
                          METH_VARARGS | METH_KEYWORDS, nullptr},
                         {"instruction_sets", InstructionSets, METH_NOARGS, nullptr},
                         {"source_digest", SourceDigest, METH_NOARGS, nullptr},
                         {}};
PyModuleDef module = {PyModuleDef_HEAD_INIT, "_kernel", nullptr, -1, methods};

}  // namespace
}  // namespace biaslearn

PyMODINIT_FUNC PyInit__kernel() {
  biaslearn::FindInstructionSets();
  return PyModule_Create(&biaslearn::module);
}
