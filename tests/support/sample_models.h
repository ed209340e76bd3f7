// Tiny models that between them have every kind, section and encoder of the format.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "model/float_model.h"
#include "serialize/pack.h"

namespace edgefm::testing {

constexpr std::array<format::Precision, 4> kAllPrecisions{
    format::Precision::F32, format::Precision::F16, format::Precision::Int8,
    format::Precision::Int4};

struct SampleModel {
  std::string name;
  model::FloatModel model;

  // With id maps, wherever they save bytes.
  serialize::Image packed(format::Precision precision) const;
};

// "linear", "fm" and "ffm" have global ids. The others have per-field ids.
const std::vector<SampleModel>& get_sample_models();
const SampleModel& get_sample_model(std::string_view name);

// An FM, an FFM and a DeepFM that can have mixed-width tables, each with a catalogue.
std::vector<SampleModel> make_mixed_sample_models();

}  // namespace edgefm::testing
