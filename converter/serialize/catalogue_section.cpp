
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <numeric>
#include <optional>

#include "base/error.h"
#include "catalogue_layout.h"
#include "model/shared_rows.h"
#include "quantize/item_attributes.h"
#include "quantize/item_summary.h"
#include "quantize/precision.h"
#include "quantize/quantize_row.h"
#include "quantize/scan_plan.h"
#include "serialize/sections.h"
#include "serialize/weights_layout.h"

namespace edgefm::serialize {
namespace {

template <typename T>
using CatalogueArray = flatbuffers::Offset<flatbuffers::Vector<T>>;

// Parses `text` only if it is the canonical form of an integer, so that "007" stays text.
std::optional<int64_t> parse_canonical_integer(const std::string& text) {
  int64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return std::to_string(value) == text ? std::optional(value) : std::nullopt;
}

// Quantizes `values` contiguously into `destination` and returns the scale.
float store_item_vector(const std::vector<float>& values, format::Precision precision,
                        uint8_t* destination) {
  float peak = 0;
  for (const float value : values) peak = std::max(peak, std::abs(value));
  const bool unscaled = precision == format::Precision::F32 || peak < 0x1p-100F;
  const float scale = unscaled ? 1 : peak / 127;
  const size_t size = format::count_factor_bytes(precision, 1);
  for (const float value : values) {
    if (precision == format::Precision::F32) {
      std::memcpy(destination, &value, size);
    } else if (precision == format::Precision::F16) {
      const uint16_t half = quantize::narrow_to_half(value / scale);
      std::memcpy(destination, &half, size);
    } else {
      *destination = static_cast<uint8_t>(std::lrint(value / scale));
    }
    destination += size;
  }
  return scale;
}

// Scatters the output of store_item_vector() to one lane of a block.
void store_in_lane(const std::vector<uint8_t>& vector, format::Precision precision, uint32_t lane,
                   uint8_t* rows) {
  const size_t size = format::count_factor_bytes(precision, 1);
  for (uint32_t number = 0; number * size < vector.size(); ++number) {
    uint8_t* const destination =
        rows + size * format::compute_item_value_index(precision, lane, number);
    if (precision == format::Precision::Int8) {
      *destination = static_cast<uint8_t>(vector[number] + format::kItemZero);
    } else {
      std::memcpy(destination, &vector[number * size], size);
    }
  }
}

class CataloguePacker {
 public:
  CataloguePacker(Builder& builder, const model::FloatModel& model,
                  const std::vector<format::Field>& fields,
                  const std::vector<quantize::UnitSource>& first_layer_sources)
      : builder_(builder),
        model_(model),
        first_layer_sources_(first_layer_sources),
        items_(*model.catalogue),
        count_(static_cast<uint32_t>(items_.ids.size())),
        attributes_(quantize::find_attributes(model)),
        summarizer_(model, fields, attributes_.vector_fields) {
    // Use the widest precision among the tables of the item fields, and at least int8.
    for (const uint16_t field : summarizer_.item_fields()) {
      if (field < fields.size())
        precision_ = quantize::select_wider_precision(precision_, fields[field].rows().precision());
    }
    if (model.id_space == format::IdSpace::Global || summarizer_.item_fields().empty()) {
      precision_ = quantize::select_wider_precision(precision_, fields[0].rows().precision());
    }
  }

  flatbuffers::Offset<format::Catalogue> run() {
    add_ids();
    scan_plan_ = quantize::plan_scan(model_, summarizer_);
    if (scan_plan_ && !items_.fixed_order.empty()) scan_plan_->indices = items_.fixed_order;
    if (scan_plan_) add_scan_plan(*scan_plan_);
    const auto shared_rows = items_.shares_rows ? add_shared_rows() : 0;
    const auto blocks = items_.shares_rows ? add_array(std::vector<uint8_t>()) : add_blocks();
    const bool has_mlp = !model_.mlp.layers.empty();
    const bool has_first_layer = has_mlp && items_.first_layer && items_.shortlist_length == 0;
    if (has_first_layer) add_first_layer();
    const bool keeps_entries =
        (has_mlp && !has_first_layer) || precision_ == format::Precision::F32;
    const auto entries = keeps_entries ? add_entries(items_.rows) : 0;
    const bool has_attributes = !attributes_.rows.empty();
    const auto attributes = has_attributes ? add_entries(attributes_.rows) : 0;
    const auto item_attributes = has_attributes ? add_item_attributes() : 0;
    const auto vector_fields = add_array(attributes_.vector_fields);
    const auto fields = add_array(summarizer_.item_fields());
    return format::CreateCatalogue(builder_, count_, fields, static_cast<uint8_t>(precision_),
                                   summarizer_.width(), blocks, vector_fields, attributes,
                                   item_attributes, first_layer_, item_scales_, unit_scales_,
                                   entries, ids_, ids_high_, name_starts_, names_, by_id_, indices_,
                                   positions_, bounds_, items_.shortlist_length, shared_rows);
  }

