#include "support/api_coverage.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "support/random_model.h"

namespace edgefm::testing {
namespace {

// A crafted model can request any amount of memory; a real caller would reject it.
constexpr size_t kMaxCallerBytes = size_t{4} << 20U;
// Greater than the kernels' batch size, and not a multiple of it.
constexpr size_t kRowCount = 19;

class ApiCaller {
 public:
  ApiCaller(const edgefm_model& model, CallerMemory& memory)
      : model_(&model), memory_(&memory), info_(get_info(model)), random_(info_.checksum) {}

  ApiCallSummary run() {
    if (std::max({edgefm_batch_scratch_size(model_), edgefm_rank_scratch_size(model_),
                  edgefm_context_size(model_)}) > kMaxCallerBytes) {
      return result_;
    }
    scratch_ = allocate_buffer(edgefm_scratch_size(model_));
    describe();
    score();
    rank();
    encode();
    recommend();
    return result_;
  }

 private:
  struct Buffer {
    void* bytes = nullptr;
    size_t size = 0;
  };

  static edgefm_info get_info(const edgefm_model& model) {
    edgefm_info info{};
    require_contract(edgefm_get_info(&model, &info) == EDGEFM_OK, "an open model describes itself");
    return info;
  }

  static void require_contract(bool condition, const char* description) {
    if (!condition) throw std::logic_error(description);
  }

  Buffer allocate_buffer(size_t size) { return {memory_->take(size, EDGEFM_ALIGNMENT), size}; }

  template <typename T>
  T* array(size_t count) {
    return static_cast<T*>(memory_->take(count * sizeof(T), alignof(T)));
  }

  template <typename T>
  T* copy(const std::vector<T>& items) {
    T* const to = array<T>(items.size());
    std::copy(items.begin(), items.end(), to);
    return to;
  }

  template <typename T>
  void add_to_digest(const T* items, size_t count = 1) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(items);
    for (size_t i = 0; i < count * sizeof(T); ++i) result_.digest = result_.digest * 31 + bytes[i];
  }

  void add_text_to_digest(const char* text) {
    if (text != nullptr) add_to_digest(text, std::strlen(text));
  }

  bool record_status(edgefm_status status) {
    add_to_digest(&status);
    return status == EDGEFM_OK;
  }

  // Favors the first and last ids, where an out-of-bounds load is most likely.
  uint32_t choose_id_below(uint32_t size) {
    const uint32_t choice = random_.below(4);
    return choice == 0 ? 0 : choice == 1 ? size - 1 : random_.below(size);
  }

  uint32_t choose_field_id(uint32_t field) {
    edgefm_field_info info{};
    return choose_id_below(
        edgefm_get_field(model_, field, &info) == EDGEFM_OK ? info.size : info_.feature_count);
  }

  uint32_t field_count() const { return info_.field_count != 0 ? info_.field_count : 5; }

  // One entry for each of `fields`. If `is_edge_case`, random entries that include unknown ids and
  // fields.
  edgefm_row make_row(const std::vector<uint16_t>& fields, bool is_edge_case,
                      bool with_values = true) {
    model::RowBatch row;
    const size_t count = is_edge_case && !fields.empty() ? random_.below(24) : fields.size();
    for (size_t i = 0; i < count; ++i) {
      uint16_t field =
          fields[is_edge_case ? random_.below(static_cast<uint32_t>(fields.size())) : i];
      uint32_t id = choose_field_id(field);
      const uint32_t edge_case = is_edge_case ? random_.below(12) : 11;
      if (edge_case == 0) field = random_.below(2) == 0 ? field_count() : UINT16_MAX;
      if (edge_case == 1) id = random_.below(2) == 0 ? id + 1 : UINT32_MAX;
      row.add_entry(field, id, edge_case == 2 ? 0 : edge_case < 6 ? 1 : random_.uniform(-2, 2));
    }
    return {copy(row.ids), with_values ? copy(row.values) : nullptr, copy(row.fields),
            static_cast<uint32_t>(count)};
  }

  std::vector<edgefm_row> make_rows(const std::vector<uint16_t>& fields) {
    const std::array<edgefm_row, 5> kinds{make_row(fields, false, false), make_row(fields, false),
                                          make_row(fields, true), make_row(fields, true, false),
                                          make_row({}, false)};
    std::vector<edgefm_row> rows(kRowCount, kinds[0]);
    std::copy(kinds.begin(), kinds.end(), rows.end() - kinds.size());
    return rows;
  }

