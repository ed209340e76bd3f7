// DeepFM in ONNX Runtime, through its C++ API.
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <string>

#include "peers/deepfm_graph.h"

namespace edgefm::benchmarks {
namespace {

using Dimensions = std::vector<int64_t>;
using Name = std::string;

template <typename T>
Ort::Value make_tensor_view(T* values, size_t count, const Dimensions& shape) {
  return Ort::Value::CreateTensor(Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault),
                                  values, count, shape.data(), shape.size());
}

std::vector<Ort::ValueInfo> make_value_info(const Name& name, ONNXTensorElementDataType type,
                                            const Dimensions& shape) {
  std::vector<Ort::ValueInfo> values;
  values.emplace_back(
      name, Ort::TypeInfo::CreateTensorInfo(Ort::TensorTypeAndShapeInfo(type, shape).GetConst())
                .GetConst());
  return values;
}

class OnnxRuntime : public Engine {
 public:
  OnnxRuntime(const FusedDeepFm& model, Arithmetic arithmetic, int64_t batch)
      : batch_(batch), fields_(model.fields), output_name_(build_deepfm(*this, model, arithmetic)) {
    auto inputs =
        make_value_info(kInputName, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32, {batch, fields_});
    auto outputs = make_value_info(output_name_, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, {batch, 1});
    graph_.SetInputs(inputs);
    graph_.SetOutputs(outputs);
  }

  void open(int32_t* ids, float* predictions) override {
    static const Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
    Ort::Model model({{"", 17}, {kContrib, 1}});
    model.AddGraph(graph_);
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(1).SetGraphOptimizationLevel(ORT_ENABLE_ALL);
    session_ = Ort::Session(environment, model, options);
    input_ = make_tensor_view(ids, batch_ * fields_, {batch_, fields_});
    output_ = make_tensor_view(predictions, batch_, {batch_, 1});
  }

  void run() override {
    const char* const output_name = output_name_.c_str();
    session_.Run(run_options_, &kInputName, &input_, 1, &output_name, &output_, 1);
  }

  template <typename T>
  Name gather(const std::vector<T>& table, const Dimensions& shape) {
    Ort::Value shared = make_tensor_view(const_cast<T*>(table.data()), table.size(), shape);
    return node("Gather", {initializer(shared, true), kInputName});
  }
  Name sum_fields(const Name& x) {
    return node("ReduceSum", {x, constant<int64_t>({1}, {1})}, "", "keepdims", 0);
  }
  Name square(const Name& x) { return node("Mul", {x, x}); }
  Name flatten(const Name& x) { return node("Flatten", {x}); }
  Name sigmoid_of_sum(const Name& a, const Name& b, const Name& c) {
    return node("Sigmoid", {node("Sum", {a, b, c})});
  }
  Name dequantize(const Name& x, Quantization from) {
    return node("DequantizeLinear", {x, scalar(from.scale), scalar(from.zero)});
  }

  Name dense(const Name& x, const DenseLayer& layer) {
    const Name y =
        node("Gemm", {x, constant(layer.weights, {layer.outputs, layer.inputs}), list(layer.bias)},
             "", "transB", 1);
    return layer.is_hidden ? node("Relu", {y}) : y;
  }
  Name dynamic_dense(const Name& x, const DenseLayer& layer) {
    return node(
        "Relu",
        {node("DynamicQuantizeMatMul",
              {x, levels(layer), list(layer.scales), zeros(layer), list(layer.bias)}, kContrib)});
  }
  Name int8_dense(const Name& x, const DenseLayer& layer) {
    std::vector<Name> inputs = {x,
                                scalar(layer.input.scale),
                                scalar(layer.input.zero),
                                levels(layer),
                                list(layer.scales),
                                zeros(layer),
                                list(layer.integer_bias)};
    if (layer.is_hidden) {
      inputs.insert(inputs.end(), {scalar(layer.output.scale), scalar(layer.output.zero)});
    }
    return node("QGemm", inputs, kContrib);
  }

 private:
  static constexpr const char* kInputName = "ids";
  static constexpr const char* kContrib = "com.microsoft";

  Name generate_name() { return "v" + std::to_string(names_++); }

  Name initializer(Ort::Value& tensor, bool is_shared) {
    Name name = generate_name();
    graph_.AddInitializer(name, tensor, is_shared);
    return name;
  }

  template <typename T>
  Name constant(const std::vector<T>& values, const Dimensions& shape) {
    Ort::Value tensor =
        Ort::Value::CreateTensor<T>(Ort::AllocatorWithDefaultOptions(), shape.data(), shape.size());
    std::copy(values.begin(), values.end(), tensor.GetTensorMutableData<T>());
    return initializer(tensor, false);
  }
  template <typename T>
  Name scalar(T value) {
    return constant<T>({value}, {});
  }
  template <typename T>
  Name list(const std::vector<T>& values) {
    return constant(values, {static_cast<int64_t>(values.size())});
  }
  Name zeros(const DenseLayer& layer) { return list(std::vector<int8_t>(layer.outputs)); }

  // Inputs x outputs.
  Name levels(const DenseLayer& layer) {
    std::vector<int8_t> transposed(layer.levels.size());
    for (size_t i = 0; i < transposed.size(); ++i) {
      transposed[i] = layer.levels[i % layer.outputs * layer.inputs + i / layer.outputs];
    }
    return constant(transposed, {layer.inputs, layer.outputs});
  }

  Name node(const char* op, const std::vector<Name>& inputs, const char* domain = "",
            const char* attribute = nullptr, int64_t value = 0) {
    std::vector<Ort::OpAttr> attributes;
    if (attribute != nullptr) attributes.emplace_back(attribute, &value, 1, ORT_OP_ATTR_INT);
    Name output = generate_name();
    Ort::Node added(op, domain, output + "_node", inputs, {output}, attributes);
    graph_.AddNode(added);
    return output;
  }

  int64_t batch_;
  int64_t fields_;
  Ort::Graph graph_;
  int names_ = 0;
  Name output_name_;
  Ort::Session session_{nullptr};
  Ort::RunOptions run_options_;
  Ort::Value input_{nullptr};
  Ort::Value output_{nullptr};
};

}  // namespace

void add_onnx_runtime(const Workload& workload, const Settings& settings, Contenders& contenders) {
  add_engines("ORT", make_engine<OnnxRuntime>, workload, settings, contenders);
}

}  // namespace edgefm::benchmarks