 private:
  void check_file_size(uint64_t size) const {
    if (builder_.GetSize() + size > format::kMaxFileSize) {
      fail("with its {} items, the model is past the limit of 2 GB for one file", count_);
    }
  }

  template <typename T>
  CatalogueArray<T> add_array(const std::vector<T>& values) {
    check_file_size(values.size() * uint64_t{sizeof(T)});
    return builder_.CreateVector(values);
  }

  // Zeros that start on a cache line. `bytes` is valid until the builder is next used.
  CatalogueArray<uint8_t> add_zeros(uint64_t size, uint8_t*& bytes) {
    check_file_size(size);
    builder_.PreAlign(static_cast<size_t>(size), WeightsLayout::kCacheLine);
    const auto array = builder_.CreateUninitializedVector(static_cast<size_t>(size), &bytes);
    std::memset(bytes, 0, static_cast<size_t>(size));
    return array;
  }

  const quantize::ItemSummary& summarize(uint32_t item, bool with_first_layer) {
    const quantize::ItemSummary& summary = summarizer_.summarize_item(item, with_first_layer);
    const auto is_in_range = [](double x) { return std::abs(x) < 1e37; };
    if (!is_in_range(summary.linear) || !is_in_range(summary.pairs) ||
        !is_in_range(summary.squares) ||
        !std::all_of(summary.vector.begin(), summary.vector.end(), is_in_range) ||
        !std::all_of(summary.first_layer.begin(), summary.first_layer.end(), is_in_range)) {
      fail("the values of item {:?} are not finite, or so large that its score overflows",
           items_.ids[item]);
    }
    return summary;
  }

  uint32_t get_index(uint32_t position) const {
    return scan_plan_ ? scan_plan_->indices[position] : position;
  }

  CatalogueArray<uint16_t> add_permutation(const std::vector<uint32_t>& permutation) {
    std::vector<uint16_t> elements;
    for (const uint32_t value : permutation) {
      for (uint32_t half = 0; half < format::count_order_elements(count_); ++half)
        elements.push_back(static_cast<uint16_t>(value >> (16 * half)));
    }
    return add_array(elements);
  }

  // record_score_bounds() fills in the groups' maxima.
  void add_scan_plan(const quantize::ScanPlan& plan) {
    std::vector<uint32_t> positions(count_);
    for (uint32_t position = 0; position < count_; ++position)
      positions[plan.indices[position]] = position;
    indices_ = add_permutation(plan.indices);
    if (!items_.shares_rows) positions_ = add_permutation(positions);
    const auto direction = add_array(plan.direction);
    const std::vector<float> maxima(format::count_group_maxima(count_));
    builder_.PreAlign(maxima.size() * sizeof(float), WeightsLayout::kCacheLine);
    const auto groups = add_array(maxima);
    const auto attribute_ends = add_array(attributes_.ends);
    bounds_ =
        format::CreateScoreBounds(builder_, direction, groups, &plan.parameters, attribute_ends);
  }

  flatbuffers::Offset<format::SharedRows> add_shared_rows() {
    const std::optional<uint32_t> field = model::find_shared_field(model_);
    if (!field) {
      fail(
          "--share-item-rows needs an FM without normalization, whose items are each one known id "
          "of one category field");
    }
    const std::vector<uint32_t>& ids = items_.rows.ids;
    const bool are_consecutive = std::ranges::adjacent_find(ids, [](uint32_t a, uint32_t b) {
                                   return b != a + 1;
                                 }) == ids.end();
    return format::CreateSharedRows(builder_, *field, ids[0], are_consecutive ? 0 : add_array(ids));
  }

  CatalogueArray<uint16_t> add_item_attributes() {
    const auto column_count = static_cast<uint32_t>(attributes_.columns.size());
    std::vector<uint16_t> attributes(size_t{format::padded(count_)} * column_count);
    for (uint32_t column = 0; column < column_count; ++column) {
      for (uint32_t position = 0; position < count_; ++position) {
        attributes[format::compute_attribute_index(position, column, column_count)] =
            attributes_.columns[column][get_index(position)];
      }
    }
    return add_array(attributes);
  }

