// LiteRT's older interpreter, which spends less on each call than its compiled models do. The
// package offers it only to Python, so this embeds Python and calls the binding itself. Rows and
// predictions go straight to and from its tensors.
#include <Python.h>

#include <algorithm>
#include <cstring>

#include "peers/tflite_graph.h"

namespace edgefm::benchmarks {
namespace {

constexpr const char* kLoader = R"(
from ai_edge_litert.interpreter import Interpreter

def load(file):
    interpreter = Interpreter(model_content=file, num_threads=1)
    interpreter.allocate_tensors()
    ends = interpreter.get_input_details() + interpreter.get_output_details()
    addresses = (interpreter.tensor(end["index"])().ctypes.data for end in ends)
    return interpreter, interpreter._interpreter.Invoke, *addresses
)";

using Object = std::shared_ptr<PyObject>;

PyObject* check_result(PyObject* result) {
  if (result == nullptr) {
    PyErr_Print();
    base::fail("LiteRT's interpreter failed");
  }
  return result;
}

PyObject* start_python() {
  Py_InitializeEx(0);
  PyList_Insert(PySys_GetObject("path"), 0, PyUnicode_FromString(EDGEFM_PEER_PACKAGES));
  PyObject* names = PyModule_GetDict(PyImport_AddModule("__main__"));
  check_result(PyRun_String(kLoader, Py_file_input, names, names));
  return PyDict_GetItemString(names, "load");
}

class LiteRtInterpreter : public Engine {
 public:
  LiteRtInterpreter(const FusedDeepFm& model, Arithmetic arithmetic, int64_t batch)
      : batch_(batch), fields_(model.fields) {
    static PyObject* const load = start_python();
    load_ = load;
    TfliteGraph graph(model, batch);
    const flatbuffers::DetachedBuffer file = graph.finish(build_deepfm(graph, model, arithmetic));
    file_ = {check_result(PyBytes_FromStringAndSize(reinterpret_cast<const char*>(file.data()),
                                                    file.size())),
             Py_DecRef};
  }

  void open(int32_t* ids, float* predictions) override {
    loaded_ = {check_result(PyObject_CallOneArg(load_, file_.get())), Py_DecRef};
    invoke_ = PyTuple_GetItem(loaded_.get(), 1);
    input_ = PyLong_AsVoidPtr(PyTuple_GetItem(loaded_.get(), 2));
    output_ = PyLong_AsVoidPtr(PyTuple_GetItem(loaded_.get(), 3));
    ids_ = ids;
    predictions_ = predictions;
  }

  void run() override {
    std::memcpy(input_, ids_, batch_ * fields_ * sizeof(int32_t));
    Py_DecRef(check_result(PyObject_CallNoArgs(invoke_)));
    std::memcpy(predictions_, output_, batch_ * sizeof(float));
  }

 private:
  size_t batch_;
  size_t fields_;
  Object file_;
  Object loaded_;
  PyObject* load_ = nullptr;
  PyObject* invoke_ = nullptr;
  void* input_ = nullptr;
  void* output_ = nullptr;
  int32_t* ids_ = nullptr;
  float* predictions_ = nullptr;
};

}  // namespace

void add_litert_interpreter(const Workload& workload, const Settings& settings,
                            Contenders& contenders) {
  // The cost of a call vanishes in larger batches.
  Settings small = settings;
  std::erase_if(small.batches, [](size_t batch) { return batch > 64; });
  const size_t first = contenders.size();
  add_engines("LiteRT", make_engine<LiteRtInterpreter>, workload, small, contenders);
  for (size_t i = first; i < contenders.size(); ++i) contenders[i].variant += " interpreter";
}

}  // namespace edgefm::benchmarks
