// Hands the kernel to XLA as custom calls. fused.py and rewriting.py give the arrays' meaning.
#include <Python.h>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "kernel.h"
#include "xla/ffi/api/ffi.h"

namespace biaslearn {
namespace {

namespace ffi = xla::ffi;
using Floats = ffi::Buffer<ffi::F32>;
using Ints = ffi::Buffer<ffi::S32>;
using FloatsOut = ffi::ResultBuffer<ffi::F32>;

const Kernel* kernel = &portable::kKernel;

// The examples of a batch and the nets that read them.
class Nets {
 public:
  Nets(Ints widths, Floats inputs, Floats labels, Ints places)
      : inputs_(inputs.typed_data()),
        stride_(inputs.dimensions()[1]),
        labels_(labels.typed_data()),
        n_labels_(labels.dimensions()[1]),
        places_(places.typed_data()) {
    net = {widths.typed_data() + 1, 0, 0, 0, widths.typed_data()[0] == 1};
    for (const int32_t* width = net.widths; width[1]; ++width, ++net.layers)
      net.parameters += (width[0] + 1) * width[1], net.units += width[1];
    thread_local std::vector<float> memory;
    constexpr std::size_t kLine = 64;
    if (memory.size() < ScratchFloats(net) + kLine) memory.resize(ScratchFloats(net) + kLine);
    scratch = memory.data() + (kLine - uintptr_t(memory.data()) % kLine) / sizeof(float);
  }

  Task TaskOf(std::size_t index) const {
    const int32_t* place = places_ + 5 * index;
    const float* targets = labels_ + place[1];
    return {inputs_ + place[0], stride_, targets, targets + n_labels_, place[2], Loss(place[3]),
            place[4]};
  }

  Network net;
  float* scratch;

