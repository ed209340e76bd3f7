#include "features/new_user_files.h"

#include <map>
#include <utility>

#include "features/exclusions.h"
#include "features/items.h"
#include "features/row_encoder.h"
#include "inference/ranker.h"
#include "io/rating_columns.h"
#include "io/table_reader.h"
#include "model/recommender.h"

namespace edgefm::features {
namespace {

constexpr std::string_view kPredictionsHeader = "item,score\n";

std::string format_prediction_line(const std::string& item, float score) {
  return std::format("{},{}\n", io::format_csv_cell(item), format_number(score));
}

}  // namespace

std::vector<std::string> add_ratings_from_file(inference::NewUser& user, const std::string& path) {
  const std::vector<std::string> fields = field_names(user.model());
  const io::RatingColumnNames names{fields.at(0), fields.at(1)};
  io::TableReader reader(path, io::make_rating_table_options(names));
  if (reader.layout().column_count == 0) return {};
  const io::UserRatingColumns columns = io::find_user_rating_columns(reader.layout(), names);
  struct Line {
    std::string item;
    float rating;
    uint64_t number;
  };
  std::map<uint32_t, Line> latest;
  std::vector<std::string> unknown;
  std::optional<std::string> user_id;
  while (const io::TableCursor* row = reader.next()) {
    if (columns.user && !user_id) user_id = row->get_cell(*columns.user);
    if (columns.user && user_id != row->get_cell(*columns.user)) {
      row->fail_in_column(*columns.user, "this is a second user; give one user's ratings");
    }
    std::string item(row->get_cell(columns.item));
    if (item.empty()) row->fail_in_column(columns.item, "the id is missing");
    const float rating = row->label(columns.rating);
    const io::Decimal decimal = reader.layout().get_text_format(columns.item).decimal;
    if (const std::optional<uint32_t> id = user.find_item(item, decimal)) {
      if (!user.knows(item)) item = std::to_string(io::parse_integer(item, decimal).value());
      latest.insert_or_assign(*id, Line{std::move(item), rating, row->line_number()});
    } else {
      user.mark_rated(item);
      unknown.push_back(std::move(item));
    }
  }
  for (const auto& [id, line] : latest) {
    try {
      user.add_rating(line.item, line.rating);
    } catch (const Error& error) {
      io::fail_at_line(reader.layout().file, line.number, error.what());
    }
  }
  return unknown;
}

void restore_from_file(inference::NewUser& user, const std::string& path) {
  io::InputFile file(path);
  const std::string_view bytes = file.peek(EDGEFM_FOLD_IN_STATE_SIZE(model::kMaxRatingFactors));
  try {
    user.restore(bytes);
  } catch (const Error& error) {
    fail("{}: {}", file.name(), error.what());
  }
}

std::string format_predictions(const inference::NewUser& user,
                               const std::vector<std::string>& items) {
  std::string text(kPredictionsHeader);
  const std::vector<float> scores = user.predict(items);
  for (size_t i = 0; i < items.size(); ++i) text += format_prediction_line(items[i], scores[i]);
  return text;
}

std::string format_ranking(const inference::NewUser& user, const NewUserRankOptions& options,
                           std::string& notes) {
  const std::optional<model::Catalogue> items = make_default_items(user.model());
  inference::Ranker ranker(user.model(), items ? &*items : nullptr);
  notes += exclude_ids(ranker, options.excluded).describe("--exclude");
  if (!options.include_rated) ranker.exclude(user.find_rated_items(ranker));
  std::string text(kPredictionsHeader);
  for (const edgefm_ranked& item : ranker.rank_for_new_user(user.vector(), options.top)) {
    text += format_prediction_line(ranker.item_id(item.index), item.score);
  }
  return text;
}

}  // namespace edgefm::features
