#include "convert/vocabulary_text.h"

#include <algorithm>
#include <set>
#include <vector>

#include "edgefm/recommender.h"
#include "features/field_columns.h"
#include "serialize/fingerprints.h"

namespace edgefm::convert {
namespace {

std::set<uint32_t> collect_item_fields(const model::FloatModel& model) {
  std::set<uint32_t> fields;
  if (model.catalogue) fields.insert_range(model.catalogue->rows.fields);
  if (model.recommender || features::is_rating_model(model)) fields.insert(EDGEFM_ITEM);
  return fields;
}

// A field with the same vocabulary as an item field, such as a history of items, shares its bytes.
std::vector<uint32_t> select_fingerprint_fields(const model::FloatModel& model) {
  const std::set<uint32_t> item_fields = collect_item_fields(model);
  std::vector<uint32_t> selected;
  for (uint32_t field = 0; field < model.fields.size(); ++field) {
    const model::Encoder& encoder = model.fields[field].encoder;
    const auto has_same_vocabulary = [&](uint32_t item_field) {
      return item_field < model.fields.size() &&
             model.fields[item_field].encoder.strings == encoder.strings;
    };
    if (!encoder.strings.empty() && std::ranges::none_of(item_fields, has_same_vocabulary)) {
      selected.push_back(field);
    }
  }
  return selected;
}

}  // namespace

void apply_vocabulary_text_option(model::FloatModel& model, const ConvertOptions& options,
                                  const std::string& source_name) {
  if (model.id_space != format::IdSpace::PerField) return;
  for (const model::Field& field : model.fields) {
    if (options.keep_vocabulary_text && !field.encoder.fingerprint_vocabulary.empty()) {
      fail("{}: --keep-vocabulary-text: field {} has no text to keep; convert the trained file",
           source_name, quote_excerpt(field.name));
    }
  }
  if (options.keep_vocabulary_text || options.precision == format::Precision::F32) return;
  serialize::drop_vocabulary_text(model, select_fingerprint_fields(model));
}

}  // namespace edgefm::convert