 private:
  const float* inputs_;
  std::ptrdiff_t stride_;
  const float* labels_;
  std::ptrdiff_t n_labels_;
  const int32_t* places_;
};

ffi::Error Gradient(Floats weights, Floats scales, Ints widths, Floats inputs, Floats labels,
                    Ints places, FloatsOut gradient) {
  const Nets nets(widths, inputs, labels, places);
  const std::size_t size = weights.dimensions().back(), count = scales.element_count();
  for (std::size_t i = 0; i < count; ++i) {
    const Task task = nets.TaskOf(i);
    const float scale = scales.typed_data()[i];
    float* out = gradient->typed_data() + i * size;
    const std::size_t written = scale && task.examples ? nets.net.parameters : 0;
    if (written)
      kernel->gradient(nets.net, weights.typed_data() + i * size, task, scale, nets.scratch, out);
    std::memset(out + written, 0, (size - written) * sizeof(float));
  }
  return ffi::Error::Success();
}

ffi::Error Score(Floats weights, Floats scales, Ints widths, Floats inputs, Floats labels,
                 Ints places, FloatsOut scores) {
  const Nets nets(widths, inputs, labels, places);
  const std::size_t size = weights.dimensions().back(), count = scales.element_count();
  for (std::size_t i = 0; i < count; ++i) {
    const float scale = scales.typed_data()[i];
    float sums[2] = {};
    if (scale)
      kernel->score(nets.net, weights.typed_data() + i * size, nets.TaskOf(i), nets.scratch, sums);
    for (int j = 0; j < 2; ++j) scores->typed_data()[2 * i + j] = scale * sums[j];
  }
  return ffi::Error::Success();
}

// The arguments are the gradients, then for each its values and two moments. The results alias
// those triples, so the update is made in place.
ffi::Error Update(Floats settings, ffi::RemainingArgs arguments, ffi::RemainingRets results) {
  const std::size_t runs = settings.dimensions()[0];
  for (std::size_t array = 0; array < results.size() / 3; ++array) {
    const Floats gradient = *arguments.get<Floats>(array);
    float* state[3];
    for (int i = 0; i < 3; ++i) state[i] = (*results.get<Floats>(3 * array + i))->typed_data();
    const std::size_t size = gradient.element_count() / runs;
    for (std::size_t run = 0, at = 0; run < runs; ++run, at += size) {
      const float* s = settings.typed_data() + 5 * run;
      if (!s[0]) continue;
      kernel->adam({s[0], s[1], s[2], s[3], s[4]}, gradient.typed_data() + at, size, state[0] + at,
                   state[1] + at, state[2] + at);
    }
  }
  return ffi::Error::Success();
}

// Bit 0 of kTransposed says that a is stored [depth, rows]; bit 1 that b is stored [columns, depth].
template <int kTransposed>
ffi::Error Product(Floats a, Floats b, FloatsOut out) {
  const auto shape = out->dimensions();
  const int rows = shape[shape.size() - 2], columns = shape.back();
  const int depth = a.dimensions()[shape.size() - (kTransposed & 1 ? 2 : 1)];
  Matrix left = {a.typed_data(), kTransposed & 1 ? 1 : depth, kTransposed & 1 ? rows : 1};
  Matrix right = {b.typed_data(), kTransposed & 2 ? 1 : columns, kTransposed & 2 ? depth : 1};
  float *to = out->typed_data(), *end = to + out->element_count();
  for (; to < end; to += rows * columns, left.data += rows * depth, right.data += depth * columns)
    kernel->product(left, right, rows, depth, columns, to);
  return ffi::Error::Success();
}

#define NETS Arg<Floats>().Arg<Floats>().Arg<Ints>().Arg<Floats>().Arg<Floats>().Arg<Ints>()
#define PAIR Arg<Floats>().Arg<Floats>()
XLA_FFI_DEFINE_HANDLER(kGradient, Gradient, ffi::Ffi::Bind().NETS.Ret<Floats>());
XLA_FFI_DEFINE_HANDLER(kScore, Score, ffi::Ffi::Bind().NETS.Ret<Floats>());
XLA_FFI_DEFINE_HANDLER(kUpdate, Update,
                       ffi::Ffi::Bind().Arg<Floats>().RemainingArgs().RemainingRets());
XLA_FFI_DEFINE_HANDLER(kProduct, Product<0>, ffi::Ffi::Bind().PAIR.Ret<Floats>());
XLA_FFI_DEFINE_HANDLER(kProductLeft, Product<1>, ffi::Ffi::Bind().PAIR.Ret<Floats>());
XLA_FFI_DEFINE_HANDLER(kProductRight, Product<2>, ffi::Ffi::Bind().PAIR.Ret<Floats>());

PyObject* Capsule(XLA_FFI_Handler* handler) {
  return PyCapsule_New(reinterpret_cast<void*>(handler), nullptr, nullptr);
}

PyObject* Handlers(PyObject*, PyObject*) {
  return Py_BuildValue("{sNsNsNsNsNsN}", "gradient", Capsule(kGradient), "score", Capsule(kScore),
                       "adam", Capsule(kUpdate), "product_0", Capsule(kProduct), "product_1",
                       Capsule(kProductLeft), "product_2", Capsule(kProductRight));
}

PyObject* InstructionSet(PyObject*, PyObject*) { return PyUnicode_FromString(kernel->name); }

PyObject* SourceDigest(PyObject*, PyObject*) { return PyLong_FromLongLong(BIASLEARN_SOURCE); }

PyMethodDef methods[] = {{"handlers", Handlers, METH_NOARGS, nullptr},
                         {"instruction_set", InstructionSet, METH_NOARGS, nullptr},
                         {"source_digest", SourceDigest, METH_NOARGS, nullptr},
                         {}};
PyModuleDef module = {PyModuleDef_HEAD_INIT, "_kernel", nullptr, -1, methods};

}  // namespace
}  // namespace biaslearn

PyMODINIT_FUNC PyInit__kernel() {
#ifdef __x86_64__
  const char* asked = std::getenv("BIASLEARN_INSTRUCTIONS");
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      !(asked && std::strcmp(asked, "portable") == 0))
    biaslearn::kernel = &biaslearn::avx2::kKernel;
#endif
  return PyModule_Create(&biaslearn::module);
}