  void describe() {
    edgefm_field_info field{};
    for (uint32_t i = 0; record_status(edgefm_get_field(model_, i, &field)) && i < 64; ++i) {
      uint32_t found = 0;
      require_contract(record_status(edgefm_find_field(model_, field.name, &found)),
                       "a field is found by its name");
    }
    edgefm_deployment_info deployment{};
    if (record_status(edgefm_get_deployment_info(model_, &deployment))) add_to_digest(&deployment);
    record_status(edgefm_check_replacement(model_, deployment.fields_fingerprint, scratch_.bytes,
                                           scratch_.size));
    record_status(edgefm_check_compatibility(model_, model_, nullptr, nullptr));
    const Buffer context = allocate_buffer(edgefm_context_size(model_));
    record_status(edgefm_self_test_ranking(model_, scratch_.bytes, scratch_.size, context.bytes,
                                           context.size));
    if (record_status(edgefm_self_test(model_, scratch_.bytes, scratch_.size)))
      ++result_.self_tests;
  }

  void score_row(const edgefm_row& row) {
    float score = 0;
    uint32_t unknown = 0;
    if (record_status(edgefm_count_unknown(model_, &row, &unknown))) add_to_digest(&unknown);
    if (!record_status(edgefm_score(model_, &row, scratch_.bytes, scratch_.size, &score))) return;
    require_contract(!std::isnan(score), "a prediction is a number");
    add_to_digest(&score);
    ++result_.scores;
  }

  void score() {
    std::vector<uint16_t> fields(field_count());
    for (size_t i = 0; i < fields.size(); ++i) fields[i] = static_cast<uint16_t>(i);
    std::vector<edgefm_row> rows = make_rows(fields);
    for (size_t i = 0; i + 5 < rows.size(); ++i) rows[i].fields = nullptr;
    std::for_each(rows.end() - 6, rows.end(), [this](const edgefm_row& row) { score_row(row); });
    for (const float value : {1e30F, -1e-30F, NAN}) {
      score_row(
          {rows[0].ids, copy(std::vector<float>(fields.size(), value)), nullptr, rows[0].count});
    }
    const Buffer scratch = allocate_buffer(edgefm_batch_scratch_size(model_));
    auto* const scores = array<float>(rows.size());
    if (record_status(edgefm_score_batch_raw(model_, copy(rows), rows.size(), scratch.bytes,
                                             scratch.size, scores))) {
      add_to_digest(scores, rows.size());
    }
  }

  // Returns a mask that leaves out an item or two.
  uint32_t* look_up_items(const edgefm_catalogue_info& catalogue) {
    const uint32_t words = EDGEFM_MASK_WORDS(catalogue.item_count);
    uint32_t* const mask = copy(std::vector<uint32_t>(words));
    for (const uint32_t index : {0U, choose_id_below(catalogue.item_count), catalogue.item_count}) {
      edgefm_item item{-1, "absent"};
      record_status(edgefm_get_item(model_, index, &item));
      add_text_to_digest(item.name);
      record_status(edgefm_exclude(model_, &item.id, 1, mask, words));
      record_status(edgefm_exclude_by_name(model_, &item.name, 1, mask, words));
    }
    add_to_digest(mask, words);
    return mask;
  }

  void record_ranking(const edgefm_ranking& ranking, uint32_t item_count) {
    require_contract(ranking.count <= ranking.capacity, "a ranking fits its array");
    for (uint32_t i = 0; i < ranking.count; ++i) {
      require_contract(ranking.best[i].index < item_count, "a ranked item is in the catalogue");
    }
    add_to_digest(ranking.best, ranking.count);
    ++result_.rankings;
  }

  void rank_catalogue(const Buffer& context, const Buffer& scratch) {
    edgefm_catalogue_info catalogue{};
    if (!record_status(edgefm_get_catalogue_info(model_, &catalogue))) return;
    const uint32_t items = catalogue.item_count;
    edgefm_ranking ranking{};
    ranking.capacity = 1 + random_.below(20);
    ranking.best = array<edgefm_ranked>(ranking.capacity);
    const auto rank_all = [&] {
      if (record_status(edgefm_rank(model_, context.bytes, context.size, scratch.bytes,
                                    scratch.size, &ranking))) {
        record_ranking(ranking, items);
      }
    };
    rank_all();
    ranking.excluded = look_up_items(catalogue);
    ranking.excluded_words = EDGEFM_MASK_WORDS(items);
    ranking.raw = 1;
    ranking.position = ranking.done = 0;
    while (ranking.done == 0 &&
           record_status(edgefm_rank_slice(model_, context.bytes, context.size, scratch.bytes,
                                           scratch.size, items / 3 + 1, &ranking))) {
    }
    if (ranking.done != 0) record_ranking(ranking, items);
    if (record_status(edgefm_rank_similar(model_, items - 1, &ranking)))
      record_ranking(ranking, items);
    ranking.candidates = copy<uint32_t>({items - 1, choose_id_below(items), 0, items - 1});
    ranking.candidate_count = 4;
    rank_all();
  }

