#include "convert/new_items.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>

#include "edgefm/recommender.h"
#include "features/new_side_ids.h"
#include "features/side_table.h"

namespace edgefm::convert {
namespace {

// --items also takes files that are no table of side features, such as a list without a header. Its
// own reader reports the errors of a malformed file.
std::optional<io::Table> try_read_item_features(const ConvertOptions& options) {
  try {
    return features::read_side_table(options.items, io::RatingPart::kItem,
                                     options.row_options.text_format);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

uint32_t append_new_items(model::FloatModel& model, const ConvertOptions& options) {
  std::error_code ignored;
  if (!model.recommender || options.row_options.encoded ||
      !std::filesystem::is_regular_file(options.items, ignored))
    return 0;
  const auto& attributes = model.recommender->sides[EDGEFM_ITEM].features.attributes;
  if (attributes.empty()) return 0;
  std::optional<io::Table> items = try_read_item_features(options);
  if (!items) return 0;
  features::add_year_from_titles(*items);
  const io::TableLayout layout = io::get_validated_layout(*items);
  const auto has_column = [&](const model::Attribute& attribute) {
    return layout.find_column(attribute.name).has_value();
  };
  if (std::ranges::none_of(attributes, has_column)) return 0;
  const model::Field& field = model.fields[EDGEFM_ITEM];
  const std::string& requested_name = options.row_options.rating_columns.item;
  const std::optional<size_t> id_column = io::find_id_column(
      layout, io::RatingPart::kItem, requested_name.empty() ? field.name : requested_name);
  const uint32_t initial_size = field.size;
  features::append_side_ids(model, EDGEFM_ITEM, {&*items, id_column.value_or(0)}, true);
  return field.size - initial_size;
}

}  // namespace edgefm::convert
