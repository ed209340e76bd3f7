#include <doctest/doctest.h>

#include <cmath>
#include <functional>
#include <string>

#include "base/error.h"
#include "features/learned_field.h"
#include "features/roles.h"
#include "support/format_template.h"
#include "trainers/fm/labels.h"

namespace edgefm::testing {
namespace {

io::TableColumn make_text_column(const std::string& name, const std::vector<std::string>& cells) {
  return io::make_text_column(name, cells);
}

// Of a column of 300 rows.
std::string infer_role(const std::string& name, const std::function<std::string(int)>& cell) {
  std::vector<std::string> cells(300);
  for (int row = 0; row < 300; ++row) cells[row] = cell(row);
  const io::Table table{"t.csv", {make_text_column(name, cells)}, {}};
  return std::string(features::get_role_name(
      features::choose_role(features::DictionaryColumn(table, table.columns[0])).role));
}

// Its entries are by row, not by code.
features::LearnedField learn_column(const io::TableColumn& column, features::Role role,
                                    uint32_t min_count = 1) {
  const io::Table table{"t.csv", {column}, {}};
  const features::DictionaryColumn cells(table, table.columns[0]);
  features::LearnedField learned = features::learn_field(cells, role, min_count);
  model::RowBatch by_row;
  for (size_t row = 0; row < cells.size(); ++row) by_row.add_row(learned.entries[cells.code(row)]);
  learned.entries = by_row;
  return learned;
}

TEST_CASE("integer columns are categories unless the name or cardinality indicates a number") {
  const auto repeating = [](int row) { return std::to_string(1000 + row % 60); };
  const auto rare = [](int row) { return std::to_string(7 * (row % 250)); };
  CHECK(infer_role("c1", repeating) == "category");
  CHECK(infer_role("c1", [&](int row) { return repeating(row) + ".0"; }) == "category");
  CHECK(infer_role("Age", repeating) == "number");
  CHECK(infer_role("page", repeating) == "category");
  CHECK(infer_role("c1", rare) == "number");
  for (const char* name : {"userId", "shop_id", "ID", "zip code", "user"}) {
    CHECK(infer_role(name, rare) == "category");
  }
  CHECK(infer_role("c1", [&](int row) { return "0" + rare(row); }) == "category");
}

TEST_CASE("true and false parse as 1 and 0 in any letter case") {
  const model::Field field =
      learn_column(make_text_column("x", {"TRUE", "False", "true", ""}), features::Role::kCategory)
          .field;
  CHECK(field.encoder.integers == std::vector<std::pair<int64_t, uint32_t>>{{0, 0}, {1, 1}});
}

TEST_CASE("other columns' roles follow from their cells") {
  CHECK(infer_role("x", [](int row) { return row == 5 ? "NA" : std::to_string(row * 0.3); }) ==
        "number");
  CHECK(infer_role("x", [](int row) { return std::to_string(row == 5 ? 1e6 : row * 0.3); }) ==
        "buckets");
  CHECK(infer_role("x", [](int row) { return row % 3 == 0 ? "a|b" : "c"; }) == "list");
  CHECK(infer_role("x", [](int row) { return row == 0 ? "a|b" : "c"; }) == "category");
  CHECK(infer_role("x", [](int row) { return row % 2 == 0 ? "1" : ""; }) == "category");
  CHECK(infer_role("x", [](int row) { return std::to_string(row); }) == "ignore");
  CHECK(infer_role("x", [](int row) { return "n" + std::to_string(row); }) == "ignore");
  CHECK(infer_role("x", [](int) { return "same"; }) == "ignore");
  CHECK(infer_role("x", [](int) { return ""; }) == "ignore");
  const auto with_outlier = [](int step) {
    return [step](int row) { return row == 7 ? "none yet" : std::to_string(7 * (row / step)); };
  };
  CHECK(infer_role("x", with_outlier(5)) == "category");
  CHECK_THROWS_WITH(infer_role("x", with_outlier(1)), doctest::Contains("\"none yet\" is not"));
  for (const char* form : {"1,{:03}.5", "${}", "{} €", "{}%", "1 {:03}", "2.{:03}.000"}) {
    CHECK_THROWS_WITH(infer_role("x", [form](int row) { return format_template(form, row); }),
                      doctest::Contains("is formatted"));
  }
  for (const char* form : {"10.0.0.{}", "1.{}.3", "555 {:03} 1234", "{} A"}) {
    CHECK(infer_role("x", [form](int row) { return format_template(form, row % 50); }) ==
          "category");
  }
  CHECK_THROWS_AS(infer_role("price", [](int row) { return row == 7 ? "1,200" : "15"; }), Error);
  CHECK_THROWS_WITH_AS(infer_role("x", [](int row) { return row == 7 ? "1.5kg" : "1.5"; }),
                       doctest::Contains("row 7: column \"x\": \"1.5kg\" is not a finite number"),
                       Error);
}

TEST_CASE("a vocabulary merges spellings, and has ids for missing and rare values") {
  const features::LearnedField learned = learn_column(
      make_text_column("x", {"25", "3", "25.0", "", "3", "9"}), features::Role::kCategory, 2);
  using Integers = std::vector<std::pair<int64_t, uint32_t>>;
  CHECK(learned.field.encoder.integers == Integers{{3, 0}, {25, 1}});
  CHECK(learned.field.encoder.missing_id == 2);
  CHECK(learned.field.unknown_id == 3U);
  CHECK(learned.entries.ids == std::vector<uint32_t>{1, 0, 1, 2, 0, 3});
}

TEST_CASE("ids above 2^53 remain distinct") {
  const io::TableColumn column = make_text_column("x", {"9007199254740992", "9007199254740993"});
  CHECK(learn_column(column, features::Role::kCategory).entries.ids == std::vector<uint32_t>{0, 1});
}

TEST_CASE("numbers are standardized, and a missing value becomes the mean") {
  const features::LearnedField learned =
      learn_column(io::make_number_column("x", {1e9 + 1, NAN, 1e9 + 5}), features::Role::kNumber);
  CHECK(learned.entries.values == std::vector<float>{-1, 0, 1});
  CHECK(learned.field.encoder.missing_values == std::vector<double>{1e9 + 3});
}

TEST_CASE("a frequent value gets its own bucket") {
  const features::LearnedField learned = learn_column(
      io::make_number_column("x", {0, 0, 0, 0, 0, 0, 2, 100, NAN}), features::Role::kBuckets);
  CHECK(learned.field.encoder.edges == std::vector<double>{1, 51});
  CHECK(learned.entries.ids == std::vector<uint32_t>{0, 0, 0, 0, 0, 0, 1, 2, 3});
}

TEST_CASE("a list averages its items") {
  const features::LearnedField learned =
      learn_column(make_text_column("x", {"b | a", "", "b"}), features::Role::kList);
  CHECK(learned.entries.ids == std::vector<uint32_t>{1, 0, 1});
  CHECK(learned.entries.values == std::vector<float>{0.5F, 0.5F, 1});
  CHECK(learned.entries.ends == std::vector<size_t>{2, 2, 3});
}

TEST_CASE("the task follows from the labels") {
  const auto infer_task_from_labels = [](const std::vector<float>& labels,
                                         std::optional<format::Task> task = {}) {
    fm::Examples examples;
    examples.rows.labels = labels;
    examples.rows.ends.resize(labels.size());
    const auto fail_at = [](size_t row, std::string_view cause) { fail("{}: {}", row, cause); };
    return fm::normalize_labels(examples, task ? *task : fm::infer_task(labels, fail_at), "t").task;
  };
  CHECK(infer_task_from_labels({0, 1, 1}) == format::Task::Classification);
  CHECK(infer_task_from_labels({-1, 1}) == format::Task::Classification);
  CHECK(infer_task_from_labels({-1, 0, 1}) == format::Task::Regression);
  CHECK(infer_task_from_labels({1, 2}) == format::Task::Regression);
  CHECK(infer_task_from_labels({0, 1}, format::Task::Regression) == format::Task::Regression);
  CHECK(infer_task_from_labels({0, 0, 0, 0, 0, 1, 1, 1, 2, 3}) == format::Task::Regression);
  CHECK_THROWS_WITH(infer_task_from_labels({0, 0, 0, 0, 0, 1, 1, 1, 2, 1}),
                    doctest::Contains("8: the label is 2"));
  CHECK_THROWS_WITH(infer_task_from_labels({1, 2}, format::Task::Classification),
                    doctest::Contains("only one class"));
  CHECK_THROWS_WITH(infer_task_from_labels({4, 4}), doctest::Contains("every label is 4"));
}

}  // namespace
}  // namespace edgefm::testing
