// DeepFM in OpenVINO, through its C++ API. It fuses the conversions around a layer into int8
// kernels.
#include <openvino/op/add.hpp>
#include <openvino/op/constant.hpp>
#include <openvino/op/convert.hpp>
#include <openvino/op/fake_quantize.hpp>
#include <openvino/op/gather.hpp>
#include <openvino/op/matmul.hpp>
#include <openvino/op/multiply.hpp>
#include <openvino/op/reduce_sum.hpp>
#include <openvino/op/relu.hpp>
#include <openvino/op/reshape.hpp>
#include <openvino/op/sigmoid.hpp>
#include <openvino/op/subtract.hpp>
#include <openvino/runtime/core.hpp>

#include "peers/deepfm_graph.h"

namespace edgefm::benchmarks {
namespace {

namespace op = ov::op;
using Value = ov::Output<ov::Node>;
using Dimensions = std::vector<int64_t>;

template <typename Operator, typename... Arguments>
Value node(const Arguments&... arguments) {
  return std::make_shared<Operator>(arguments...);
}

ov::Shape to_shape(const Dimensions& sizes) { return {sizes.begin(), sizes.end()}; }

template <typename T>
Value constant(const std::vector<T>& values, const Dimensions& shape) {
  return node<op::v0::Constant>(ov::element::from<T>(), to_shape(shape),
                                static_cast<const void*>(values.data()));
}

template <typename T>
Value scalar(T value) {
  return constant<T>({value}, {});
}

Value to_float(const Value& x) { return node<op::v0::Convert>(x, ov::element::f32); }

Value apply_dense_layer(const Value& x, const Value& weights, const DenseLayer& layer) {
  const Value y = node<op::v1::Add>(node<op::v0::MatMul>(x, weights, false, true),
                                    constant(layer.bias, {1, layer.outputs}));
  return layer.is_hidden ? node<op::v0::Relu>(y) : y;
}

class OpenVino : public Engine {
 public:
  OpenVino(const FusedDeepFm& model, Arithmetic arithmetic, int64_t batch)
      : ids_(
            std::make_shared<op::v0::Parameter>(ov::element::i32, to_shape({batch, model.fields}))),
        model_(std::make_shared<ov::Model>(ov::OutputVector{build_deepfm(*this, model, arithmetic)},
                                           ov::ParameterVector{ids_})) {}

  void open(int32_t* ids, float* predictions) override {
    static ov::Core core;
    request_ = core.compile_model(model_, "CPU", ov::inference_num_threads(1), ov::num_streams(1),
                                  ov::hint::performance_mode(ov::hint::PerformanceMode::LATENCY),
                                  ov::hint::inference_precision(ov::element::f32),
                                  ov::hint::enable_cpu_pinning(false))
                   .create_infer_request();
    request_.set_input_tensor({ov::element::i32, ids_->get_shape(), ids});
    request_.set_output_tensor({ov::element::f32, model_->get_output_shape(0), predictions});
  }

  void run() override { request_.infer(); }

  template <typename T>
  Value gather(const std::vector<T>& table, const Dimensions& shape) {
    const ov::Tensor shared(ov::element::from<T>(), to_shape(shape), const_cast<T*>(table.data()));
    return node<op::v8::Gather>(node<op::v0::Constant>(shared), ids_, scalar(0));
  }
  static Value sum_fields(const Value& x) { return node<op::v1::ReduceSum>(x, scalar(1), false); }
  static Value square(const Value& x) { return node<op::v1::Multiply>(x, x); }
  static Value flatten(const Value& x) {
    return node<op::v1::Reshape>(x, constant<int64_t>({0, -1}, {2}), true);
  }
  static Value sigmoid_of_sum(const Value& a, const Value& b, const Value& c) {
    return node<op::v0::Sigmoid>(node<op::v1::Add>(node<op::v1::Add>(a, b), c));
  }
  static Value quantize(const Value& x, Quantization to) {
    const Value levels = node<op::v0::FakeQuantize>(x, scalar(-to.zero * to.scale),
                                                    scalar((255 - to.zero) * to.scale),
                                                    scalar(0.0F), scalar(255.0F), 256);
    return node<op::v0::Convert>(levels, ov::element::u8);
  }
  static Value dequantize(const Value& x, Quantization from) {
    const Value centered = from.zero == 0
                               ? to_float(x)
                               : node<op::v1::Subtract>(to_float(x), to_float(scalar(from.zero)));
    return node<op::v1::Multiply>(centered, scalar(from.scale));
  }

  static Value dense(const Value& x, const DenseLayer& layer) {
    return apply_dense_layer(x, constant(layer.weights, {layer.outputs, layer.inputs}), layer);
  }
  static Value dynamic_dense(const Value& x, const DenseLayer& layer) {
    const Value levels = to_float(constant(layer.levels, {layer.outputs, layer.inputs}));
    return apply_dense_layer(
        x, node<op::v1::Multiply>(levels, constant(layer.scales, {layer.outputs, 1})), layer);
  }
  static Value int8_dense(const Value& x, const DenseLayer& layer) {
    const Value y = dynamic_dense(dequantize(x, layer.input), layer);
    return layer.is_hidden ? quantize(y, layer.output) : y;
  }

 private:
  std::shared_ptr<op::v0::Parameter> ids_;
  std::shared_ptr<ov::Model> model_;
  ov::InferRequest request_;
};

}  // namespace

void add_openvino(const Workload& workload, const Settings& settings, Contenders& contenders) {
  add_engines("OpenVINO", make_engine<OpenVino>, workload, settings, contenders);
}

}  // namespace edgefm::benchmarks
