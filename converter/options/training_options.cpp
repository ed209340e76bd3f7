#include "options/training_options.h"

#include "options/reading_options.h"

namespace edgefm::options {
namespace {

using features::Role;

void append_group(OptionList& list, std::string_view group, const OptionList& members) {
  for (const Option& member : members) list.emplace_back(member).group = group;
}

OptionList bind_warm_start_options(std::optional<features::ModelSource>& model,
                                   std::optional<float>& weight, std::string_view weight_help) {
  return {{"init-model", InputModel{&model},
           "Continue from this trained f32 model: keep its ids, and append new ones"},
          {"init-weight", &weight, weight_help}};
}

OptionList bind_fm_column_options(fm::TrainOptions& settings) {
  const auto columns = [&](Role role) { return RoleColumns{&settings.roles, role}; };
  OptionList list = {{"label", ColumnName{&settings.label}, "The column to predict [label]"},
                     {"weight-column", ColumnName{&settings.weight_column},
                      "The column of sample weights [sample_weight, if present]"},
                     bind_separator_option(settings.separator)};
  list.append_range(bind_text_format_options(settings.text_format));
  list.append_range(OptionList{
      {"category", columns(Role::kCategory), "Ids and names: each value has weights of its own"},
      {"number", columns(Role::kNumber), "Quantities, standardised"},
      {"buckets", columns(Role::kBuckets), "Quantities, cut at their quantiles into categories"},
      {"log-count", columns(Role::kLogCount), "Counts, whose logarithm is standardised"},
      {"datetime", columns(Role::kDatetime), "Points in time, as a cycle or a bounded trend"},
      {"list", columns(Role::kList), "Several categories in a cell, as a|b|c"},
      {"ignore", columns(Role::kIgnore), "Left out of the model"},
      {"min-count", &settings.min_count, "A value seen less often counts as unknown [1]"}});
  return list;
}

OptionList bind_implicit_options(fm::TrainOptions& settings) {
  OptionList list = {
      {"implicit", &settings.implicit, "Each row is a user and an item that they chose"}};
  list.append_range(bind_rating_column_options(settings.columns));
  list.append_range(OptionList{
      {"time-column", ColumnName{&settings.time_column},
       "Predict each user's next item, weighting recent ones more"},
      {"items", InputTable{&settings.items}, "A table of item features, which may add new items"},
      {"drop-users", &settings.drop_users, "Store no training users; contexts pass a history"},
      bind_threads_option(settings.threads)});
  return list;
}

}  // namespace

OptionList bind_fm_options(fm::TrainOptions& settings) {
  const bool has_mlp = settings.architecture == fm::Architecture::kDeepFm;
  const auto select_task = [&settings](const std::string& name) {
    settings.task = name == "regression" ? format::Task::Regression : format::Task::Classification;
  };
  OptionList list = {
      {"task", Choice{{"classification", "regression"}, select_task}, "[from the labels]"},
      {.name = "factors",
       .target = &settings.factors,
       .help = "Factors in a vector [16; for FFM, 4; with --implicit, 32]",
       .short_name = "k"},
      {.name = "hidden",
       .target = &settings.hidden,
       .help = "The widths of the MLP's layers [64,32]",
       .is_in_command = has_mlp},
      {.name = "dropout",
       .target = &settings.dropout,
       .help = "The share of hidden units dropped [0.2]",
       .is_in_command = has_mlp},
      {"learning-rate", &settings.learning_rate, "[chosen by validation]"},
      {"l2", &settings.l2, "The penalty on weights [chosen by validation]"},
      {"epochs", &settings.epochs, "At most; exactly, with --validation 0 [100]"},
      {"validation", &settings.validation, "The share of rows held out [0.1]"},
      {"validation-rows", InputTable{&settings.validation_rows},
       "Validate on these rows, and hold none out"},
      {"patience", &settings.patience, "Epochs without progress to stop after [3]"},
      {"refit", NegatedFlag{&settings.refit},
       "Keep the validated model, and do not train again on all rows"},
      {"seed", &settings.seed, "The same seed gives the same model [1]"}};
  append_group(list, "Warm start",
               bind_warm_start_options(
                   settings.init_model, settings.init_weight,
                   "The weight of its training rows, relative to new ones [chosen by validation]"));
  append_group(list, "CSV columns", bind_fm_column_options(settings));
  append_group(list, "Recommending from clicks", bind_implicit_options(settings));
  return list;
}

OptionList bind_rfgf_options(rfgf::RfgfOptions& settings) {
  const auto columns = [&](Role role) { return RoleColumns{&settings.roles, role}; };
  OptionList list = bind_rating_column_options(settings.columns);
  list.push_back({"label", ColumnName{&settings.columns.rating},
                  "The ratings' column, if its name is unusual"});
  list.append_range(bind_text_format_options(settings.text_format));
  list.append_range(
      OptionList{{.name = "factors",
                  .target = &settings.factors,
                  .help = "Factors, and also neighbours",
                  .short_name = "k",
                  .range = std::pair<int, int>{1, model::kMaxRatingFactors},
                  .shows_default = true},
                 {.name = "epochs",
                  .target = &settings.epochs,
                  .help = "Each is a pass over users and one over items",
                  .range = std::pair{1, 10000},
                  .shows_default = true},
                 {"rated-set", &settings.rated_set,
                  "Also learn from who rated what: slower, and a little more accurate"},
                 {.name = "seed",
                  .target = &settings.seed,
                  .help = "The same seed gives the same model",
                  .shows_default = true},
                 bind_threads_option(settings.threads)});
  append_group(list, "Warm start",
               bind_warm_start_options(settings.init_model, settings.init_weight,
                                       "The weight of its ratings, relative to new ones [1]"));
  append_group(list, "Columns of side features",
               {{"category", columns(Role::kCategory),
                 "A trait for each value. For user or item: ids may be words"},
                {"number", columns(Role::kNumber), "Quantities, cut into ranges"},
                {"list", columns(Role::kList), "Several values in a cell, as a|b|c"},
                {"ignore", columns(Role::kIgnore), "Left out of the model"}});
  return list;
}

}  // namespace edgefm::options
