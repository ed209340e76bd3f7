// Writes a .tflite file. The numbers here are those of its schema, which the package has only as
// Python code.
#pragma once

#include <optional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "format.h"  // FlatBuffers, in the namespace that the rest of the program uses
#include "peers/deepfm_graph.h"

namespace edgefm::benchmarks {

class TfliteGraph {
 public:
  using Dimensions = std::vector<int32_t>;
  enum Type : int8_t { kFloat32 = 0, kInt32 = 2, kInt8 = 9 };

  struct Tensor {
    int32_t index;
    Dimensions shape;
    std::optional<Quantization> quantization;
  };

  TfliteGraph(const FusedDeepFm& model, int64_t batch)
      : builder_(model.rows.size() * sizeof(float) * 9 / 8),
        rows_(model.layers[0].input),
        buffers_{table({})},
        ids_{0, {static_cast<int32_t>(batch), static_cast<int32_t>(model.fields)}, {}} {
    tensor(ids_.shape, kInt32);
  }

  flatbuffers::DetachedBuffer finish(const Tensor& output) {
    const Offset graph = table({list(tensors_), list<int32_t>({ids_.index}),
                                list<int32_t>({output.index}), list(operators_)});
    builder_.Finish(table({uint32_t{3}, list(codes_), list<Offset>({graph}), {}, list(buffers_)}),
                    "TFL3");
    return builder_.Release();
  }

  Tensor gather(const std::vector<float>& values, const std::vector<int64_t>& shape) {
    return gather(constant(values, {shape.begin(), shape.end()}), shape, {});
  }
  Tensor gather(std::vector<uint8_t> bytes, const std::vector<int64_t>& shape) {
    for (uint8_t& byte : bytes) byte ^= 0x80U;
    return gather(constant(bytes, {shape.begin(), shape.end()}, {rows_.scale}), shape, rows_);
  }
  Tensor sum_fields(const Tensor& x) {
    return apply(kSum, {x.index, constant<int32_t>({1}, {1})}, {x.shape[0], x.shape[2]}, {},
                 kReducerOptions);
  }
  Tensor square(const Tensor& x) { return apply(kSquare, {x.index}, x.shape); }
  Tensor flatten(const Tensor& x) {
    const Dimensions shape = {x.shape[0], x.shape[1] * x.shape[2]};
    return apply(kReshape, {x.index, constant(shape, {2})}, shape, x.quantization);
  }
  Tensor sigmoid_of_sum(const Tensor& a, const Tensor& b, const Tensor& c) {
    return apply(kLogistic, {add(add(a, b), c).index}, a.shape);
  }
  Tensor dequantize(const Tensor& x, Quantization /*from*/) {
    return apply(kDequantize, {x.index}, x.shape);
  }

  Tensor dense(const Tensor& x, const DenseLayer& layer) {
    return fully_connected(x, layer, constant(layer.weights, matrix(layer)), bias(layer), {});
  }
  Tensor dynamic_dense(const Tensor& x, const DenseLayer& layer) {
    return fully_connected(x, layer, levels(layer), bias(layer), {});
  }
  Tensor int8_dense(const Tensor& x, const DenseLayer& layer) {
    std::vector<float> scales = layer.scales;
    for (float& scale : scales) scale *= layer.input.scale;
    const Tensor y =
        fully_connected(x, layer, levels(layer),
                        constant(layer.integer_bias, {matrix(layer)[0]}, scales), layer.output);
    return layer.is_hidden ? y : dequantize(y, layer.output);
  }

 private:
  enum Operator : int8_t {
    kAdd = 0,
    kDequantize = 6,
    kFullyConnected = 9,
    kLogistic = 14,
    kReshape = 22,
    kGather = 36,
    kSum = 74,
    kSquare = 92,
  };
  enum Options : uint8_t {
    kNoOptions = 0,
    kFullyConnectedOptions = 8,
    kAddOptions = 11,
    kGatherOptions = 23,
    kReducerOptions = 27,
  };
  using Offset = flatbuffers::Offset<void>;
  using Member = std::variant<std::monostate, uint8_t, uint32_t, Offset>;

