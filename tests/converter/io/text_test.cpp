#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <random>

#include "evaluate/metrics.h"
#include "io/line_reader.h"
#include "io/numbers.h"
#include "io/record_splitter.h"
#include "support/temp_dir.h"

namespace edgefm::testing {
namespace {

std::vector<std::string> read_lines(const std::string& text) {
  const testing::TempDir dir;
  io::LineReader reader(dir.write("lines", text));
  std::vector<std::string> lines;
  for (std::string_view line; reader.next(line);) lines.emplace_back(line);
  CHECK(reader.line_number() == lines.size());
  return lines;
}

TEST_CASE("every line ending gives the same lines, across buffers") {
  std::mt19937 random(1);
  std::vector<std::string> lines{"first", "", std::string(300000, 'x')};
  while (lines.size() < 9000) lines.emplace_back(random() % 60, 'y');
  lines.emplace_back("last");
  for (const std::string ending : {"\n", "\r\n", "\r"}) {
    std::string text;
    for (const std::string& line : lines) text += line + ending;
    CHECK(read_lines(text) == lines);
    CHECK(read_lines("\xEF\xBB\xBF" + text.substr(0, text.size() - ending.size())) == lines);
  }
  CHECK(read_lines("").empty());
}

TEST_CASE("binary files are rejected with their format name") {
  using doctest::Contains;
  CHECK_THROWS_WITH(read_lines("\xFF\xFEx"), Contains("UTF-16"));
  CHECK_THROWS_WITH(read_lines("\x1F\x8B\x08"), Contains("compressed"));
  CHECK_THROWS_WITH(read_lines(std::string("a\nb\0", 4)), Contains("line 2: a zero byte"));
  CHECK_THROWS_WITH(read_lines("a\n" + std::string(io::LineReader::kMaxLineBytes + 1, 'x')),
                    Contains("line 2: longer than the limit of 16 MiB"));
  const testing::TempDir dir;
  CHECK_THROWS_WITH(io::InputFile(dir.path()), Contains("directory"));
  CHECK_THROWS_WITH(io::InputFile(dir.path("absent")), Contains("absent: No such file"));
}

TEST_CASE("number parsing") {
  CHECK(io::parse_number("+1.5e1") == 15);
  CHECK(io::parse_number("1e-999") == 0);
  for (const char* bad : {"", "+", "+-1", "1x", "nan", "inf", "1e999", "1,5", "0x10"}) {
    CHECK_FALSE(io::parse_number(bad));
  }
  CHECK(io::parse_number("-1,250", io::Decimal::kComma) == -1.25);
  CHECK(io::parse_number("0.250", io::Decimal::kComma) == 0.25);
  CHECK_FALSE(io::parse_number("1.250", io::Decimal::kComma));
  CHECK_FALSE(io::parse_number("1.250,5", io::Decimal::kComma));
  CHECK(io::parse_integer("25.0") == 25);
  CHECK(io::parse_integer("9007199254740993") == 9007199254740993);
  CHECK_FALSE(io::parse_integer("9007199254740993.0"));
  CHECK_FALSE(io::parse_integer("25.5"));
  CHECK(io::parse_label("TRUE") == 1);
  CHECK_FALSE(io::parse_label("1e39"));
}

TEST_CASE("CSV output escapes names that a spreadsheet would evaluate") {
  CHECK(io::format_csv_cell("Toy Story") == "Toy Story");
  CHECK(io::format_csv_cell("-3") == "-3");
  CHECK(io::format_csv_cell("Heat, \"95\"") == R"("Heat, ""95""")");
  CHECK(io::format_csv_cell("=1+2") == "'=1+2");
  CHECK(io::format_csv_cell("-1+2") == "'-1+2");
  CHECK(io::format_csv_cell(" @SUM(A1)") == "\" '@SUM(A1)\"");
  CHECK(io::format_csv_cell("a;=1") == "\"a;'=1\"");
}

TEST_CASE("metrics of a worked example") {
  // Of the four pairs, the positive wins three and ties one.
  const std::array<float, 4> scores{0.25, 0.5, 0.5, 0.75};
  evaluate::ClassificationMetrics classes;
  CHECK_FALSE(classes.auc());
  classes.add(scores.data(), std::array<float, 4>{-1, 1, 0, 1}.data(), 4);
  CHECK(classes.auc() == 3.5 / 4);
  CHECK(classes.log_loss() == doctest::Approx(-std::log(0.75 * 0.5 * 0.5 * 0.75) / 4));
  classes.add(1, 0);
  CHECK(classes.auc() == 3.5 / 6);
  CHECK(std::isfinite(classes.log_loss()));

  evaluate::RegressionMetrics errors;
  errors.add(1, 2);
  errors.add(8, 1);
  CHECK(errors.rmse() == 5);
  CHECK(errors.mae() == 4);
}

}  // namespace
}  // namespace edgefm::testing
