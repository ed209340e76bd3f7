// Computes the context-independent part of an item's score from the float model.
#pragma once

#include <cstdint>
#include <vector>

#include "format.h"
#include "model/float_model.h"
#include "model/reference_scorer.h"

namespace edgefm::quantize {

// Ascending: the fields below `field_count` that items have entries in.
std::vector<uint16_t> collect_item_fields(const model::Catalogue& items, uint32_t field_count);

// As schemas/catalogue.fbs describes them.
struct ItemSummary {
  double linear = 0;
  double pairs = 0;
  double squares = 0;
  std::vector<float> vector;
  std::vector<float> first_layer;  // without the bias; empty unless it was asked for
};

class ItemSummarizer {
 public:
  // The model must have a catalogue. `fields` are its own, as packed. An FFM's vectors cover only
  // `vector_fields`.
  ItemSummarizer(const model::FloatModel& model, const std::vector<format::Field>& fields,
                 const std::vector<uint16_t>& vector_fields);

  const std::vector<uint16_t>& item_fields() const { return item_fields_; }
  uint32_t width() const { return width_; }

  // Valid until the next call.
  const ItemSummary& summarize(const edgefm_row& row, bool with_first_layer);
  // As summarize, for an item of the catalogue. Includes a shortlist's estimate of the MLP's term.
  const ItemSummary& summarize_item(size_t index, bool with_first_layer);

  // Returns the vector whose dot product with an item's is their pair term, before normalization.
  std::vector<float> compute_query(const edgefm_row& context);

 private:
  void add_fm(const model::ReferenceRow& terms);
  void add_ffm(const model::ReferenceRow& terms);
  void add_first_layer(const edgefm_row& row, const model::ReferenceRow& terms);
  void add_input(uint32_t field, uint32_t position, double value);

  const model::FloatModel& model_;
  const std::vector<format::Field>& fields_;
  std::vector<uint16_t> item_fields_;
  uint32_t width_ = 0;
  std::vector<std::vector<uint32_t>> ffm_offsets_;   // by item's field, then by context's
  std::vector<std::vector<uint32_t>> input_starts_;  // by field, in the MLP's input
  model::Matrix input_weights_;                      // the first layer, a row for each input
  ItemSummary summary_;
};

}  // namespace edgefm::quantize