  CatalogueArray<uint8_t> add_blocks() {
    const bool is_normalized = (model_.linear_norm_power | model_.pair_norm_power) != 0;
    const size_t block_bytes =
        format::count_item_block_bytes(precision_, summarizer_.width(), is_normalized);
    uint8_t* bytes = nullptr;
    const auto blocks =
        add_zeros(uint64_t{format::padded(count_) / format::kBlock} * block_bytes, bytes);
    std::vector<uint8_t> vector(format::count_factor_bytes(
        precision_,
        format::round_up(summarizer_.width(), format::get_item_group_size(precision_))));
    for (uint32_t position = 0; position < count_; ++position) {
      const quantize::ItemSummary& summary = summarize(get_index(position), false);
      uint8_t* const block = bytes + position / format::kBlock * block_bytes;
      const uint32_t lane = position % format::kBlock;
      const auto set = [&](format::ItemTerm term, double value) {
        const auto narrow = static_cast<float>(value);
        std::memcpy(block + sizeof(float) * (term * format::kBlock + lane), &narrow, sizeof(float));
      };
      set(format::kItemScale, store_item_vector(summary.vector, precision_, vector.data()));
      store_in_lane(vector, precision_, lane,
                    block + format::count_item_terms_bytes(is_normalized));
      set(format::kItemPairs, summary.pairs + (is_normalized ? 0 : summary.linear));
      if (!is_normalized) continue;
      set(format::kItemLinear, summary.linear);
      set(format::kItemSquares, summary.squares);
    }
    return blocks;
  }

  // What an item adds to each unit of the first layer as it is stored.
  std::vector<float> compute_first_layer(uint32_t item) {
    const std::vector<float>& original = summarize(item, true).first_layer;
    std::vector<float> row;
    row.reserve(original.size());
    for (const auto& [index, gain] : first_layer_sources_) row.push_back(original[index] * gain);
    return row;
  }

  // Units differ widely in size once batch norm is folded in, and so get scales of their own.
  std::vector<float> find_unit_scales(uint32_t units) {
    constexpr uint32_t kMaxSampleCount = 4096;
    std::vector<float> scales(units);
    for (uint32_t item = 0; item < count_; item += count_ / kMaxSampleCount + 1) {
      const std::vector<float> row = compute_first_layer(item);
      for (size_t unit = 0; unit < row.size(); ++unit) {
        scales[unit] = std::max(scales[unit], std::abs(row[unit]));
      }
    }
    const float largest = *std::max_element(scales.begin(), scales.end());
    for (float& scale : scales) scale = std::max({scale, largest / 1024, 0x1p-40F});
    return scales;
  }

  void add_first_layer() {
    const uint32_t units = format::padded(model_.mlp.layers[0].weights.rows);
    const std::vector<float> unit_scales = find_unit_scales(units);
    const size_t stride = format::count_factor_bytes(precision_, units);
    std::vector<float> item_scales(count_);
    std::vector<float> row;
    uint8_t* bytes = nullptr;
    first_layer_ = add_zeros(uint64_t{count_} * stride, bytes);
    for (uint32_t item = 0; item < count_; ++item) {
      row = compute_first_layer(item);
      for (size_t unit = 0; unit < row.size(); ++unit) row[unit] /= unit_scales[unit];
      item_scales[item] = store_item_vector(row, precision_, bytes + item * stride);
    }
    item_scales_ = add_array(item_scales);
    unit_scales_ = add_array(unit_scales);
  }

  flatbuffers::Offset<format::Entries> add_entries(const model::RowBatch& rows) {
    const auto ends = add_array(std::vector<uint32_t>(rows.ends.begin(), rows.ends.end()));
    const auto ids = add_array(rows.ids);
    const auto fields = add_array(rows.fields);
    const bool has_values =
        std::any_of(rows.values.begin(), rows.values.end(), [](float x) { return x != 1; });
    const auto values = has_values ? add_array(rows.values) : 0;
    return format::CreateEntries(builder_, ends, ids, fields, values);
  }

  template <typename Key>
  void add_order(const std::vector<Key>& keys) {
    std::vector<uint32_t> order(count_);
    std::iota(order.begin(), order.end(), 0);
    if (!std::is_sorted(keys.begin(), keys.end())) {
      std::sort(order.begin(), order.end(),
                [&](uint32_t a, uint32_t b) { return keys[a] < keys[b]; });
      by_id_ = add_array(order);
    }
    const auto repeat = std::adjacent_find(
        order.begin(), order.end(), [&](uint32_t a, uint32_t b) { return keys[a] == keys[b]; });
    if (repeat != order.end()) fail("two items have the id {:?}", items_.ids[*repeat]);
  }

