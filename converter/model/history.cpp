#include "model/history.h"

#include "encoder_data.h"

namespace edgefm::model {

bool has_history(const FloatModel& model) {
  return model.fields.size() > kHistoryField && model.fields[kHistoryField].encoder.history;
}

std::optional<uint32_t> find_alternative_field(uint32_t field) {
  if (field == kUserField) return kHistoryField;
  return field == kHistoryField ? std::optional(kUserField) : std::nullopt;
}

void weight_last_history(const Encoder& encoder, RowBatch& rows) {
  const HistoryWeights weights = encoder.history.value_or(HistoryWeights());
  const size_t count = rows[rows.size() - 1].count;
  const size_t first = rows.ids.size() - count;
  format::assign_history_weights({kHistoryField, weights.decay, weights.min_weight},
                                 rows.fields.data() + first, count, rows.values.data() + first);
}

void drop_history_users(FloatModel& model) {
  Field& users = model.fields[kUserField];
  users.size = 1;
  users.encoder.integers.clear();
  users.encoder.strings.clear();
  users.encoder.fingerprint_vocabulary.clear();
  for (const std::optional<uint32_t>& table : {users.factors, users.linear}) {
    if (table) model.tables[*table] = Matrix(1, model.tables[*table].cols);
  }
}

}  // namespace edgefm::model
