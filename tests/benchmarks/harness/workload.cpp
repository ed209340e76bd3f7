#include "harness/workload.h"

#include <cmath>
#include <format>
#include <numeric>

namespace edgefm::benchmarks {
namespace {

testing::FieldSizes make_large_field_sizes(uint32_t features) {
  constexpr uint32_t kFields = 39;
  testing::FieldSizes sizes(kFields, features / kFields);
  sizes[0] += features % kFields;
  return sizes;
}

testing::FieldSizes generate_field_sizes(uint32_t fields, testing::Random& random) {
  testing::FieldSizes sizes(fields);
  for (uint32_t& size : sizes) size = 2 + (1U << random.below(12));
  return sizes;
}

Shape assign_name(const char* prefix, Shape shape) {
  const char* const kinds[] = {"fm", "ffm", "deepfm"};
  const char* const entries[] = {"", "-real-values", "-several-in-a-field"};
  shape.name = std::format("{}-{}-f{}-k{}", prefix, kinds[static_cast<int>(shape.kind)],
                           shape.sizes.size(), shape.k);
  for (const uint32_t units : shape.hidden) shape.name += std::format("-{}", units);
  shape.name += entries[static_cast<int>(shape.entries)];
  return shape;
}

// Rank r is sampled with probability about 1 / r, and ranks are scattered over the field's ids.
uint32_t sample_zipf_id(uint32_t size, testing::Random& random) {
  const auto rank = static_cast<uint64_t>(std::pow(size + 1.0, random.uniform(0, 1)));
  return static_cast<uint32_t>(rank * 2654435761U % size);
}

std::vector<uint16_t> get_entry_fields(const Shape& shape) {
  std::vector<uint16_t> fields(shape.sizes.size());
  std::iota(fields.begin(), fields.end(), 0);
  if (shape.entries == Entries::kSeveralInAField) fields.insert(fields.begin() + 1, 3, 1);
  return fields;
}

// Returns each field's first global id, or zeros unless `is_global`.
std::vector<uint32_t> compute_id_offsets(const Shape& shape, bool is_global) {
  std::vector<uint32_t> offsets(shape.sizes.size());
  if (is_global) std::exclusive_scan(shape.sizes.begin(), shape.sizes.end(), offsets.begin(), 0U);
  return offsets;
}

}  // namespace

std::vector<Shape> get_standard_shapes() {
  const testing::FieldSizes small = testing::get_small_field_sizes();
  const testing::FieldSizes large = make_large_field_sizes(1000000);
  return {
      {"fm-small-k16", Kind::kFm, small, 16},
      {"fm-small-k64", Kind::kFm, small, 64},
      {"fm-large-k16", Kind::kFm, large, 16, {}, true},
      {"ffm-small-k4", Kind::kFfm, small, 4},
      {"ffm-small-k8", Kind::kFfm, small, 8},
      {"ffm-large-k4", Kind::kFfm, make_large_field_sizes(100000), 4, {}, true},
      {"deepfm-small-k8-32-16", Kind::kDeepFm, small, 8, {32, 16}},
      {"deepfm-small-k16-256-128", Kind::kDeepFm, small, 16, {256, 128}},
      {"deepfm-large-k10-400-400-400", Kind::kDeepFm, large, 10, {400, 400, 400}, true},
  };
}

std::vector<Shape> make_intermediate_shapes() {
  testing::Random random(1);
  const testing::FieldSizes small = testing::get_small_field_sizes();
  const testing::FieldSizes f13 = generate_field_sizes(13, random);
  const testing::FieldSizes f22 = generate_field_sizes(22, random);
  std::vector<Shape> all;
  for (const Shape& base_shape : {Shape{"", Kind::kFm, small, 16}, Shape{"", Kind::kFfm, small, 4},
                                  Shape{"", Kind::kDeepFm, small, 16, {256, 128}}}) {
    const auto add = [&](const testing::FieldSizes& sizes, uint32_t k, Entries entries) {
      all.push_back(assign_name(
          "between", {"", base_shape.kind, sizes, k, base_shape.hidden, false, entries}));
    };
    for (const uint32_t k : {5, 10, 24, 33}) add(small, k, Entries::kOneHot);
    add(f13, base_shape.k, Entries::kOneHot);
    add(f22, base_shape.k, Entries::kOneHot);
    add(small, base_shape.k, Entries::kRealValues);
    add(small, base_shape.k, Entries::kSeveralInAField);
  }
  return all;
}

std::vector<Shape> generate_random_shapes(uint32_t count, uint32_t seed) {
  // The Eigen loop is compiled for these.
  const uint32_t fm_factors[] = {5, 10, 24, 33};
  const uint32_t ffm_factors[] = {3, 4, 6, 8};
  testing::Random random(seed);
  std::vector<Shape> all;
  for (uint32_t i = 0; i < count; ++i) {
    const auto kind = static_cast<Kind>(i % 3);
    const uint32_t fields = 5 + random.below(20);
    const uint32_t k = (kind == Kind::kFfm ? ffm_factors : fm_factors)[random.below(4)];
    Shape shape{"", kind, generate_field_sizes(fields, random), k};
    if (kind == Kind::kDeepFm) shape.hidden = {20 + random.below(300), 10 + random.below(100)};
    all.push_back(assign_name("drawn", shape));
  }
  return all;
}

std::vector<uint32_t> generate_ids(const Shape& shape, size_t count) {
  const std::vector<uint32_t> first_ids = compute_id_offsets(shape, shape.kind != Kind::kDeepFm);
  const std::vector<uint16_t> fields = get_entry_fields(shape);
  testing::Random random(2);
  std::vector<uint32_t> ids;
  for (size_t row = 0; row < count; ++row) {
    for (const uint16_t field : fields) {
      const uint32_t size = shape.sizes[field];
      ids.push_back(first_ids[field] +
                    (shape.zipf ? sample_zipf_id(size, random) : random.below(size)));
    }
  }
  return ids;
}

Workload::Workload(const Shape& from)
    : shape(from),
      rows(from.zipf ? 1 << 17 : 1 << 13),
      ids(generate_ids(from, rows)),
      entries(static_cast<uint32_t>(ids.size() / rows)) {
  testing::Random random(1);
  const auto random_shallow =
      shape.kind == Kind::kFm ? testing::make_random_fm : testing::make_random_ffm;
  model = shape.kind == Kind::kDeepFm
              ? testing::make_random_deepfm(shape.sizes, shape.k, shape.hidden, random)
              : random_shallow(shape.sizes, shape.k, format::IdSpace::Global, random);
  if (shape.entries == Entries::kRealValues) values = random.normals(ids.size(), 0.7F);
  if (shape.entries == Entries::kSeveralInAField) entry_fields = get_entry_fields(shape);
}

double Workload::count_multiply_adds() const {
  size_t count =
      size_t{shape.k} * (shape.kind == Kind::kFfm ? entries * (entries - 1) / 2 : entries);
  for (const model::Layer& layer : model.mlp.layers) count += layer.weights.values.size();
  return static_cast<double>(count);
}

std::vector<uint32_t> get_global_ids(const Workload& workload) {
  const std::vector<uint32_t> first_ids =
      compute_id_offsets(workload.shape, workload.shape.kind == Kind::kDeepFm);
  std::vector<uint32_t> ids = workload.ids;
  for (size_t i = 0; i < ids.size(); ++i) ids[i] += first_ids[i % workload.entries];
  return ids;
}

}  // namespace edgefm::benchmarks
