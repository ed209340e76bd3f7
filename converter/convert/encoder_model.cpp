#include "convert/encoder_model.h"

#include "serialize/pack.h"

namespace edgefm::convert {

inference::LoadedModel build_encoder_model(const model::FloatModel& model) {
  model::FloatModel encoders;
  encoders.id_space = model.id_space;
  encoders.task = model.task;
  encoders.link = model.link;
  encoders.source = model.source;  // identifies an RFGF model
  encoders.label_name = model.label_name;
  encoders.fields = model.fields;
  for (model::Field& field : encoders.fields) {
    field.factors = field.linear = field.first_layer = field.fm_group = std::nullopt;
  }
  // With global ids, only an FFM has a field count, and an FFM needs a factor table. Sparse ids
  // reduce that table to two rows, and k is 1.
  if (model.id_space == format::IdSpace::Global && model.ffm_fields != 0) {
    model::Field& features = encoders.fields[0];
    features.sparse_ids = {0};
    features.factors = encoders.add_table({features.get_row_count(), model.ffm_fields});
    encoders.ffm_fields = model.ffm_fields;
  }
  return {serialize::pack(encoders, {format::Precision::Int8}), "the model's encoders"};
}

}  // namespace edgefm::convert
