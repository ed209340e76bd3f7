#include "serialize/migrate_layers.h"

#include <vector>

#include "layer_layout.h"

namespace edgefm::serialize {

void migrate_int8_layers(uint8_t* file, size_t size) {
  using format::kBlock;
  flatbuffers::Verifier verifier(file, size);
  if (!verifier.VerifyBuffer<format::Model>(nullptr)) return;
  const format::Model& root = *format::GetModel(file);
  if (root.layers() == nullptr || root.layers()->size() > format::kMaxLayers) return;
  // Copied first, because in a malformed file the weights may overlap the structure.
  std::vector<format::Layer> layers;
  for (const format::Layer* layer : *root.layers()) layers.push_back(*layer);
  uint8_t* const weights = file + (root.weights()->data() - file);
  const uint32_t weights_size = root.weights()->size();
  for (const format::Layer& layer : layers) {
    const uint32_t inputs = format::padded(layer.inputs());
    const uint32_t outputs = format::padded(layer.outputs());
    const uint64_t end = layer.weights() + uint64_t{inputs} * outputs;
    if (layer.precision() != format::Precision::Int8 || end > weights_size) continue;
    uint8_t* const stored = weights + layer.weights();
    // Version 1 has [outputs / 16][inputs / 16][16 units][16 inputs].
    const std::vector<uint8_t> original(stored, weights + end);
    for (size_t i = 0; i < original.size(); ++i) {
      const size_t block = i / kBlock / kBlock;
      const size_t unit = block / (inputs / kBlock) * kBlock + i / kBlock % kBlock;
      const size_t input = block % (inputs / kBlock) * kBlock + i % kBlock;
      stored[format::compute_weight_index(layer, static_cast<uint32_t>(unit),
                                          static_cast<uint32_t>(input))] = original[i];
    }
  }
}

}  // namespace edgefm::serialize
