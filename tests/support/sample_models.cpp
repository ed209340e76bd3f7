#include "support/sample_models.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "support/random_model.h"
#include "support/random_recommender.h"

namespace edgefm::testing {
namespace {

// One more than a block of the catalogue.
constexpr uint32_t kSampleItemCount = 17;

// Item i is `prefix` and then first + step * i, and has an entry in each of `fields`.
void add_sample_catalogue(model::FloatModel& model, const std::vector<uint16_t>& fields,
                          const std::string& prefix, int64_t first, int64_t step, Random& random) {
  model::Catalogue& items = model.catalogue.emplace();
  for (uint32_t item = 0; item < kSampleItemCount; ++item) {
    items.ids.push_back(prefix + std::to_string(first + step * item));
    for (const uint16_t field : fields) {
      const uint32_t size =
          model.fields[model.id_space == format::IdSpace::Global ? 0 : field].size;
      items.rows.add_entry(field, random.below(size), field == fields[0] ? 1 : 0.5F);
    }
    items.rows.end_row();
  }
}

void add_sample_deployment(model::FloatModel& model, Random& random) {
  model.deployment = {7, generate_edge_case_rows(model, 3, 6, random)};
}

model::Encoder& set_sample_encoder(model::Field& field, const char* name,
                                   format::EncoderKind kind) {
  field.name = name;
  model::Encoder& encoder = field.encoder;
  encoder.kind = kind;
  for (uint32_t id = 0; id + 1 < field.size; ++id) {
    if (kind == format::EncoderKind::Strings)
      encoder.strings.emplace_back(name + std::to_string(id), id);
    if (kind == format::EncoderKind::Integers) encoder.integers.emplace_back(10 * id * id, id);
    if (kind == format::EncoderKind::Buckets) encoder.edges.push_back(10 * id);
  }
  if (kind == format::EncoderKind::Scale) {
    field.kind = format::FieldKind::Dense;
    encoder.scales.assign(field.size, 0.125);
    encoder.offsets.assign(field.size, -1);
    encoder.clip = {-2, 2};
    encoder.missing_values.assign(field.size, 4);
  }
  if (field.unknown_id) encoder.on_unknown = format::Rule::Substitute;
  encoder.on_missing = format::Rule::Substitute;
  return encoder;
}

model::FloatModel make_sample_linear(Random& random) {
  model::FloatModel model = make_random_fm({24}, 0, format::IdSpace::Global, random);
  model.task = format::Task::Regression;
  model.link = format::Link::Identity;
  model.clamp = model::Clamp{-1, 1.5F};
  return model;
}

// Most ids were never seen in training, so its table gets an id map.
model::FloatModel make_sample_fm(Random& random) {
  model::FloatModel model = make_random_fm({30, 30}, 5, format::IdSpace::Global, random);
  for (model::Matrix& table : model.tables) {
    for (uint32_t id = 1; id < table.rows; id += 2) std::fill_n(table.row(id), table.cols, 0.0F);
  }
  model.link = format::Link::Probit;
  model.linear_norm_power = 1;
  model.pair_norm_power = 4;
  model.source = "sample";
  add_sample_catalogue(model, {0, 1}, "item-", 30, -1, random);
  add_sample_deployment(model, random);
  return model;
}

model::FloatModel make_sample_ffm(Random& random) {
  model::FloatModel model = make_random_ffm({3, 3, 3, 3, 3}, 4, format::IdSpace::Global, random);
  model.pair_scale = 2;
  model.pair_norm_power = 2;
  add_sample_catalogue(model, {3, 4}, "", int64_t{1} << 40U, -5, random);
  // So few ids in the last field that they are stored as attributes.
  model::RowBatch& items = model.catalogue->rows;
  for (size_t entry = 1; entry < items.ids.size(); entry += 2) items.ids[entry] %= 2;
  add_sample_deployment(model, random);
  return model;
}

model::FloatModel make_sample_field_fm(Random& random) {
  model::FloatModel model = make_random_fm({5, 6, 3}, 16, format::IdSpace::PerField, random);
  add_sample_catalogue(model, {1}, "", 0, 1, random);
  return model;
}

model::FloatModel make_sample_field_ffm(Random& random) {
  model::FloatModel model = make_random_ffm({4, 5, 4}, 3, format::IdSpace::PerField, random);
  model.fields[0].unknown_id = 3;
  model.fields[2].kind = format::FieldKind::List;
  model.fields[2].pooling = format::Pooling::Mean;
  add_sample_catalogue(model, {1}, "", 100, 3, random);
  return model;
}

model::FloatModel make_sample_deepfm(Random& random) {
  model::FloatModel model = make_random_deepfm({5, 6, 4, 6, 1}, 8, {10, 5}, random);
  model.label_name = "click";
  model.fields[0].unknown_id = 4;
  set_sample_encoder(model.fields[0], "user", format::EncoderKind::Strings);
  set_sample_encoder(model.fields[1], "item", format::EncoderKind::Integers);
  set_sample_encoder(model.fields[2], "age", format::EncoderKind::Buckets);
  set_sample_encoder(model.fields[3], "city", format::EncoderKind::Hash);
  set_sample_encoder(model.fields[4], "price", format::EncoderKind::Scale);
  add_sample_catalogue(model, {1, 4}, "", 500, -7, random);
  add_sample_deployment(model, random);
  return model;
}

model::FloatModel make_sample_deepfm_lists(Random& random) {
  model::FloatModel model = make_random_mixed_model(2, format::Activation::Dice, random);
  model::Encoder& history =
      set_sample_encoder(model.fields[2], "history", format::EncoderKind::Integers);
  history.max_length = 3;
  history.keep_last = true;
  history.history = {0.5F, 0.125F};
  history.fill_id = 0;
  history.length_column = "history_length";
  set_sample_encoder(model.fields[3], "tag", format::EncoderKind::Strings).weight_column =
      "tag_weight";
  model::Encoder& badge = set_sample_encoder(model.fields[4], "badge", format::EncoderKind::Hash);
  badge.hash_masks_zero = badge.hash_takes_integers = true;
  set_sample_encoder(model.fields[6], "place", format::EncoderKind::Scale);
  add_sample_catalogue(model, {1, 3, 5}, "item-", 10, 1, random);
  model.catalogue->first_layer = false;
  add_sample_deployment(model, random);
  return model;
}

model::FloatModel make_sample_rfgf(Random& random) {
  model::FloatModel model = make_random_recommender(6, 9, 4, 1);
  add_sample_catalogue(model, {1}, "", 100, 1, random);
  add_sample_deployment(model, random);
  return model;
}

// Has each required feature of the format.
model::FloatModel make_sample_features_fm(Random& random) {
  model::FloatModel model = make_random_fm({6, 4, 1}, 4, format::IdSpace::PerField, random);
  model.fields[0].sparse_ids = {0, 2, 3, 70000, 4000000000};
  model.fields[0].size = 4000000001;
  set_sample_encoder(model.fields[1], "time", format::EncoderKind::Buckets).period = 24;
  set_sample_encoder(model.fields[2], "count", format::EncoderKind::Scale).log_transform = true;
  model.training_statistics = {3, {{2, 0, -2, 2, 1}}};
  add_sample_catalogue(model, {0}, "", 0, 1, random);
  return model;
}

}  // namespace

serialize::Image SampleModel::packed(format::Precision precision) const {
  serialize::PackPlan plan{precision};
  plan.compact_ids = true;
  return serialize::pack(model, plan);
}

const std::vector<SampleModel>& get_sample_models() {
  static const std::vector<SampleModel> models = [] {
    Random random(1);
    return std::vector<SampleModel>{{"linear", make_sample_linear(random)},
                                    {"fm", make_sample_fm(random)},
                                    {"ffm", make_sample_ffm(random)},
                                    {"field_fm", make_sample_field_fm(random)},
                                    {"field_ffm", make_sample_field_ffm(random)},
                                    {"deepfm", make_sample_deepfm(random)},
                                    {"deepfm_lists", make_sample_deepfm_lists(random)},
                                    {"rfgf", make_sample_rfgf(random)},
                                    {"features_fm", make_sample_features_fm(random)}};
  }();
  return models;
}

std::vector<SampleModel> make_mixed_sample_models() {
  Random random(2);
  const FieldSizes sizes = {19, 12, 3};
  std::vector<SampleModel> samples = {
      {"mixed_fm", make_random_fm(sizes, 6, format::IdSpace::Global, random)},
      {"mixed_field_fm", make_random_fm(sizes, 17, format::IdSpace::PerField, random)},
      {"mixed_ffm", make_random_ffm(sizes, 4, format::IdSpace::PerField, random)},
      {"mixed_deepfm", make_random_deepfm(sizes, 5, {4}, random)}};
  for (SampleModel& sample : samples) add_sample_catalogue(sample.model, {0}, "", 0, 1, random);
  return samples;
}

const SampleModel& get_sample_model(std::string_view name) {
  for (const SampleModel& sample : get_sample_models()) {
    if (sample.name == name) return sample;
  }
  throw std::invalid_argument("no such sample model");
}

}  // namespace edgefm::testing
