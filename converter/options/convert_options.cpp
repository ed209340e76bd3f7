#include "options/convert_options.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <utility>

#include "io/line_reader.h"
#include "io/numbers.h"

namespace edgefm::options {
namespace {

template <typename Value>
Value parse_choice(std::string_view text,
                   std::initializer_list<std::pair<const char*, Value>> choices) {
  std::vector<std::string_view> names;
  for (const auto& [name, value] : choices) {
    if (io::equal_ignoring_case(trim_whitespace(text), name)) return value;
    names.emplace_back(name);
  }
  fail("expected one of {}", join(names, ", "));
}

bool parse_boolean(std::string_view text) {
  return parse_choice<bool>(text, {{"true", true}, {"false", false}, {"1", true}, {"0", false}});
}

format::Precision parse_precision(std::string_view text) {
  return parse_choice<format::Precision>(text, {{"f32", format::Precision::F32},
                                                {"f16", format::Precision::F16},
                                                {"int8", format::Precision::Int8},
                                                {"int4", format::Precision::Int4}});
}

std::vector<std::string_view> split_at_commas(std::string_view text) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(',', start), text.size());
    parts.push_back(trim_whitespace(text.substr(start, end - start)));
    start = end + 1;
  }
  return parts;
}

double parse_limit(std::string_view text) {
  const std::optional<double> number = io::parse_number(text);
  if (!number || *number < 0) fail("expected a number that is not negative");
  return *number;
}

uint32_t parse_count(std::string_view text) {
  const std::optional<int64_t> number = io::parse_integer(text);
  if (!number || *number < 0 || *number > UINT32_MAX) fail("expected a whole number below 2^32");
  return static_cast<uint32_t>(*number);
}

// A KB is 1,024 bytes, as in flash memory sizes.
uint64_t parse_size(std::string_view text) {
  const size_t unit_start = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<double> number = io::parse_number(text.substr(0, unit_start));
  if (!number) fail("expected a size such as 65536, 64KB or 1.5MB");
  const int shift = parse_choice<int>(text.substr(unit_start), {{"B", 0},
                                                                {"K", 10},
                                                                {"KB", 10},
                                                                {"KiB", 10},
                                                                {"M", 20},
                                                                {"MB", 20},
                                                                {"MiB", 20},
                                                                {"G", 30},
                                                                {"GB", 30},
                                                                {"GiB", 30},
                                                                {"", 0}});
  return static_cast<uint64_t>(std::min(std::ldexp(*number, shift), 1e18));
}

model::Clamp parse_clamp(std::string_view text) {
  if (io::equal_ignoring_case(text, "none")) return importers::kNoClamp;
  const std::vector<std::string_view> parts = split_at_commas(text);
  const std::optional<float> low = io::parse_label(parts.front());
  const std::optional<float> high = io::parse_label(parts.back());
  if (parts.size() != 2 || !low || !high || *low > *high)
    fail("expected LO,HI such as 1,5, or none");
  return {*low, *high};
}

// One number is the mean, and the tail keeps its default proportion to that.
convert::DriftLimits parse_drift_budget(std::string_view text) {
  const std::vector<std::string_view> parts = split_at_commas(text);
  if (parts.size() > 2) fail("expected MEAN or MEAN,TAIL");
  const double mean = parse_limit(parts[0]);
  const convert::DriftLimits defaults;
  return {mean, parts.size() == 2 ? parse_limit(parts[1]) : mean * defaults.tail / defaults.mean};
}

