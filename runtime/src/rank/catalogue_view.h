// An open model's catalogue, as a scan reads it.
#pragma once

#include <cstdint>

#include "base/build_config.h"
#include "catalogue_layout.h"
#include "edgefm/rank.h"
#include "model/model_state.h"

namespace edgefm::runtime {

// Null without one. Only a section that open has validated sets the bit.
inline const format::Catalogue* find_catalogue(const ModelState& model) {
  const bool present =
      is_part_enabled(EDGEFM_PART_CATALOGUE) && (model.parts & EDGEFM_PART_CATALOGUE) != 0;
  return present ? model.root->catalogue() : nullptr;
}

// The first check of every call that needs a catalogue.
edgefm_status open_catalogue(const edgefm_model* model, const format::Catalogue*& catalogue);

edgefm_row get_stored_row(const format::Entries& rows, uint32_t index);

// The arrays that kernels read. Those that the file lacks are null.
struct CatalogueView {
  const uint8_t* blocks;
  uint32_t block_bytes;
  format::Precision precision;
  const uint8_t* first_layer;
  const float* item_scales;
  const float* unit_scales;
  const format::Entries* entries;
  const uint16_t* item_attributes;
  uint32_t attribute_columns;
  format::Permutation indices;    // by position
  format::Permutation positions;  // by index
  const float* group_maxima;
  const format::SharedRows* shared_rows;
  bool includes_mlp;  // whether a scan adds the MLP's term

  CatalogueView(const ModelState& model, const format::Catalogue& catalogue);
};

}  // namespace edgefm::runtime
