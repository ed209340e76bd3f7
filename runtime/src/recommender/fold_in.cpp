// Fold-in is ridge regression toward the prior p. For each rating, z is the item's factors and a
// 1, and y is the rating less the model's and the item's bias. The state holds G = sum of z z' and
// h = sum of z y, and the user is  p + (prior precision + G)^-1 (h - G p).
#include "checksum.h"
#include "recommender/recommender_view.h"

using namespace edgefm;
using namespace edgefm::runtime;
using format::count_triangle_elements;

namespace {

constexpr uint32_t kStateVersion = 1;

// The lower triangle of G follows it, row by row, and then h.
struct __attribute__((may_alias)) StateHeader {
  uint32_t checksum;  // of the rest of the header and the floats; seeded with kStateVersion
  uint32_t model_checksum;
  uint32_t size;
  uint32_t rating_count;
};
static_assert(EDGEFM_FOLD_IN_STATE_SIZE(32) ==
              sizeof(StateHeader) + sizeof(float) * (count_triangle_elements(33) + 33));

uint32_t compute_state_checksum(const StateHeader* state) {
  constexpr uint32_t kSkipped = sizeof(state->checksum);
  return format::xxhash32<alignof(StateHeader)>(reinterpret_cast<const uint8_t*>(state) + kSkipped,
                                                state->size - kSkipped, kStateVersion);
}

// A migrated file has the weights of its original, so states that were saved with that stay valid.
uint32_t get_model_checksum(const ModelState& model) {
  const format::Header& header = model.header();
  return header.original_checksum() != 0 ? header.original_checksum() : header.checksum();
}

edgefm_status check_address(const void* state) {
  if (state == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  return is_aligned(state) ? EDGEFM_OK : EDGEFM_ERROR_MISALIGNED;
}

// The state stores its size, which distinguishes a state for another k from a corrupt one.
edgefm_status open_state(RecommenderView& view, const edgefm_model* model, const void* state,
                         size_t size) {
  edgefm_status status = view.open(model);
  if (status == EDGEFM_OK) status = check_address(state);
  if (status != EDGEFM_OK) return status;
  const auto* header = static_cast<const StateHeader*>(state);
  if (size < sizeof(StateHeader) || header->size < sizeof(StateHeader) || header->size > size ||
      header->checksum != compute_state_checksum(header)) {
    return EDGEFM_ERROR_BAD_STATE;
  }
  const bool matches_model = header->model_checksum == get_model_checksum(view.model()) &&
                             header->size == view.state_size();
  return matches_model ? EDGEFM_OK : EDGEFM_ERROR_OTHER_MODEL;
}

// vector -= symmetric * x, for a matrix given by its lower triangle.
void subtract_product(const float* symmetric, const float* x, uint32_t size, float* vector) {
  for (uint32_t i = 0; i < size; ++i) {
    const float* row = symmetric + count_triangle_elements(i);
    vector[i] -= dot(row, x, i + 1);
    for (uint32_t j = 0; j < i; ++j) vector[j] -= row[j] * x[i];
  }
}

// Replaces `vector` with matrix^-1 vector by Cholesky's method, in place on the lower triangle.
// Eigen's would need the whole square, and several times the code. If the matrix is not positive
// definite, the result is not finite.
void solve_in_place(float* matrix, uint32_t size, float* vector) {
  for (uint32_t i = 0; i < size; ++i) {
    float* row = matrix + count_triangle_elements(i);
    for (uint32_t j = 0; j < i; ++j) {
      const float* earlier = matrix + count_triangle_elements(j);
      row[j] = (row[j] - dot(row, earlier, j)) * earlier[j];
    }
    row[i] = 1.0F / __builtin_sqrtf(row[i] - dot(row, row, i));  // kept as its reciprocal
    vector[i] = (vector[i] - dot(row, vector, i)) * row[i];
  }
  for (uint32_t i = size; i-- > 0;) {
    const float* row = matrix + count_triangle_elements(i);
    vector[i] *= row[i];
    for (uint32_t j = 0; j < i; ++j) vector[j] -= row[j] * vector[i];
  }
}

}  // namespace

edgefm_status edgefm_fold_in_begin(const edgefm_model* model, void* state, size_t state_size) {
  RecommenderView view;
  edgefm_status status = view.open(model);
  if (status == EDGEFM_OK) status = check_address(state);
  if (status != EDGEFM_OK) return status;
  if (state_size < view.state_size()) return EDGEFM_ERROR_BUFFER_TOO_SMALL;
  __builtin_memset(state, 0, view.state_size());
  auto* header = static_cast<StateHeader*>(state);
  header->model_checksum = get_model_checksum(view.model());
  header->size = view.state_size();
  header->checksum = compute_state_checksum(header);
  return EDGEFM_OK;
}

edgefm_status edgefm_fold_in_add(const edgefm_model* model, void* state, size_t state_size,
                                 uint32_t item, float rating) {
  RecommenderView view;
  const edgefm_status status = open_state(view, model, state, state_size);
  if (status != EDGEFM_OK) return status;
  if (!are_all_finite(&rating, 1)) return EDGEFM_ERROR_NOT_FINITE;
  if (rating < view.model().clamp_low || rating > view.model().clamp_high) {
    return EDGEFM_ERROR_INVALID_ARGUMENT;
  }
  const format::Field& items = view.model().fields[EDGEFM_ITEM];
  if (item >= items.size() || item == items.unknown_id()) return EDGEFM_ERROR_UNKNOWN_ID;

  const PackedVector row = view.row(EDGEFM_ITEM, item);
  const float target = rating - view.model().bias - row.bias();
  if (!are_all_finite(&target, 1)) return EDGEFM_ERROR_OVERFLOW;
  const uint32_t size = view.vector_size();
  auto* header = static_cast<StateHeader*>(state);
  auto* gram = reinterpret_cast<float*>(header + 1);
  float* moments = gram + count_triangle_elements(size);

  // Decodes z a block at a time, which needs neither scratch nor a stack that grows with k.
  constexpr uint32_t kBlock = 16;
  const auto z = [&](uint32_t i) { return i + 1 < size ? row.factor(i) : 1.0F; };
  for (uint32_t first = 0; first < size; first += kBlock) {
    float block[kBlock];
    uint32_t width = 0;
    for (uint32_t i = first; i < size; ++i) {
      const float value = z(i);
      if (width < kBlock) {
        block[width++] = value;
        moments[i] += value * target;
      }
      float* sums = gram + count_triangle_elements(i) + first;
      for (uint32_t j = 0; j < width; ++j) sums[j] += value * block[j];
    }
  }
  ++header->rating_count;
  header->checksum = compute_state_checksum(header);
  return EDGEFM_OK;
}

edgefm_status edgefm_fold_in_count(const edgefm_model* model, const void* state, size_t state_size,
                                   uint32_t* rating_count) {
  RecommenderView view;
  const edgefm_status status = open_state(view, model, state, state_size);
  if (status != EDGEFM_OK) return status;
  if (rating_count == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  *rating_count = static_cast<const StateHeader*>(state)->rating_count;
  return EDGEFM_OK;
}

edgefm_status edgefm_fold_in_solve(const edgefm_model* model, const void* state, size_t state_size,
                                   const edgefm_profile* profile, void* scratch,
                                   size_t scratch_size, float* user, size_t user_size) {
  RecommenderView view;
  TraitList traits;
  edgefm_status status = open_state(view, model, state, state_size);
  if (status == EDGEFM_OK) status = view.check_vector(user, user_size);
  if (status == EDGEFM_OK) status = view.read_profile(profile, traits);
  if (status == EDGEFM_OK) status = check_scratch(scratch, scratch_size, view.scratch_size());
  if (status != EDGEFM_OK) return status;

  const uint32_t size = view.vector_size();
  const uint32_t triangle = count_triangle_elements(size);
  const auto* gram = reinterpret_cast<const float*>(static_cast<const StateHeader*>(state) + 1);
  auto* matrix = static_cast<float*>(scratch);
  float* prior = matrix + triangle;
  float* vector = prior + size;

  const float* prior_precision = view.section().prior_precision()->data();
  for (uint32_t i = 0; i < triangle; ++i) matrix[i] = prior_precision[i] + gram[i];
  view.write_prior(traits, prior);
  copy_floats(gram + triangle, size, vector);
  subtract_product(gram, prior, size, vector);
  solve_in_place(matrix, size, vector);
  for (uint32_t i = 0; i < size; ++i) vector[i] += prior[i];
  if (!are_all_finite(vector, size)) return EDGEFM_ERROR_OVERFLOW;
  copy_floats(vector, size, user);
  return EDGEFM_OK;
}