void add_field_precisions(convert::ConvertOptions& options, const std::string& text) {
  for (const std::string_view part : split_at_commas(text)) {
    const size_t equals = part.rfind('=');
    if (equals == std::string_view::npos) fail("expected FIELD=PRECISION");
    options.field_precisions[std::string(part.substr(0, equals))] =
        parse_precision(part.substr(equals + 1));
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-function-size): it is a table.
const std::vector<ConvertOption>& get_convert_options() {
  using Options = convert::ConvertOptions;
  using Text = const std::string;
  constexpr std::string_view kMeasure = "Measuring";
  constexpr std::string_view kTrainer = "What the trainer's file may not record (or give --expect)";
  constexpr std::string_view kSize = "Size and accuracy";
  constexpr std::string_view kRank = "Ranking";
  constexpr std::string_view kOmit = "Leaving things out";
  constexpr std::string_view kDeploy = "Replacing a model in the field";
  static const std::vector<ConvertOption> specs = {
      {kMeasure, "rows", "FILE", "Real rows to measure drift on; without them it is an estimate",
       [](Options& o, Text& v) { o.rows_path = v; }},
      {kMeasure, "expect", "FILE", "The trainer's predictions for those rows, to prove parity",
       [](Options& o, Text& v) { o.expect_path = v; }},
      {kMeasure, "exclude-pairs", "FILE",
       "Measure NDCG and recall of those rows' items, leaving out these users' items",
       [](Options& o, Text& v) { o.excluded_pairs_path = v; }},
      {kMeasure, "label", "NAME", "The column of labels, if the rows are CSV with a header",
       [](Options& o, Text& v) { o.row_options.label_column = v; }},
      {kMeasure, "encoded", "", "Their cells hold ids and scaled numbers, not raw values",
       [](Options& o, Text& v) { o.row_options.encoded = parse_boolean(v); }},
      {kMeasure, "separator", "TEXT", "What stands between their cells, if not detected",
       [](Options& o, Text& v) { o.row_options.separator = v == "\\t" ? "\t" : v; }},
      {kMeasure, "decimal", "point|comma",
       "Their decimal mark; by default inferred for each column",
       [](Options& o, Text& v) {
         o.row_options.text_format.decimal = parse_choice<io::Decimal>(
             v, {{"point", io::Decimal::kPoint}, {"comma", io::Decimal::kComma}});
       }},
      {kMeasure, "date-order", "dmy|mdy", "The order in their dates, such as 01/02/2024",
       [](Options& o, Text& v) {
         o.row_options.text_format.date_order = parse_choice<io::DateOrder>(
             v, {{"dmy", io::DateOrder::kDayFirst}, {"mdy", io::DateOrder::kMonthFirst}});
       }},
      {kMeasure, "user-column", "NAME", "RFGF: their column of users, if its name is unusual",
       [](Options& o, Text& v) { o.row_options.rating_columns.user = v; }},
      {kMeasure, "item-column", "NAME", "RFGF: their column of items, if its name is unusual",
       [](Options& o, Text& v) { o.row_options.rating_columns.item = v; }},
      {kMeasure, "report", "FILE.html", "Write a page on what each precision costs",
       [](Options& o, Text& v) { o.report_path = v; }},
      {kMeasure, "report-values", "",
       "Quote the values of the rows that drift most in that page and in --json",
       [](Options& o, Text& v) { o.report_values = parse_boolean(v); }},

      {kTrainer, "task", "classification|regression", "For libFM, and xLearn's text files",
       [](Options& o, Text& v) {
         o.trainer_settings.task =
             parse_choice<format::Task>(v, {{"classification", format::Task::Classification},
                                            {"regression", format::Task::Regression}});
       }},
      {kTrainer, "link", "logistic|probit", "libFM classification: SGD is logistic, ALS is probit",
       [](Options& o, Text& v) {
         o.trainer_settings.link = parse_choice<format::Link>(
             v, {{"logistic", format::Link::Logistic}, {"probit", format::Link::Probit}});
       }},
      {kTrainer, "clamp", "LO,HI|none", "libFM regression: the least and greatest training label",
       [](Options& o, Text& v) { o.trainer_settings.clamp = parse_clamp(v); }},
      {kTrainer, "normalize", "true|false", "xLearn FM and FFM: false if trained with --no-norm",
       [](Options& o, Text& v) { o.trainer_settings.normalize = parse_boolean(v); }},
      {kTrainer, "pair-scale", "1|2",
       "libffm's text files: 1 since version 1.12, 2 for 1.10 and 1.11",
       [](Options& o, Text& v) {
         o.trainer_settings.pair_scale = parse_choice<int>(v, {{"1", 1}, {"2", 2}});
       }},

      {kSize, "precision", "auto|f32|f16|int8|int4",
       "auto, the default, is int8 unless that drifts past the budget",
       [](Options& o, Text& v) {
         o.precision.reset();
         if (!io::equal_ignoring_case(v, "auto")) o.precision = parse_precision(v);
       }},
      {kSize, "field-precision", "FIELD=PRECISION,...", "Exceptions, by a field's name or number",
       add_field_precisions},
      {kSize, "mlp-precision", "f32|f16|int8", "Of a DeepFM's hidden layers",
       [](Options& o, Text& v) {
         o.mlp_precision = parse_precision(v);
         if (o.mlp_precision == format::Precision::Int4) fail("hidden layers are f32, f16 or int8");
       }},
      {kSize, "max-size", "SIZE", "Find the most faithful model that fits, such as 64KB (of 1,024)",
       [](Options& o, Text& v) { o.max_size = parse_size(v); }},
      {kSize, "max-drift", "MEAN[,TAIL]",
       "Find the smallest model within this share of the output range (usually 0.003,0.05)",
       [](Options& o, Text& v) { o.max_drift = parse_drift_budget(v); }},
      {kSize, "max-metric-loss", "LOSS",
       "Find the smallest model that loses at most this much AUC, RMSE or NDCG on --rows",
       [](Options& o, Text& v) { o.max_metric_loss = parse_limit(v); }},
      {kSize, "mixed-widths", "true|false",
       "Within a limit, each row may have 0, 2, 4 or 8 bits for a factor (default: true)",
       [](Options& o, Text& v) { o.allows_mixed_widths = parse_boolean(v); }},
      {kSize, "compact-ids", "true|false",
       "Store a table's commonest row once; by default where that halves the tables",
       [](Options& o, Text& v) { o.compact_ids = parse_boolean(v); }},
      {kSize, "min-count", "N", "Ids seen fewer times than this in --rows lose their own weights",
       [](Options& o, Text& v) { o.min_count = parse_count(v); }},
      {kSize, "rare", "merge|drop", "Those ids share their mean (the default), or count as zero",
       [](Options& o, Text& v) {
         o.rare_ids = parse_choice<model::RareIds>(
             v, {{"merge", model::RareIds::kMerge}, {"drop", model::RareIds::kDrop}});
       }},

      {kRank, "items", "FILE|FIELD", "Store a catalogue: these items, or each value of this field",
       [](Options& o, Text& v) { o.items = v; }},
      {kRank, "id", "NAME",
       "The column of the items' ids; by default id, item_id, item or the first",
       [](Options& o, Text& v) { o.item_id_column = v; }},
      {kRank, "no-first-layer", "", "DeepFM: a smaller catalogue that ranks more slowly",
       [](Options& o, Text& v) { o.items_first_layer = !parse_boolean(v); }},
      {kRank, "share-item-rows", "",
       "FM: the catalogue reads its items from their table: smaller, but slower",
       [](Options& o, Text& v) { o.shares_item_rows = parse_boolean(v); }},
      {kRank, "shortlist", "N|auto",
       "DeepFM: the MLP scores only N items; auto keeps 99% of the top ten",
       [](Options& o, Text& v) {
         o.selects_shortlist_length = io::equal_ignoring_case(trim_whitespace(v), "auto");
         if (!o.selects_shortlist_length) o.shortlist_length = parse_count(v);
       }},

      {kOmit, "drop-encoders", "", "The device will supply ids and scaled numbers itself",
       [](Options& o, Text& v) { o.drop_encoders = parse_boolean(v); }},
      {kOmit, "keep-vocabulary-text", "",
       "Store string values as text, not as fingerprints, for edgefm_find_value",
       [](Options& o, Text& v) { o.keep_vocabulary_text = parse_boolean(v); }},
      {kOmit, "drop-users", "", "RFGF, --implicit: the device serves only its own, new user",
       [](Options& o, Text& v) { o.drop_users = parse_boolean(v); }},
      {kOmit, "keep-items", "FILE", "RFGF: keep only the items that this file lists",
       [](Options& o, Text& v) { o.keep_items_path = v; }},
      {kOmit, "drop-explanations", "", "RFGF: keep cold start and fold-in, but not explanations",
       [](Options& o, Text& v) { o.drop_explanations = parse_boolean(v); }},
      {kOmit, "drop-extras", "", "RFGF: leave a plain FM",
       [](Options& o, Text& v) { o.drop_extras = parse_boolean(v); }},

      {kDeploy, "user-version", "N", "A number that the device can read",
       [](Options& o, Text& v) { o.user_version = parse_count(v); }},
      {kDeploy, "self-test", "N", "Store this many rows with their scores, for edgefm_self_test",
       [](Options& o, Text& v) { o.self_test_rows = parse_count(v); }},
      {kDeploy, "compatible-with", "OLD.efm",
       "Keep that model's layout and the rows that barely changed, for a small patch. Fail if the "
       "new model has other inputs or outputs, or needs more parts or memory",
       [](Options& o, Text& v) { o.deployed_path = v; }},
      {kDeploy, "requantize", "",
       "For --compatible-with: only check, and keep neither the old model's layout nor its rows",
       [](Options& o, Text& v) { o.requantizes = parse_boolean(v); }},
      {kDeploy, "item-capacity", "N",
       "For --compatible-with: the items that the firmware's masks hold (default: the old mask's)",
       [](Options& o, Text& v) { o.compatibility.item_capacity = parse_count(v); }},
      {kDeploy, "allow-renumbering", "",
       "For --compatible-with: accept dropped encoders that number ids differently",
       [](Options& o, Text& v) { o.compatibility.allow_renumbering = parse_boolean(v) ? 1 : 0; }},
  };
  return specs;
}

void set_convert_option(convert::ConvertOptions& options, std::string_view name,
                        const std::string& value) {
  const std::vector<ConvertOption>& specs = get_convert_options();
  const auto spec = std::find_if(specs.begin(), specs.end(),
                                 [&](const ConvertOption& each) { return each.name == name; });
  if (spec == specs.end()) fail("convert has no option {}", quote_excerpt(name));
  try {
    if (value.empty()) fail("expected a value");
    spec->set(options, value);
    if (!spec->value_name.empty() || parse_boolean(value)) options.specified_names.emplace(name);
  } catch (const Error& error) {
    fail("--{} {}: {}", name, quote_excerpt(value), error.what());
  }
}

}  // namespace edgefm::options