  void rank() {
    std::vector<uint16_t> item_fields{static_cast<uint16_t>(field_count() - 1)};
    edgefm_catalogue_info catalogue{};
    if (record_status(edgefm_get_catalogue_info(model_, &catalogue)) &&
        catalogue.field_count != 0) {
      item_fields.assign(catalogue.fields, catalogue.fields + catalogue.field_count);
    }
    std::vector<uint16_t> context_fields;
    for (uint32_t field = 0; field < field_count(); ++field) {
      if (std::binary_search(item_fields.begin(), item_fields.end(), field)) continue;
      context_fields.push_back(static_cast<uint16_t>(field));
    }
    const edgefm_row* const candidates = copy(make_rows(item_fields));
    auto* const scores = array<float>(kRowCount);
    for (const bool is_edge_case : {false, true}) {
      const Buffer scratch =
          is_edge_case ? scratch_ : allocate_buffer(edgefm_rank_scratch_size(model_));
      const Buffer context = allocate_buffer(edgefm_context_size(model_));
      const edgefm_row row = make_row(context_fields, is_edge_case, is_edge_case);
      if (!record_status(edgefm_prepare(model_, &row, scratch.bytes, scratch.size, context.bytes,
                                        context.size))) {
        continue;
      }
      memory_->freeze(context.bytes);
      if (record_status(edgefm_score_candidates(model_, context.bytes, context.size, candidates,
                                                kRowCount, scratch.bytes, scratch.size, scores))) {
        add_to_digest(scores, kRowCount);
        ++result_.rankings;
      }
      rank_catalogue(context, scratch);
    }
  }

  // A value that the field knows, if it can name one.
  edgefm_value choose_known_value(uint32_t field) {
    edgefm_value value = edgefm_integer(choose_field_id(field));
    if (record_status(edgefm_find_value(model_, field, choose_field_id(field), &value)) &&
        value.type == EDGEFM_VALUE_TEXT) {
      value.as.text = copy(std::vector<char>(value.as.text, value.as.text + value.length));
    }
    return value;
  }

  void encode() {
    constexpr uint32_t kCapacity = 12;
    edgefm_entries entries{array<uint32_t>(kCapacity),
                           array<float>(kCapacity),
                           array<uint16_t>(kCapacity),
                           kCapacity,
                           0,
                           0,
                           0,
                           EDGEFM_OK,
                           0};
    edgefm_value unknown = edgefm_text("");
    unknown.length = random_.below(80);
    unknown.as.text = copy(std::vector<char>(unknown.length, 'u'));
    const float* const weights = copy<float>({1, 0.5F, -2, 0, 3});
    edgefm_encoder_info encoder{};
    for (uint32_t field = 0;
         field < 16 && record_status(edgefm_get_encoder(model_, field, &encoder)); ++field) {
      add_text_to_digest(encoder.weight_column);
      add_text_to_digest(encoder.length_column);
      const edgefm_value known = choose_known_value(field);
      const auto append = [&](const std::vector<edgefm_value>& values, const float* weighted) {
        edgefm_entries_clear(&entries);
        if (!record_status(
                edgefm_encode(model_, field, values.data(), weighted, values.size(), &entries))) {
          return;
        }
        require_contract(entries.count <= kCapacity, "entries fit their arrays");
        add_to_digest(entries.ids, entries.count);
        add_to_digest(entries.values, entries.count);
        ++result_.encodings;
        score_row(edgefm_entries_row(&entries));
        float prediction = 0;
        record_status(
            edgefm_entries_score(model_, &entries, scratch_.bytes, scratch_.size, &prediction));
      };
      for (const edgefm_value& value :
           {known, unknown, edgefm_missing(), edgefm_integer(INT64_MIN), edgefm_number(-1e300),
            edgefm_number(random_.uniform(-5, 50))}) {
        uint32_t id = 0;
        if (record_status(edgefm_find_id(model_, field, &value, &id))) add_to_digest(&id);
        append({value}, nullptr);
      }
      append({known, known, known}, nullptr);
      append({known, edgefm_missing(), edgefm_integer(77), known, known}, weights);
    }
    use_history({array<int64_t>(3), nullptr, 0, 3, 0}, entries);
    use_history({nullptr, array<char>(24), 8, 3, 0}, entries);
  }

  void use_history(edgefm_history history, edgefm_entries& entries) {
    for (const int64_t id : {0, 10, 7, 0, 40}) {
      record_status(edgefm_history_add(&history, id));
      record_status(edgefm_history_add_by_name(&history, ("item-" + std::to_string(id)).c_str()));
    }
    edgefm_entries_clear(&entries);
    if (record_status(edgefm_history_encode(model_, &history, &entries))) {
      add_to_digest(entries.values, entries.count);
    }
    constexpr uint32_t kMaskWords = 4;
    uint32_t* const mask = copy(std::vector<uint32_t>(kMaskWords));
    record_status(edgefm_history_exclude(model_, &history, mask, kMaskWords));
    add_to_digest(mask, kMaskWords);
  }

