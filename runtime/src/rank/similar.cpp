// Ranking the catalogue's items by their cosine with one of them.
#include <algorithm>

#include "base/inverse_sqrt.h"
#include "model/entries.h"
#include "rank/catalogue_view.h"
#include "rank/ranking_state.h"
#include "rank/top_k_heap.h"
#include "stored_item.h"

namespace edgefm::runtime {
namespace {

// Of stored numbers: the cosine depends only on the signs of the vectors' scales.
struct Products {
  float dot = 0;
  float squares = 0;  // of the second vector
};

Products multiply_items(const format::StoredItem& a, const format::StoredItem& b, uint32_t width) {
  Products products;
  if (!a.has_quads()) {
    for (uint32_t d = 0; d < width; ++d) {
      const float value = b.get_value(d);
      products.dot += a.get_value(d) * value;
      products.squares += value * value;
    }
    return products;
  }
  for (uint32_t first = 0; first < width; first += format::kItemQuad) {
    int32_t dot = 0;
    int32_t squares = 0;
    EDGEFM_UNROLL
    for (uint32_t i = 0; i < format::kItemQuad; ++i) {
      const int32_t value = b.get_quad_value(first, i);
      dot += a.get_quad_value(first, i) * value;
      squares += value * value;
    }
    products.dot += static_cast<float>(dot);
    products.squares += static_cast<float>(squares);
  }
  return products;
}

// The factor that gives the item's stored numbers unit length and their true sign. It is 0 for a
// vector of zeros, or one whose squares underflow.
float compute_unit_factor(const format::StoredItem& item, float squares) {
  if (squares < 0x1p-100F || item.scale == 0) return 0;
  return item.scale < 0 ? -inverse_sqrt(squares) : inverse_sqrt(squares);
}

// Returns false if a product overflows.
bool push_similar_items(const format::Model& root, uint32_t query_index, ItemRange range,
                        TopKHeap& heap) {
  const format::Catalogue& catalogue = *root.catalogue();
  const uint32_t width = catalogue.width();
  const format::Permutation indices(catalogue.indices(), catalogue.count());
  const format::ItemReader reader(root);
  const format::StoredItem query = reader.read(query_index);
  const float query_squares = multiply_items(query, query, width).squares;
  const float query_factor = compute_unit_factor(query, query_squares);
  for (uint32_t i = range.begin; i < range.end; ++i) {
    const uint32_t index = range.candidates != nullptr ? range.candidates[i] : indices[i];
    if (index == query_index || heap.excludes(index)) continue;
    const format::StoredItem item = reader.read(index);
    const Products products = multiply_items(query, item, width);
    if (!is_finite(products.dot + products.squares + query_squares)) return false;
    // Not std::clamp, whose assertion needs the C++ library in an unoptimized build.
    const float unclamped =
        products.dot * query_factor * compute_unit_factor(item, products.squares);
    const float cosine = std::min(std::max(unclamped, -1.0F), 1.0F);
    if (cosine >= heap.threshold()) heap.push(index, cosine);
  }
  return true;
}

}  // namespace
}  // namespace edgefm::runtime

using namespace edgefm::runtime;

edgefm_status edgefm_rank_similar(const edgefm_model* model, uint32_t index,
                                  edgefm_ranking* ranking) {
  if (ranking != nullptr) reset_request(*ranking);
  const edgefm::format::Catalogue* catalogue = nullptr;
  if (const edgefm_status status = open_catalogue(model, catalogue)) return status;
  if (ranking == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  if (index >= catalogue->count()) return EDGEFM_ERROR_INVALID_ARGUMENT;
  if (const edgefm_status status = check_ranking(*ranking, catalogue->count())) return status;
  const ItemRange range = get_whole_range(*ranking, catalogue->count());
  if (const edgefm_status status = check_candidates(range, catalogue->count())) return status;
  if (ranking->capacity != 0) {
    TopKHeap heap(*ranking);
    if (!push_similar_items(*get_state(model).root, index, range, heap)) {
      reset_scan(*ranking);
      return EDGEFM_ERROR_OVERFLOW;
    }
    heap.sort();
  }
  ranking->position = range.end;
  return finalize_results(*catalogue, *ranking);
}
