#include "serialize/pack.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <vector>

#include "base/aligned_bytes.h"
#include "base/platform.h"
#include "checksum.h"
#include "serialize/pack_consuming.h"
#include "serialize/pack_fields.h"
#include "serialize/pack_mlp.h"
#include "serialize/score_bounds.h"
#include "serialize/sections.h"
#include "serialize/self_test.h"
#include "serialize/weights_layout.h"

namespace edgefm::serialize {
namespace {

struct PrecisionName {
  format::Precision precision;
  std::string_view name;
};

constexpr std::array<PrecisionName, 4> kPrecisionNames{{{format::Precision::F32, "f32"},
                                                        {format::Precision::F16, "f16"},
                                                        {format::Precision::Int8, "int8"},
                                                        {format::Precision::Int4, "int4"}}};

class AlignedAllocator : public flatbuffers::Allocator {
 public:
  uint8_t* allocate(size_t size) override {
    return static_cast<uint8_t*>(::operator new(size, AlignedBytes::kAlignment));
  }
  void deallocate(uint8_t* bytes, size_t /*size*/) override {
    ::operator delete(bytes, AlignedBytes::kAlignment);
  }
};

class ImageBuilder : public Builder {
 public:
  ImageBuilder() : Builder(1024, new AlignedAllocator, true, WeightsLayout::kCacheLine) {}

