// A header-only C++17 view of the C API. Like it, this allocates nothing and throws nothing.
#ifndef EDGEFM_EDGEFM_HPP_
#define EDGEFM_EDGEFM_HPP_

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <type_traits>

#include "edgefm/edgefm.h"

namespace edgefm {

class [[nodiscard]] Status {
 public:
  constexpr explicit Status(edgefm_status code) : code_(code) {}

  constexpr bool ok() const { return code_ == EDGEFM_OK; }
  constexpr explicit operator bool() const { return ok(); }
  constexpr edgefm_status code() const { return code_; }
  const char* text() const { return edgefm_status_text(code_); }

 private:
  edgefm_status code_;
};

// `value` is valid only if `status` is ok.
template <typename T>
struct [[nodiscard]] Result {
  Status status{EDGEFM_OK};
  T value{};

  constexpr explicit operator bool() const { return status.ok(); }
};

namespace detail {

// For a function whose last parameter receives the result.
template <typename T, typename Function, typename... Arguments>
Result<T> call(Function function, Arguments... arguments) {
  Result<T> result;
  result.status = Status(function(arguments..., &result.value));
  return result;
}

}  // namespace detail

// The caller's scratch memory. Each thread needs its own.
struct Scratch {
  void* data = nullptr;
  size_t size = 0;
};

// Aligned bytes that convert to a `View` of their address and size.
template <typename View, size_t kSize>
class FixedBuffer {
 public:
  operator View() { return {bytes_, kSize}; }  // NOLINT(google-explicit-constructor)

 private:
  alignas(EDGEFM_ALIGNMENT) unsigned char bytes_[kSize == 0 ? 1 : kSize];
};

template <size_t kSize>
class FixedScratch : public FixedBuffer<Scratch, kSize> {};

// A row of value 1 for each id in an array or a contiguous container, which must outlive it.
template <typename Ids>
edgefm_row one_hot(const Ids& ids) {
  return {std::data(ids), nullptr, nullptr, static_cast<uint32_t>(std::size(ids))};
}

// A raw value from text, an integer or a floating-point number. Text must outlive it. A null
// pointer is a missing value.
template <typename T>
edgefm_value make_value(const T& raw) {
  if constexpr (std::is_same_v<T, edgefm_value>) {
    return raw;
  } else if constexpr (std::is_integral_v<T>) {
    return edgefm_integer(static_cast<int64_t>(raw));
  } else if constexpr (std::is_floating_point_v<T>) {
    return edgefm_number(static_cast<double>(raw));
  } else if constexpr (std::is_convertible_v<const T&, const char*>) {
    return edgefm_text(raw);
  } else {
    const std::string_view text = raw;
    edgefm_value value = edgefm_text("");
    if (!text.empty()) value.as.text = text.data();
    value.length = static_cast<uint32_t>(text.size());
    return value;
  }
}

// A row of up to kCapacity entries, which Model::encode fills.
template <uint32_t kCapacity>
class FixedEntries {
 public:
  FixedEntries() {
    entries_.ids = ids_;
    entries_.values = values_;
    entries_.fields = fields_;
    entries_.capacity = kCapacity;
  }
  FixedEntries(const FixedEntries&) = delete;
  FixedEntries& operator=(const FixedEntries&) = delete;

  void clear() { edgefm_entries_clear(&entries_); }
  // The first failure since clear().
  Status status() const { return Status(entries_.status); }
  edgefm_row row() const { return edgefm_entries_row(&entries_); }

  edgefm_entries* get() { return &entries_; }
  const edgefm_entries* get() const { return &entries_; }

 private:
  uint32_t ids_[kCapacity];
  float values_[kCapacity];
  uint16_t fields_[kCapacity];
  edgefm_entries entries_{};
};

// The caller's memory for a prepared context. Threads may share one that is prepared.
struct ContextBuffer {
  void* data = nullptr;
  size_t size = 0;
};

template <size_t kSize>
using FixedContext = FixedBuffer<ContextBuffer, kSize>;

// The items to exclude, in a catalogue of up to kItemCount. Model::exclude adds items by id.
template <uint32_t kItemCount>
struct FixedMask {
  static constexpr uint32_t kWordCount = EDGEFM_MASK_WORDS(kItemCount);