  // Members go in the schema's order.
  Offset table(const std::vector<Member>& members) {
    const flatbuffers::uoffset_t start = builder_.StartTable();
    for (size_t i = 0; i < members.size(); ++i) {
      const flatbuffers::voffset_t slot = flatbuffers::FieldIndexToOffset(i);
      if (const auto* byte = std::get_if<uint8_t>(&members[i])) builder_.AddElement(slot, *byte);
      if (const auto* word = std::get_if<uint32_t>(&members[i])) builder_.AddElement(slot, *word);
      if (const auto* offset = std::get_if<Offset>(&members[i])) builder_.AddOffset(slot, *offset);
    }
    return builder_.EndTable(start);
  }

  template <typename T>
  Offset list(const std::vector<T>& values) {
    return builder_.CreateVector(values).Union();
  }

  int32_t tensor(const Dimensions& shape, Type type, uint32_t buffer = 0,
                 const std::vector<float>& scales = {}, int64_t zero = 0) {
    Member quantization;
    if (!scales.empty()) {
      quantization = table({{}, {}, list(scales), list(std::vector<int64_t>(scales.size(), zero))});
    }
    tensors_.push_back(
        table({list(shape), static_cast<uint8_t>(type), buffer,
               builder_.CreateString(std::to_string(tensors_.size())).Union(), quantization}));
    return static_cast<int32_t>(tensors_.size() - 1);
  }

  template <typename T>
  int32_t constant(const std::vector<T>& values, const Dimensions& shape,
                   const std::vector<float>& scales = {}) {
    const size_t size = values.size() * sizeof(T);
    builder_.ForceVectorAlignment(size, 1, 16);
    const auto* bytes = reinterpret_cast<const uint8_t*>(values.data());
    buffers_.push_back(table({builder_.CreateVector(bytes, size).Union()}));
    const Type type = std::is_same_v<T, float> ? kFloat32 : sizeof(T) == 1 ? kInt8 : kInt32;
    return tensor(shape, type, buffers_.size() - 1, scales);
  }

  Tensor apply(Operator code, const std::vector<int32_t>& inputs, const Dimensions& shape,
               std::optional<Quantization> to = {}, Options kind = kNoOptions,
               const std::vector<Member>& options = {}) {
    const int32_t output =
        to ? tensor(shape, kInt8, 0, {to->scale}, to->zero - 128) : tensor(shape, kFloat32);
    codes_.push_back(table({static_cast<uint8_t>(code)}));
    operators_.push_back(
        table({static_cast<uint32_t>(codes_.size() - 1), list(inputs), list<int32_t>({output}),
               static_cast<uint8_t>(kind), kind == kNoOptions ? Member() : table(options)}));
    return {output, shape, to};
  }

  Tensor gather(int32_t values, const std::vector<int64_t>& shape, std::optional<Quantization> to) {
    const Dimensions gathered = {ids_.shape[0], ids_.shape[1], static_cast<int32_t>(shape[1])};
    return apply(kGather, {values, ids_.index}, gathered, to, kGatherOptions);
  }
  Tensor add(const Tensor& a, const Tensor& b) {
    return apply(kAdd, {a.index, b.index}, a.shape, {}, kAddOptions);
  }

  static Dimensions matrix(const DenseLayer& layer) {
    return {static_cast<int32_t>(layer.outputs), static_cast<int32_t>(layer.inputs)};
  }
  int32_t levels(const DenseLayer& layer) {
    return constant(layer.levels, matrix(layer), layer.scales);
  }
  int32_t bias(const DenseLayer& layer) { return constant(layer.bias, {matrix(layer)[0]}); }

  Tensor fully_connected(const Tensor& x, const DenseLayer& layer, int32_t weights, int32_t biases,
                         std::optional<Quantization> to) {
    const auto relu = static_cast<uint8_t>(layer.is_hidden);
    return apply(kFullyConnected, {x.index, weights, biases}, {x.shape[0], matrix(layer)[0]}, to,
                 kFullyConnectedOptions, {relu});
  }

  flatbuffers::FlatBufferBuilder builder_;
  Quantization rows_;
  std::vector<Offset> tensors_;
  std::vector<Offset> operators_;
  std::vector<Offset> codes_;
  std::vector<Offset> buffers_;  // the first is empty, for tensors without data
  Tensor ids_;
};

}  // namespace edgefm::benchmarks