  edgefm_profile look_up_traits(const edgefm_recommender_info& info) {
    std::vector<uint32_t> traits;
    for (const uint32_t side : {EDGEFM_USER, EDGEFM_ITEM}) {
      edgefm_trait_info trait{};
      for (uint32_t i = 0; i < 32 && record_status(edgefm_get_trait(model_, side, i, &trait));
           ++i) {
        uint32_t found = 0;
        record_status(edgefm_find_trait(model_, trait.attribute, trait.value, &found));
        record_status(edgefm_find_trait_by_number(model_, trait.attribute, 20, &found));
        record_status(edgefm_find_item_trait(model_, trait.attribute, trait.value, &found));
        record_status(edgefm_find_item_trait_by_number(model_, trait.attribute, 20, &found));
        add_text_to_digest(trait.value);
        add_to_digest(&found);
      }
    }
    if (info.trait_counts[EDGEFM_USER] > 0) traits.push_back(info.trait_counts[EDGEFM_USER] - 1);
    if (info.trait_counts[EDGEFM_USER] > 1) traits.push_back(0);
    return {copy(traits), static_cast<uint32_t>(traits.size())};
  }

  // Calls with a buffer that is too small, and then with exactly the required size.
  template <typename Call>
  void explain(Call call) {
    edgefm_explanation explanation{array<edgefm_term>(2), 2, 0};
    if (call(&explanation) != EDGEFM_ERROR_BUFFER_TOO_SMALL) return;
    explanation = {array<edgefm_term>(explanation.count), explanation.count, 0};
    if (!record_status(call(&explanation))) return;
    add_to_digest(explanation.terms, explanation.count);
    ++result_.explanations;
  }

  void recommend() {
    edgefm_recommender_info info{};
    if (!record_status(edgefm_get_recommender_info(model_, &info))) return;
    const edgefm_profile profile = look_up_traits(info);
    const Buffer scratch = allocate_buffer(info.scratch_size);
    const Buffer state = allocate_buffer(info.state_size);
    const size_t size = info.vector_size;
    auto* const user = array<float>(size);
    explain([&, known = choose_field_id(EDGEFM_USER),
             item = choose_field_id(EDGEFM_ITEM)](edgefm_explanation* to) {
      return edgefm_explain(model_, known, item, scratch.bytes, scratch.size, to);
    });
    float score = 0;
    if (record_status(edgefm_get_user_vector(model_, choose_field_id(EDGEFM_USER), user, size)) &&
        record_status(edgefm_score_new_item_raw(model_, user, size, &profile, &score))) {
      add_to_digest(&score);
    }
    if (record_status(edgefm_cold_start(model_, &profile, user, size))) add_to_digest(user, size);
    if (!record_status(edgefm_fold_in_begin(model_, state.bytes, state.size))) return;
    for (const float rating : {info.lowest_rating, info.highest_rating, info.highest_rating}) {
      record_status(edgefm_fold_in_add(model_, state.bytes, state.size,
                                       choose_field_id(EDGEFM_ITEM), rating));
    }
    memory_->freeze(state.bytes);
    if (!record_status(edgefm_fold_in_solve(model_, state.bytes, state.size, &profile,
                                            scratch.bytes, scratch.size, user, size))) {
      return;
    }
    ++result_.new_users;
    if (record_status(
            edgefm_score_new_user(model_, user, size, choose_field_id(EDGEFM_ITEM), &score)))
      add_to_digest(&score);
    explain([&, item = choose_field_id(EDGEFM_ITEM)](edgefm_explanation* to) {
      return edgefm_explain_new_user(model_, user, size, &profile, item, scratch.bytes,
                                     scratch.size, to);
    });
    const Buffer context = allocate_buffer(edgefm_context_size(model_));
    if (record_status(edgefm_prepare_new_user(model_, user, size, context.bytes, context.size))) {
      rank_catalogue(context, scratch_);
    }
  }

  const edgefm_model* model_;
  CallerMemory* memory_;
  edgefm_info info_;
  Random random_;
  Buffer scratch_;
  ApiCallSummary result_;
};

}  // namespace

void* HeapMemory::take(size_t size, size_t /*alignment*/) {
  return blocks_.emplace_back(size).data();
}

ApiCallSummary call_all_api_functions(const edgefm_model& model, CallerMemory& memory) {
  return ApiCaller(model, memory).run();
}

}  // namespace edgefm::testing