  void clear() { *this = {}; }

  uint32_t words[kWordCount] = {};
};

// A request for the top kCapacity items, and a range over its results, best first.
template <uint32_t kCapacity>
class FixedRanking {
 public:
  FixedRanking() {
    ranking_.best = best_;
    ranking_.capacity = kCapacity;
  }
  FixedRanking(const FixedRanking&) = delete;
  FixedRanking& operator=(const FixedRanking&) = delete;

  // The mask and the shortlist are not copied.
  template <uint32_t kItemCount>
  void set_mask(const FixedMask<kItemCount>& mask) {
    ranking_.excluded = mask.words;
    ranking_.excluded_words = FixedMask<kItemCount>::kWordCount;
  }
  void set_shortlist(const uint32_t* indices, uint32_t count) {
    edgefm_set_shortlist(&ranking_, indices, count);
  }
  void set_raw(bool raw) { ranking_.raw = raw ? 1 : 0; }

  bool is_done() const { return ranking_.done != 0; }
  // 0 until the ranking is done.
  uint32_t size() const { return is_done() ? ranking_.count : 0; }
  const edgefm_ranked* begin() const { return best_; }
  const edgefm_ranked* end() const { return best_ + size(); }
  const edgefm_ranked& operator[](uint32_t rank) const { return best_[rank]; }

  edgefm_ranking* get() { return &ranking_; }

 private:
  edgefm_ranked best_[kCapacity];
  edgefm_ranking ranking_{};
};

// May be copied, and shared between threads. The model's bytes must outlive it.
class Model {
 public:
  Status open(const void* bytes, size_t size) { return Status(edgefm_open(&model_, bytes, size)); }
  Status open_verified(const void* bytes, size_t size) {
    return Status(edgefm_open_verified(&model_, bytes, size));
  }

  size_t scratch_size() const { return edgefm_scratch_size(&model_); }
  size_t batch_scratch_size() const { return edgefm_batch_scratch_size(&model_); }

  Result<float> score(const edgefm_row& row, Scratch scratch = {}) const {
    return call<float>(edgefm_score, &row, scratch.data, scratch.size);
  }
  Result<float> score_raw(const edgefm_row& row, Scratch scratch = {}) const {
    return call<float>(edgefm_score_raw, &row, scratch.data, scratch.size);
  }
  Status score_batch(const edgefm_row* rows, size_t count, float* predictions,
                     Scratch scratch = {}) const {
    return Status(
        edgefm_score_batch(&model_, rows, count, scratch.data, scratch.size, predictions));
  }
  Status score_batch_raw(const edgefm_row* rows, size_t count, float* scores,
                         Scratch scratch = {}) const {
    return Status(edgefm_score_batch_raw(&model_, rows, count, scratch.data, scratch.size, scores));
  }

  // ---- Encoders. A failure is also kept in `entries`, so one check can follow several calls. ----

  // Appends a category's value, one item of a list, or the number of a dense field of one column.
  template <typename T, uint32_t kCapacity>
  void encode(uint32_t field, const T& raw, FixedEntries<kCapacity>& entries) const {
    const edgefm_value value = make_value(raw);
    encode_values(field, &value, 1, entries);
  }
  // Appends a whole list, or the columns of a dense field. See edgefm_encode.
  template <uint32_t kCapacity>
  void encode_values(uint32_t field, const edgefm_value* values, size_t count,
                     FixedEntries<kCapacity>& entries, const float* weights = nullptr) const {
    edgefm_encode(&model_, field, values, weights, count, entries.get());
  }
  template <uint32_t kCapacity>
  Status complete(FixedEntries<kCapacity>& entries) const {
    return Status(edgefm_entries_complete(&model_, entries.get()));
  }
  template <uint32_t kCapacity>
  Result<float> score(const FixedEntries<kCapacity>& entries, Scratch scratch = {}) const {
    return call<float>(edgefm_entries_score, entries.get(), scratch.data, scratch.size);
  }
  template <typename T>
  Result<uint32_t> find_id(uint32_t field, const T& raw) const {
    const edgefm_value value = make_value(raw);
    return call<uint32_t>(edgefm_find_id, field, &value);
  }
  Result<edgefm_value> find_value(uint32_t field, uint32_t id) const {
    return call<edgefm_value>(edgefm_find_value, field, id);
  }

