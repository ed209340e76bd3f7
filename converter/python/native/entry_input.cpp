// Rows given as a compressed sparse matrix.
#include <algorithm>
#include <optional>

#include "native/model.h"

namespace edgefm::python {
namespace {

class EntryInput final : public Input {
 public:
  EntryInput(const Model* model, const Vector<int64_t>& starts, Vector<uint32_t> ids,
             Vector<float> values, std::optional<Vector<uint16_t>> fields)
      : model_(model),
        starts_(copy_to_vector(starts)),
        ids_(std::move(ids)),
        values_(std::move(values)),
        fields_(std::move(fields)) {
    const size_t count = ids_.size();
    if (starts_.empty() || starts_.front() < 0 || !std::ranges::is_sorted(starts_) ||
        static_cast<size_t>(starts_.back()) > count || values_.size() != count ||
        (fields_ && fields_->size() != count)) {
      fail("the sparse matrix is inconsistent: its indptr does not fit its indices and data");
    }
    size_ = starts_.size() - 1;
  }

  void read(size_t first, size_t count, Block& block) const override {
    const auto begin = static_cast<size_t>(starts_[first]);
    const auto end = static_cast<size_t>(starts_[first + count]);
    const float* values = values_.data();
    const bool all_ones =
        std::count(values + begin, values + end, 1.0F) == static_cast<ptrdiff_t>(end - begin);
    block.views.resize(count);
    for (size_t row = 0; row < count; ++row) {
      const int64_t start = starts_[first + row];
      block.views[row] = {ids_.data() + start, all_ones ? nullptr : values + start,
                          fields_ ? fields_->data() + start : nullptr,
                          static_cast<uint32_t>(starts_[first + row + 1] - start)};
    }
    if (model_ == nullptr || model_->loaded.info().id_space != EDGEFM_IDS_GLOBAL) return;
    block.unknown.count_ids(model_->loaded, ids_.data() + begin,
                            fields_ ? fields_->data() + begin : nullptr, end - begin);
  }

 private:
  const Model* model_;
  std::vector<int64_t> starts_;  // a copy, so that they cannot change after validation
  Vector<uint32_t> ids_;
  Vector<float> values_;
  std::optional<Vector<uint16_t>> fields_;
};

}  // namespace

std::unique_ptr<Input> make_sparse_input(const Model* model, const Vector<int64_t>& starts,
                                         const Vector<uint32_t>& ids, const Vector<float>& values,
                                         const std::optional<Vector<uint16_t>>& fields) {
  return std::make_unique<EntryInput>(model, starts, ids, values, fields);
}

}  // namespace edgefm::python
