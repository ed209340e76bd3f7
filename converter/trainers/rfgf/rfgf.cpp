#include "trainers/rfgf/rfgf.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>
#include <utility>

#include "edgefm/recommender.h"
#include "evaluate/metrics.h"
#include "features/id_columns.h"
#include "features/new_side_ids.h"
#include "features/ratings.h"
#include "features/side_table.h"
#include "features/timestamps.h"
#include "model/reference_scorer.h"
#include "trainers/rfgf/neighbors.h"
#include "trainers/rfgf/rating_model.h"
#include "trainers/rfgf/side_features.h"
#include "trainers/rfgf/warm_ratings.h"

namespace edgefm::rfgf {
namespace {

constexpr std::array<const char*, 2> kSideNames{"user", "item"};

// Tuned on MovieLens 100K.
struct Tuning {
  float rate;
  float count_penalty;
  float neighbor_penalty;
  float trait_penalty;
};
constexpr Tuning kPlainTuning{0.1F, 8, 60, 1200};
constexpr Tuning kRatedSetTuning{0.12F, 9, 130, 3000};
constexpr float kOwnPenalty = 0.06F;
constexpr float kBiasPenalty = 12;
constexpr float kNeighborRate = 0.025F;
constexpr float kTraitRate = 0.0005F;
constexpr float kRatedSetRate = 0.0027F;
constexpr float kRatedSetPenalty = 80;
// A warm start solves for each vector exactly, and has converged after this many epochs.
constexpr uint32_t kMaxWarmEpochCount = 3;

template <typename... Args>
void log_line(const RfgfOptions& options, std::format_string<Args...> line, Args&&... args) {
  if (options.log) options.log(std::format(line, std::forward<Args>(args)...));
}

// The training data, numbered and in training's scale.
struct RatingSet {
  std::array<model::Field, 2> fields;
  std::array<model::SideFeatures, 2> features;
  std::array<SparseRows, 2> ratings;  // by user and by item
  RatingScale scale;
};

features::IdColumn find_side_id_column(const io::Table& side_table, uint32_t side,
                                       const io::Table& ratings) {
  const std::optional<size_t> column =
      io::find_id_column(io::get_validated_layout(side_table), static_cast<io::RatingPart>(side),
                         ratings.columns[side].name);
  return {&side_table, column.value_or(0)};
}

// Sets the side's field and features, and returns each rating's id.
std::vector<uint32_t> assign_side_ids(const io::Table& ratings, std::optional<io::Table> side_table,
                                      uint32_t side, const RfgfOptions& options, RatingSet& set) {
  std::vector<features::IdColumn> columns{{&ratings, side}};
  if (side_table) columns.push_back(find_side_id_column(*side_table, side, ratings));
  const bool may_be_text = options.roles.contains(kSideNames.at(side));
  features::IndexedIds numbered = features::index_ids(kSideNames.at(side), columns, may_be_text);
  const uint32_t id_count = numbered.field.size;
  set.fields[side] = std::move(numbered.field);
  if (!(side == EDGEFM_USER ? options.columns.user : options.columns.item).empty()) {
    set.fields[side].name = ratings.columns[side].name;
  }
  set.features[side].held.resize(id_count);
  if (side_table) {
    std::vector<bool> rated(id_count);
    for (const uint32_t id : numbered.ids[0]) rated[id] = true;
    const auto matched = std::count_if(numbered.ids[1].begin(), numbered.ids[1].end(),
                                       [&](uint32_t id) { return rated[id]; });
    if (matched == 0) {
      fail("{}: no id in column {} is among the {}s of {}", side_table->name,
           quote_excerpt(side_table->columns[columns[1].column].name), kSideNames.at(side),
           ratings.name);
    }
    LearnedSide learned = learn_side_features(columns[1], numbered.ids[1], id_count, options.roles);
    set.features[side] = std::move(learned.features);
    log_line(options, "{} describes {} of the {} {}s with ratings: {}", side_table->name, matched,
             std::count(rated.begin(), rated.end(), true), kSideNames.at(side), learned.summary);
  }
  return std::move(numbered.ids[0]);
}

void check_roles(const RfgfData<io::Table>& data, const RfgfOptions& options) {
  std::vector<std::string> columns;
  for (const std::optional<io::Table>* side : {&data.users, &data.items}) {
    if (!*side) continue;
    for (const io::TableColumn& column : (*side)->columns) columns.push_back(column.name);
  }
  for (const auto& requested : options.roles) {
    const std::string& name = requested.first;
    if (name == kSideNames[0] || name == kSideNames[1]) {
      if (requested.second != features::Role::kCategory)
        fail("the ids of {}s can only be a category", name);
    } else if (std::none_of(columns.begin(), columns.end(), [&](const std::string& column) {
                 return io::equal_ignoring_case(column, name);
               })) {
      fail("no side feature is named {}; there are {}", quote_excerpt(name),
           io::format_name_list(columns));
    }
  }
}

// The lowest and the highest of `values`, which are the table's ratings.
RatingScale find_rating_range(const io::Table& table, const std::vector<float>& values) {
  const auto [low, high] = std::ranges::minmax(values);
  if (features::is_timestamp_range(low, high)) {
    fail("{}: column {} holds timestamps, from {} to {}; RFGF needs a column of ratings",
         table.name, quote_excerpt(table.columns[2].name), low, high);
  }
  return {low, high};
}

RatingSet make_rating_set(io::Table table, std::optional<io::Table> users,
                          std::optional<io::Table> items, const RfgfOptions& options) {
  RatingSet set;
  const std::vector<float> values = features::read_rating_values(table);
  set.scale = find_rating_range(table, values);
  const auto [low, high] = set.scale;
  if (high - low < 1e-6F) {
    fail("{}: every rating is {}; RFGF needs ratings that differ", table.name, low);
  }
  log_line(options, "{}: {} ratings from {} to {}, in the columns {}, {} and {}", table.name,
           values.size(), low, high, table.columns[0].name, table.columns[1].name,
           table.columns[2].name);

  const auto user_ids = assign_side_ids(table, std::move(users), EDGEFM_USER, options, set);
  const auto item_ids = assign_side_ids(table, std::move(items), EDGEFM_ITEM, options, set);
  std::vector<Rating> ratings(values.size());
  for (size_t row = 0; row < ratings.size(); ++row) {
    ratings[row] = {user_ids[row], item_ids[row], set.scale.to_training(values[row])};
  }
  set.ratings[0] = group_ratings_by_user(ratings, set.fields[0].size, set.fields[1].size);
  set.ratings[1] = set.ratings[0].transposed();
  const size_t distinct = set.ratings[0].cells.size();
  for (uint32_t side = 0; side < 2; ++side) {
    const std::vector<size_t>& starts = set.ratings[side].starts;
    const auto has_multiple_ratings = [](size_t start, size_t end) { return end - start > 1; };
    if (std::adjacent_find(starts.begin(), starts.end(), has_multiple_ratings) != starts.end())
      continue;
    fail("{}: no {} has more than one rating; are the columns user, item and rating?", table.name,
         kSideNames.at(side));
  }
  log_line(options, "{} users and {} items", set.fields[0].size - 1, set.fields[1].size - 1);
  if (distinct < ratings.size()) {
    log_line(options, "{} ratings are replaced by a later row for the same user and item",
             ratings.size() - distinct);
  }
  return set;
}

SparseRows compute_rated_set_weights(SparseRows ratings) {
  for (uint32_t id = 0; id < ratings.row_count(); ++id) {
    const float weight = 1 / std::sqrt(static_cast<float>(ratings[id].size()));
    for (size_t i = ratings.starts[id]; i < ratings.starts[id + 1]; ++i) {
      ratings.cells[i].value = weight;
    }
  }
  return ratings;
}

// Moves the ratings out of `set`.
Factorization start_factorization(RatingSet& set, const RfgfOptions& options) {
  const Tuning& tuning = options.rated_set ? kRatedSetTuning : kPlainTuning;
  std::array<Factorization::SideInput, 2> sides;
  for (uint32_t side = 0; side < 2; ++side) {
    const SparseRows& own_rows = set.ratings[side];
    const SparseRows& other_rows = set.ratings[1 - side];
    const NeighborSearch search{options.factors, choose_sample_size(other_rows), options.seed,
                                options.threads};
    if (search.sample_size != 0) {
      log_line(options, "similar {}s are shortlisted from {} ratings of each {}",
               kSideNames.at(side), search.sample_size, kSideNames.at(1 - side));
    }
    std::vector<FeatureGroup>& groups = sides[side].groups;
    groups.push_back({compute_trait_weights(set.features[side]), kTraitRate, tuning.trait_penalty});
    groups.push_back(
        {compute_explicit_features(own_rows, find_neighbors(own_rows, other_rows, search)),
         kNeighborRate, tuning.neighbor_penalty});
    if (options.rated_set) {
      groups.push_back({compute_rated_set_weights(own_rows), kRatedSetRate, kRatedSetPenalty});
    }
  }
  for (uint32_t side = 0; side < 2; ++side) sides[side].ratings = std::move(set.ratings[side]);
  return {std::move(sides),
          {options.factors, options.epochs, tuning.rate, kOwnPenalty, tuning.count_penalty,
           kBiasPenalty, options.seed}};
}

// Empty if there is no table.
std::vector<Rating> encode_ratings(const std::optional<io::Table>& ratings_table,
                                   std::span<const model::Field> fields,
                                   const RfgfOptions& options) {
  if (!ratings_table) return {};
  const io::Table& table = *ratings_table;
  const std::vector<float> values = features::read_rating_values(table);
  std::array<std::vector<uint32_t>, 2> ids;
  for (size_t side = 0; side < ids.size(); ++side) {
    ids[side] = features::encode_ids(fields[side], {&table, side});
    if (const auto unknown = features::find_unknown_ids(fields[side], {&table, side}, ids[side])) {
      log_line(options, "{}: {} of the rows have an unknown {}, the first being {}", table.name,
               unknown->count, kSideNames.at(side), quote_excerpt(unknown->first));
    }
  }
  std::vector<Rating> ratings(values.size());
  for (size_t row = 0; row < ratings.size(); ++row) {
    ratings[row] = {ids[0][row], ids[1][row], values[row]};
  }
  return ratings;
}

double compute_rmse(const model::FloatModel& model, const std::vector<Rating>& ratings) {
  evaluate::RegressionMetrics metrics;
  for (const Rating& rating : ratings) {
    const std::array<uint32_t, 2> ids{rating.user, rating.item};
    const double raw = model::compute_reference_raw(model, {ids.data(), nullptr, nullptr, 2});
    metrics.add(static_cast<float>(model::compute_reference_prediction(model, raw)), rating.value);
  }
  return metrics.rmse();
}

void report_epoch(const RfgfOptions& options, const std::string& name, uint32_t epoch, double rmse,
                  std::optional<double> test_rmse) {
  if (!std::isfinite(rmse)) fail("{}: training diverged in epoch {}", name, epoch + 1);
  log_line(options, "epoch {}: training RMSE {:.4f}{}", epoch + 1, rmse,
           test_rmse ? std::format(", test RMSE {:.4f}", *test_rmse) : "");
}

model::FloatModel load_rating_model(const features::ModelSource& source,
                                    const RfgfOptions& options) {
  model::FloatModel model = features::load_initial_model(source, "RFGF");
  if (!model.recommender || model.fields[EDGEFM_USER].size == 1) {
    fail(
        "--init-model lacks its users or its extras; a warm start needs the file that training "
        "wrote");
  }
  const uint32_t k = model::factor_count(model);
  if (options.factors != k && options.factors != RfgfOptions().factors) {
    fail("--factors is {}, but --init-model has {} factors", options.factors, k);
  }
  model.catalogue.reset();
  return model;
}

model::FloatModel continue_rfgf(model::FloatModel model, const RfgfData<io::Table>& data,
                                const RfgfOptions& options) {
  const std::vector<float> values = features::read_rating_values(data.ratings);
  const auto [low, high] = find_rating_range(data.ratings, values);
  model::Clamp& clamp = model.clamp.value();
  clamp = {std::min(clamp.low, low), std::max(clamp.high, high)};
  const std::array initial_sizes{model.fields[0].size, model.fields[1].size};
  std::array<std::vector<uint32_t>, 2> ids;
  for (uint32_t side = 0; side < ids.size(); ++side) {
    if (const std::optional<io::Table>& table = side == EDGEFM_USER ? data.users : data.items) {
      features::append_side_ids(model, side, find_side_id_column(*table, side, data.ratings), true);
    }
    ids[side] = features::append_side_ids(model, side, {&data.ratings, side}, false);
  }
  log_line(options, "{}: {} ratings, {} new users and {} new items", data.ratings.name,
           values.size(), model.fields[0].size - initial_sizes[0],
           model.fields[1].size - initial_sizes[1]);
  std::vector<Rating> ratings;
  for (const auto [user, item, value] : std::views::zip(ids[0], ids[1], values)) {
    ratings.push_back({user, item, value});
  }
  const SparseRows by_user =
      group_ratings_by_user(ratings, model.fields[0].size, model.fields[1].size);
  const std::vector<Rating> tests = encode_ratings(data.test_ratings, model.fields, options);
  WarmFactorization factorization(model, {by_user, by_user.transposed()}, initial_sizes,
                                  options.init_weight.value_or(1));
  for (uint32_t epoch = 0; epoch < std::min(options.epochs, kMaxWarmEpochCount); ++epoch) {
    const double rmse = factorization.run_epoch();
    report_epoch(options, data.ratings.name, epoch, rmse,
                 tests.empty() ? std::nullopt : std::optional(compute_rmse(model, tests)));
  }
  return model;
}

// The tables of ratings have their three columns.
model::FloatModel train_rfgf(RfgfData<io::Table> data, const RfgfOptions& options) {
  if (options.factors == 0 || options.factors > model::kMaxRatingFactors) {
    fail("RFGF takes from 1 to {} factors, not {}", model::kMaxRatingFactors, options.factors);
  }
  if (options.epochs == 0) fail("training needs at least one epoch");
  for (std::optional<io::Table>* side : {&data.users, &data.items}) {
    if (!*side) continue;
    if ((*side)->columns.empty()) fail("{}: there are no columns", (*side)->name);
    features::add_year_from_titles(**side);
  }
  check_roles(data, options);
  features::check_warm_start_options(options.init_model, options.init_weight);
  if (options.init_model) {
    return continue_rfgf(load_rating_model(*options.init_model, options), data, options);
  }
  const std::string name = data.ratings.name;
  RatingSet set = make_rating_set(std::move(data.ratings), std::move(data.users),
                                  std::move(data.items), options);
  const std::vector<Rating> tests = encode_ratings(data.test_ratings, set.fields, options);

  std::vector<std::vector<float>> rating_counts;
  for (const SparseRows& ratings : set.ratings) {
    std::vector<float>& counts = rating_counts.emplace_back();
    for (uint32_t id = 0; id < ratings.row_count(); ++id)
      counts.push_back(static_cast<float>(ratings[id].size()));
  }

  Factorization trained = start_factorization(set, options);
  for (uint32_t epoch = 0; epoch < options.epochs; ++epoch) {
    const double rmse = trained.run_epoch(epoch) * set.scale.stretch();
    std::optional<double> test_rmse;
    if (!tests.empty())
      test_rmse = compute_rmse(make_rating_model(trained, set.scale, set.fields), tests);
    report_epoch(options, name, epoch, rmse, test_rmse);
  }
  model::FloatModel model = make_rating_model(trained, set.scale, std::move(set.fields));
  model.training_statistics.row_counts = std::move(rating_counts);
  model.recommender =
      make_recommender(trained, set.scale, std::move(set.features), options.rated_set);
  return model;
}

}  // namespace

model::FloatModel train_rfgf_on_sources(const RfgfData<io::RowSource>& sources,
                                        const RfgfOptions& options) {
  const auto load_side_table = [&](const io::RowSource& source, io::RatingPart side) {
    const auto* path = std::get_if<std::string>(&source);
    return path ? features::read_side_table(*path, side, options.text_format)
                : std::get<io::Table>(source);
  };
  const auto load_ratings = [&](const io::RowSource& source) {
    const auto* path = std::get_if<std::string>(&source);
    return path ? features::read_ratings(*path, options.columns, options.text_format)
                : features::select_rating_columns(std::get<io::Table>(source), options.columns);
  };
  RfgfData<io::Table> data;
  if (sources.users) data.users = load_side_table(*sources.users, io::RatingPart::kUser);
  if (sources.items) data.items = load_side_table(*sources.items, io::RatingPart::kItem);
  if (sources.test_ratings) data.test_ratings = load_ratings(*sources.test_ratings);
  data.ratings = load_ratings(sources.ratings);
  return train_rfgf(std::move(data), options);
}

model::FloatModel train_rfgf_on_files(const RfgfData<std::string>& paths,
                                      const RfgfOptions& options) {
  return train_rfgf_on_sources({paths.ratings, paths.users, paths.items, paths.test_ratings},
                               options);
}

model::FloatModel train_rfgf_on_tables(const RfgfData<io::Table>& tables,
                                       const RfgfOptions& options) {
  return train_rfgf_on_sources({tables.ratings, tables.users, tables.items, tables.test_ratings},
                               options);
}

}  // namespace edgefm::rfgf