  // ---- Ranking ----

  size_t context_size() const { return edgefm_context_size(&model_); }
  size_t rank_scratch_size() const { return edgefm_rank_scratch_size(&model_); }

  Status prepare(const edgefm_row& row, ContextBuffer context, Scratch scratch = {}) const {
    return Status(
        edgefm_prepare(&model_, &row, scratch.data, scratch.size, context.data, context.size));
  }
  Status prepare_new_user(const float* user, size_t user_size, ContextBuffer context) const {
    return Status(edgefm_prepare_new_user(&model_, user, user_size, context.data, context.size));
  }
  Status score_candidates(ContextBuffer context, const edgefm_row* rows, size_t count,
                          float* scores, Scratch scratch = {}) const {
    return Status(edgefm_score_candidates(&model_, context.data, context.size, rows, count,
                                          scratch.data, scratch.size, scores));
  }

  template <uint32_t kCapacity>
  Status rank(ContextBuffer context, FixedRanking<kCapacity>& ranking, Scratch scratch = {}) const {
    return Status(edgefm_rank(&model_, context.data, context.size, scratch.data, scratch.size,
                              ranking.get()));
  }
  template <uint32_t kCapacity>
  Status rank_slice(ContextBuffer context, uint32_t item_limit, FixedRanking<kCapacity>& ranking,
                    Scratch scratch = {}) const {
    return Status(edgefm_rank_slice(&model_, context.data, context.size, scratch.data, scratch.size,
                                    item_limit, ranking.get()));
  }
  template <uint32_t kCapacity>
  Status rank_similar(uint32_t index, FixedRanking<kCapacity>& ranking) const {
    return Status(edgefm_rank_similar(&model_, index, ranking.get()));
  }

  Result<edgefm_catalogue_info> get_catalogue_info() const {
    return call<edgefm_catalogue_info>(edgefm_get_catalogue_info);
  }
  Result<edgefm_item> get_item(uint32_t index) const {
    return call<edgefm_item>(edgefm_get_item, index);
  }
  Result<uint32_t> find_item(int64_t id) const { return call<uint32_t>(edgefm_find_item, id); }
  Result<uint32_t> find_item_by_name(const char* name) const {
    return call<uint32_t>(edgefm_find_item_by_name, name);
  }
  template <uint32_t kItemCount>
  Status exclude(const int64_t* ids, size_t count, FixedMask<kItemCount>& mask) const {
    return Status(edgefm_exclude(&model_, ids, count, mask.words, std::size(mask.words)));
  }
  template <uint32_t kItemCount>
  Status exclude_by_name(const char* const* names, size_t count,
                         FixedMask<kItemCount>& mask) const {
    return Status(edgefm_exclude_by_name(&model_, names, count, mask.words, std::size(mask.words)));
  }

  // ---- Properties and settings ----

  Result<uint32_t> count_unknown(const edgefm_row& row) const {
    return call<uint32_t>(edgefm_count_unknown, &row);
  }
  Status refuse_unknown(bool refuse) {
    return Status(edgefm_refuse_unknown(&model_, refuse ? 1 : 0));
  }

  Result<edgefm_info> info() const { return call<edgefm_info>(edgefm_get_info); }
  Result<edgefm_field_info> field(uint32_t index) const {
    return call<edgefm_field_info>(edgefm_get_field, index);
  }
  Result<uint32_t> find_field(const char* name) const {
    return call<uint32_t>(edgefm_find_field, name);
  }

  edgefm_path path() const { return edgefm_get_path(&model_); }
  Status set_path(edgefm_path path) { return Status(edgefm_set_path(&model_, path)); }

  // For the rest of the C API.
  const edgefm_model* get() const { return &model_; }

 private:
  template <typename T, typename Function, typename... Arguments>
  Result<T> call(Function function, Arguments... arguments) const {
    return detail::call<T>(function, &model_, arguments...);
  }

  edgefm_model model_{};
};

// One delta update; see patch.h.
class Patch {
 public:
  Status begin(const edgefm_storage& serving, const edgefm_storage& spare) {
    return Status(edgefm_patch_begin(&patch_, &serving, &spare));
  }
  Status feed(const void* bytes, size_t size) {
    return Status(edgefm_patch_feed(&patch_, bytes, size));
  }
  Status finish() { return Status(edgefm_patch_finish(&patch_)); }

