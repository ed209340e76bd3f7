#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "quantize/precision.h"
#include "quantize/quantize_row.h"
#include "recommender_layout.h"
#include "serialize/sections.h"
#include "table_rows.h"

namespace edgefm::serialize {
namespace {

static_assert(model::kMaxRatingFactors == format::kMaxRecommenderFactors);
static_assert(model::kMaxSideTraits == format::kMaxTraits);

uint32_t add_name(std::string& text, const std::string& name) {
  const auto start = static_cast<uint32_t>(text.size());
  text.append(name).push_back('\0');
  return start;
}

std::vector<uint8_t> pack_side_vectors(const model::RecommenderSide& side,
                                       const format::Table& table) {
  const size_t rows = size_t{side.trait_vectors.rows} + side.feedback.rows;
  std::vector<uint8_t> bytes(format::kSideVectorsPadding + rows * table.stride());
  size_t offset = table.offset();
  for (const model::Matrix* matrix : {&side.trait_vectors, &side.feedback}) {
    for (uint32_t row = 0; row < matrix->rows; ++row, offset += table.stride()) {
      quantize::quantize_row(table, matrix->row(row), matrix->row(row)[table.width()],
                             &bytes[offset]);
    }
  }
  return bytes;
}

flatbuffers::Offset<format::RecommenderSide> pack_side(Builder& builder,
                                                       const model::RecommenderSide& side,
                                                       const format::Table& table,
                                                       std::string& text) {
  const model::SideFeatures& features = side.features;
  std::vector<uint32_t> names;
  for (const model::Attribute& attribute : features.attributes) {
    names.push_back(add_name(text, attribute.name));
  }
  std::vector<format::Trait> traits;
  for (const model::Trait& trait : features.traits) {
    traits.emplace_back(names[trait.attribute], add_name(text, trait.value),
                        features.attributes[trait.attribute].numeric ? trait.low : NAN);
  }
  std::vector<uint32_t> held_ends;
  std::vector<uint16_t> held;
  for (const std::vector<uint32_t>& own : features.held) {
    held.insert(held.end(), own.begin(), own.end());
    held_ends.push_back(static_cast<uint32_t>(held.size()));
  }
  const std::vector<uint8_t> vectors = pack_side_vectors(side, table);
  return format::CreateRecommenderSideDirect(builder, &traits, &vectors,
                                             static_cast<uint8_t>(table.precision()),
                                             held_ends.empty() ? nullptr : &held_ends, &held);
}

model::RecommenderSide unpack_side(const format::RecommenderSide& stored, uint32_t factors,
                                   const char* text) {
  model::RecommenderSide side;
  model::SideFeatures& features = side.features;
  uint32_t name = format::kNone;
  for (const format::Trait* trait : *stored.traits()) {
    const bool numeric = !std::isnan(trait->low());
    if (trait->attribute() != name) {
      name = trait->attribute();
      features.attributes.push_back({text + name, numeric});
    }
    features.traits.push_back({static_cast<uint32_t>(features.attributes.size() - 1),
                               text + trait->value(), numeric ? trait->low() : 0});
  }
  if (stored.held_ends() != nullptr) {
    const uint16_t* first = stored.held()->data();
    for (const uint32_t end : *stored.held_ends()) {
      features.held.emplace_back(first, stored.held()->data() + end);
      first = stored.held()->data() + end;
    }
  }
  const format::Table table =
      format::make_side_vectors_table(static_cast<format::Precision>(stored.precision()), factors);
  side.trait_vectors = model::Matrix(stored.traits()->size(), factors + 1);
  side.feedback = model::Matrix(static_cast<uint32_t>(features.held.size()), factors + 1);
  uint32_t next = 0;
  for (model::Matrix* matrix : {&side.trait_vectors, &side.feedback}) {
    for (uint32_t row = 0; row < matrix->rows; ++row) {
      float* vector = matrix->row(row);
      vector[factors] = format::decode_row(stored.vectors()->data(), table, next++, vector);
    }
  }
  return side;
}

}  // namespace

flatbuffers::Offset<format::Recommender> pack_recommender(Builder& builder,
                                                          const model::FloatModel& model,
                                                          const PackPlan& plan) {
  if (!model.recommender) return {};
  model::check_recommender(model);
  const model::Recommender& recommender = *model.recommender;
  // Drift is measured only on the fields' rows, so these vectors use at least int8.
  const auto precision = quantize::select_wider_precision(plan.precision, format::Precision::Int8);
  const format::Table table =
      format::make_side_vectors_table(precision, model::factor_count(model));
  std::string text;
  const auto users = pack_side(builder, recommender.sides[0], table, text);
  const auto items = pack_side(builder, recommender.sides[1], table, text);
  const auto names = builder.CreateString(text);
  const auto prior = builder.CreateVector(recommender.prior);
  const auto prior_precision = builder.CreateVector(recommender.prior_precision);
  return format::CreateRecommender(builder, users, items, names, prior, prior_precision);
}

void unpack_recommender(const format::Recommender& section, model::FloatModel& model) {
  const uint32_t factors = section.prior()->size() - 1;
  model.recommender = {{unpack_side(*section.users(), factors, section.text()->c_str()),
                        unpack_side(*section.items(), factors, section.text()->c_str())},
                       {section.prior()->begin(), section.prior()->end()},
                       {section.prior_precision()->begin(), section.prior_precision()->end()}};
}

}  // namespace edgefm::serialize