  void add_names() {
    std::string names;
    std::vector<uint32_t> starts;
    for (const std::string& name : items_.ids) {
      if (name.find('\0') != std::string::npos) fail("the item id {:?} has a zero byte", name);
      starts.push_back(static_cast<uint32_t>(names.size()));
      names.append(name).push_back('\0');
    }
    check_file_size(names.size());
    names_ = builder_.CreateString(names);
    name_starts_ = add_array(starts);
    add_order(items_.ids);
  }

  void add_ids() {
    std::vector<int64_t> ids;
    std::vector<uint32_t> low;
    std::vector<int32_t> high;
    bool are_indices = true;
    for (const std::string& text : items_.ids) {
      const std::optional<int64_t> id = parse_canonical_integer(text);
      if (!id) return add_names();
      are_indices &= *id == static_cast<int64_t>(ids.size());
      ids.push_back(*id);
      low.push_back(static_cast<uint32_t>(*id));
      high.push_back(static_cast<int32_t>(static_cast<uint64_t>(*id) >> 32U));
    }
    if (are_indices) return;
    ids_ = add_array(low);
    if (std::any_of(high.begin(), high.end(), [](int32_t x) { return x != 0; })) {
      ids_high_ = add_array(high);
    }
    add_order(ids);
  }

  Builder& builder_;
  const model::FloatModel& model_;
  const std::vector<quantize::UnitSource>& first_layer_sources_;
  const model::Catalogue& items_;
  uint32_t count_;
  quantize::ItemAttributes attributes_;
  quantize::ItemSummarizer summarizer_;
  format::Precision precision_ = format::Precision::Int8;
  std::optional<quantize::ScanPlan> scan_plan_;

  CatalogueArray<uint8_t> first_layer_;
  CatalogueArray<float> item_scales_;
  CatalogueArray<float> unit_scales_;
  CatalogueArray<uint32_t> ids_;
  CatalogueArray<int32_t> ids_high_;
  CatalogueArray<uint32_t> name_starts_;
  flatbuffers::Offset<flatbuffers::String> names_;
  CatalogueArray<uint32_t> by_id_;
  CatalogueArray<uint16_t> indices_;
  CatalogueArray<uint16_t> positions_;
  flatbuffers::Offset<format::ScoreBounds> bounds_;
};

}  // namespace

flatbuffers::Offset<format::Catalogue> pack_catalogue(
    Builder& builder, const model::FloatModel& model, const std::vector<format::Field>& fields,
    const std::vector<quantize::UnitSource>& first_layer_sources) {
  if (!model.catalogue) return {};
  const size_t count = model.catalogue->ids.size();
  if (count != model.catalogue->rows.size()) {
    fail("the catalogue has {} ids for {} items", count, model.catalogue->rows.size());
  }
  if (count == 0 || count > format::kMaxItems) {
    fail("a catalogue holds from 1 to {} items, not {}", format::kMaxItems, count);
  }
  const uint32_t length = model.catalogue->shortlist_length;
  if (length != 0 && (model.mlp.layers.empty() || length > format::kMaxShortlistLength ||
                      model.catalogue->mlp_intercepts.size() != count)) {
    fail(
        "a shortlist needs an MLP, an estimate of its term for each item, and a length of at most "
        "{}, not {}",
        format::kMaxShortlistLength, length);
  }
  return CataloguePacker(builder, model, fields, first_layer_sources).run();
}

// A quantized catalogue may lack its entries, and is then left out.
void unpack_catalogue(const format::Catalogue& section, model::FloatModel& model) {
  const format::Entries* entries = section.entries();
  if (entries == nullptr) return;
  model::Catalogue& items = model.catalogue.emplace();
  items.first_layer = model.mlp.layers.empty() || section.first_layer() != nullptr;
  items.shares_rows = section.shared_rows() != nullptr;
  // A conversion fits the first stage again.
  items.shortlist_length = section.shortlist_length();
  if (items.shortlist_length != 0) items.mlp_intercepts.resize(section.count());
  model::RowBatch& rows = items.rows;
  rows.ends.assign(entries->ends()->begin(), entries->ends()->end());
  rows.ids.assign(entries->ids()->begin(), entries->ids()->end());
  rows.fields.assign(entries->fields()->begin(), entries->fields()->end());
  rows.values.assign(rows.ids.size(), 1);
  if (const auto* values = entries->values()) rows.values.assign(values->begin(), values->end());
  for (uint32_t item = 0; item < section.count(); ++item) {
    const char* const name = format::item_name(section, item);
    items.ids.push_back(name != nullptr ? name : std::to_string(format::item_id(section, item)));
  }
}

}  // namespace edgefm::serialize