 private:
  edgefm_patch patch_{};
};

// A verification of a stored model's checksum; see storage.h.
class Verification {
 public:
  Status verify_slice(const edgefm_storage& storage, uint32_t byte_limit) {
    return Status(edgefm_verify_slice(&storage, byte_limit, &verification_));
  }
  bool is_done() const { return verification_.done != 0; }

 private:
  edgefm_verification verification_{};
};

// The caller's RAM for an ExternalModel.
struct ModelRam {
  void* data = nullptr;
  size_t size = 0;
};

template <size_t kSize>
using FixedModelRam = FixedBuffer<ModelRam, kSize>;

// As Model, for one thread and a model that is read through a callback; see external.h.
class ExternalModel {
 public:
  Status open(const edgefm_storage& storage, ModelRam ram,
              const edgefm_external_options& options = {}) {
    return Status(edgefm_external_open(&model_, &storage, &options, ram.data, ram.size));
  }

  Result<float> score(const edgefm_row& row, Scratch scratch = {}) {
    return detail::call<float>(edgefm_external_score, &model_, &row, scratch.data, scratch.size);
  }
  Result<float> score_raw(const edgefm_row& row, Scratch scratch = {}) {
    return detail::call<float>(edgefm_external_score_raw, &model_, &row, scratch.data,
                               scratch.size);
  }

  template <typename T, uint32_t kCapacity>
  void encode(uint32_t field, const T& raw, FixedEntries<kCapacity>& entries) {
    const edgefm_value value = make_value(raw);
    encode_values(field, &value, 1, entries);
  }
  template <uint32_t kCapacity>
  void encode_values(uint32_t field, const edgefm_value* values, size_t count,
                     FixedEntries<kCapacity>& entries, const float* weights = nullptr) {
    edgefm_external_encode(&model_, field, values, weights, count, entries.get());
  }
  template <uint32_t kCapacity>
  Result<float> score(const FixedEntries<kCapacity>& entries, Scratch scratch = {}) {
    return detail::call<float>(edgefm_external_entries_score, &model_, entries.get(), scratch.data,
                               scratch.size);
  }

  Status prepare(const edgefm_row& row, ContextBuffer context, Scratch scratch = {}) {
    return Status(edgefm_external_prepare(&model_, &row, scratch.data, scratch.size, context.data,
                                          context.size));
  }
  Status score_candidates(ContextBuffer context, const edgefm_row* rows, size_t count,
                          float* scores, Scratch scratch = {}) {
    return Status(edgefm_external_score_candidates(&model_, context.data, context.size, rows, count,
                                                   scratch.data, scratch.size, scores));
  }
  template <uint32_t kCapacity>
  Status rank(ContextBuffer context, FixedRanking<kCapacity>& ranking, Scratch scratch = {}) {
    return Status(edgefm_external_rank(&model_, context.data, context.size, scratch.data,
                                       scratch.size, ranking.get()));
  }
  Status get_item_name(uint32_t index, char* name, size_t name_size) {
    return Status(edgefm_external_get_item_name(&model_, index, name, name_size));
  }
  Result<uint32_t> find_item(int64_t id) {
    return detail::call<uint32_t>(edgefm_external_find_item, &model_, id);
  }
  Result<uint32_t> find_item_by_name(const char* name) {
    return detail::call<uint32_t>(edgefm_external_find_item_by_name, &model_, name);
  }

  Status refuse_unknown(bool refuse) {
    return Status(edgefm_external_refuse_unknown(&model_, refuse ? 1 : 0));
  }
  Result<edgefm_external_info> get_info() const {
    return detail::call<edgefm_external_info>(edgefm_external_get_info, &model_);
  }
  Result<uint32_t> find_field(const char* name) const {
    return detail::call<uint32_t>(edgefm_external_find_field, &model_, name);
  }

  // For the rest of the C API.
  edgefm_external_model* get() { return &model_; }

 private:
  edgefm_external_model model_{};
};

}  // namespace edgefm

#endif  // EDGEFM_EDGEFM_HPP_