  // Does not touch the bytes, so no physical memory is committed yet.
  void reserve(size_t size) { buf_.ensure_space(size); }
};

flatbuffers::Offset<flatbuffers::Vector<uint8_t>> add_weights(ImageBuilder& builder,
                                                              const WeightsLayout& layout) {
  // Only the root table and the header follow. Reserving for them now avoids a later reallocation,
  // which would copy the weights.
  const size_t required_size = layout.size() + size_t{1024};
  if (builder.GetSize() + required_size > format::kMaxFileSize)
    fail("the model is past the limit of 2 GB");
  builder.reserve(required_size);
  builder.PreAlign(layout.size(), WeightsLayout::kCacheLine);
  uint8_t* bytes = nullptr;
  const auto weights = builder.CreateUninitializedVector<uint8_t>(layout.size(), &bytes);
  layout.write(bytes);
  return weights;
}

format::Feature get_vocabulary_features(const model::Encoder& encoder) {
  using format::Feature;
  Feature features = Feature::NONE;
  if (encoder.kind == format::EncoderKind::Numbers) features |= Feature::NumberVocabulary;
  if (encoder.nan_id || encoder.nan_is_unknown || encoder.empty_text_is_unknown) {
    features |= Feature::DistinctMissingValues;
  }
  if (encoder.wraps_to_int32) features |= Feature::Int32Inputs;
  return features;
}

format::Feature get_catalogue_features(const format::Catalogue& catalogue) {
  using format::Feature;
  Feature features = Feature::NONE;
  if (catalogue.indices() != nullptr) features |= Feature::OrderedCatalogue;
  if (catalogue.shortlist_length() != 0) features |= Feature::TwoStageCatalogue;
  if (catalogue.shared_rows() != nullptr) features |= Feature::SharedItemRows;
  return features;
}

// `catalogue` may be null.
uint32_t compute_required_features(const model::FloatModel& model, const TableFormats& formats,
                                   const format::Catalogue* catalogue) {
  using format::Feature;
  Feature features = formats.fixed_point ? Feature::FixedPointRows : Feature::NONE;
  if (!formats.row_widths->empty()) features |= Feature::MixedWidthRows;
  if (catalogue != nullptr) features |= get_catalogue_features(*catalogue);
  for (const model::Field& field : model.fields) {
    if (!field.sparse_ids.empty()) features |= Feature::SparseIds;
    if (field.encoder.log_transform) features |= Feature::LogTransform;
    if (field.encoder.period != 0) features |= Feature::PeriodicBuckets;
    if (field.encoder.history) features |= Feature::HistoryWeights;
    features |= get_vocabulary_features(field.encoder);
  }
  return static_cast<uint32_t>(features);
}

void record_self_test_and_checksum(uint8_t* file, uint32_t size) {
  record_self_test(file, size);
  const uint32_t checksum = format::compute_file_checksum(file, size);
  std::memcpy(file + format::kChecksumOffset, &checksum, sizeof(checksum));
}

// The builder writes back to front, so the header, pushed last, directly follows the identifier.
Image finalize_image(Builder& builder, flatbuffers::Offset<format::Model> root,
                     uint32_t required_features) {
  builder.PreAlign(format::kHeaderEnd, WeightsLayout::kCacheLine);
  const auto size = static_cast<uint32_t>(builder.GetSize() + format::kHeaderEnd);
  const format::Header header(format::kVersion, size, 0, required_features, 0);
  builder.PushBytes(reinterpret_cast<const uint8_t*>(&header), sizeof(header));
  format::FinishModelBuffer(builder, root);

  const auto buffer = std::make_shared<flatbuffers::DetachedBuffer>(builder.Release());
  reseal_file(buffer->data(), size);
  return {{buffer, buffer->data()}, size};
}

Image pack_into(const model::FloatModel& model, const PackPlan& plan, WeightsLayout layout) {
  model::check_model(model);
  const TableFormats formats = select_table_formats(model, plan);
  const PackedMlp mlp = pack_mlp(model, formats, layout);
  const std::vector<format::Field> fields = pack_fields(model, formats, mlp.lowered, layout);

  ImageBuilder builder;
  const auto text = [&](const std::string& value) {
    return value.empty() ? flatbuffers::Offset<flatbuffers::String>() : builder.CreateString(value);
  };
  std::vector<flatbuffers::Offset<flatbuffers::String>> names;
  for (size_t i = 0; model.id_space == format::IdSpace::PerField && i < model.fields.size(); ++i) {
    const std::string& name = model.fields[i].name;
    names.push_back(builder.CreateString(name.empty() ? std::format("field{}", i) : name));
  }
  const auto stored_names = builder.CreateVector(names);
  const auto label_name = text(model.label_name);
  const auto source = text(model.source);
  const auto encoders = pack_encoders(builder, model);
  const auto deployment = pack_deployment(builder, model);
  const auto recommender = pack_recommender(builder, model, plan);
  const auto catalogue = pack_catalogue(builder, model, fields, mlp.lowered.first_layer_sources);
  // Only an f32 file can be converted again, which is what the statistics are for.
  const model::TrainingStatistics no_statistics;
  const model::TrainingStatistics& statistics =
      plan.precision == format::Precision::F32 ? model.training_statistics : no_statistics;
  const auto feature_statistics = pack_feature_statistics(builder, statistics);
  const auto row_counts =
      plan.precision == format::Precision::F32 ? pack_row_counts(builder, model) : 0;
  const auto stored_fields = builder.CreateVectorOfStructs(fields);
  const auto layers = mlp.layers.empty() ? 0 : builder.CreateVectorOfStructs(mlp.layers);
  const auto weights = add_weights(builder, layout);

  format::ModelBuilder root(builder);
  root.add_id_space(model.id_space);
  root.add_task(model.task);
  root.add_link(model.link);
  root.add_linear_norm_power(model.linear_norm_power);
  root.add_pair_norm_power(model.pair_norm_power);
  root.add_bias(model.bias + mlp.lowered.head_bias);
  if (model.clamp) {
    root.add_clamp_low(model.clamp->low);
    root.add_clamp_high(model.clamp->high);
  }
  root.add_ffm_fields(model.ffm_fields);
  root.add_factor_count(model::factor_count(model));
  root.add_fields(stored_fields);
  root.add_layers(layers);
  root.add_head(mlp.head);
  root.add_weights(weights);
  root.add_field_names(stored_names);
  root.add_label_name(label_name);
  root.add_source(source);
  root.add_encoders(encoders);
  root.add_deployment(deployment);
  root.add_recommender(recommender);
  root.add_catalogue(catalogue);
  root.add_feature_statistics(feature_statistics);
  root.add_mean_row_length(statistics.mean_row_length);
  root.add_row_counts(row_counts);
  const uint32_t features = compute_required_features(
      model, formats,
      catalogue.IsNull() ? nullptr : flatbuffers::GetTemporaryPointer(builder, catalogue));
  return finalize_image(builder, root.Finish(), features);
}

}  // namespace

std::string_view get_precision_name(format::Precision precision) {
  return std::ranges::find(kPrecisionNames, precision, &PrecisionName::precision)->name;
}

std::optional<format::Precision> find_precision_by_name(std::string_view name) {
  const auto* found = std::ranges::find(kPrecisionNames, name, &PrecisionName::name);
  if (found == kPrecisionNames.end()) return std::nullopt;
  return found->precision;
}

Image pack(const model::FloatModel& model, const PackPlan& plan) {
  return pack_into(model, plan, WeightsLayout());
}

void reseal_file(uint8_t* file, size_t size) {
  record_score_bounds(file);
  record_self_test_and_checksum(file, static_cast<uint32_t>(size));
}

Image replace_shortlist_length(const Image& image, uint32_t length) {
  const auto bytes = std::make_shared<AlignedBytes>(image.size);
  std::memcpy(bytes->data(), image.data(), image.size);
  const auto* const catalogue =
      reinterpret_cast<const uint8_t*>(format::GetModel(image.data())->catalogue());
  reinterpret_cast<flatbuffers::Table*>(bytes->data() + (catalogue - image.data()))
      ->SetField(format::Catalogue::VT_SHORTLIST_LENGTH, length);
  record_self_test_and_checksum(bytes->data(), static_cast<uint32_t>(image.size));
  return {{bytes, bytes->data()}, image.size};
}

Image pack_consuming(model::FloatModel& model, const PackPlan& plan) {
  const auto release = [&model](const model::Matrix& matrix, uint32_t first, uint32_t end) {
    // Factors are stored once, but fields that share linear weights may each store them.
    if (matrix.cols == 1 && model.fields.size() > 1) return;
    for (model::Matrix& table : model.tables) {
      if (&table != &matrix) continue;
      platform::release_pages(table.row(first), sizeof(float) * (end - first) * table.cols);
    }
  };
  Image image = pack_into(model, plan, WeightsLayout(release));
  model.tables.clear();
  return image;
}

}  // namespace edgefm::serialize
