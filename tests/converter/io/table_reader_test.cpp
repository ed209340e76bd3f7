#include "io/table_reader.h"

#include <doctest/doctest.h>

#include <format>
#include <random>

#include "support/temp_dir.h"

namespace edgefm::testing {
namespace {

// The header in brackets, then each row, with slashes between cells.
std::string parse_table(const std::string& text, const io::TableOptions& options = {}) {
  const testing::TempDir dir;
  io::TableReader table(dir.write("table", text), options);
  std::string shown = std::format("[{}]", join(table.layout().header, "/"));
  while (const io::TableCursor* row = table.next()) {
    for (size_t column = 0; column < row->get_cell_count(); ++column) {
      shown += std::format("{}{}", column == 0 ? ' ' : '/', row->get_cell(column));
    }
  }
  return shown;
}

TEST_CASE("all table dialects parse to the canonical table") {
  for (const char* text : {
           "id,name,n\n1,a,2\n3,b,4\n",
           "id;name;n\r\n1;a;2\r\n3;b;4",
           "id\tname\tn\n1\ta\t2\n3\tb\t4\n",
           "id|name|n\n1|a|2\n3|b|4\n",
           "id::name::n\n1::a::2\n3::b::4\n",
           "id   name n\n 1  a    2\n 3  b\t4 \n",
           " id , name , n \n1, a, 2\n3, b, 4\n",
           "\"id\",\"name\",\"n\"\n\"1\", \"a\",2\n3,\"b\",\"4\"\n",
           "\n\nid,name,n\n\n1,a,2\n,,\n  \n3,b,4\n,,\n",
           "# a, b, \"c\nid,name,n\n#note\n1,a,2\n# x, y, z\n3,b,4\n",
           "Sales report\n\nid,name,n\n1,a,2\n3,b,4\n",
           "Sales report,,\nMay 3, 2020\n,,\nid,name,n\n1,a,2\n3,b,4\n",
           "sep=;\nid;name;n\n1;a;2\n3;b;4\n",
           ",id,name,n\n0,1,a,2\n1,3,b,4\n",
           "Unnamed: 0,id,name,n\n0,1,a,2\n1,3,b,4\n",
           "id,name,n,\n1,a,2,\n3,b,4,,\n",
           "id,name,n\n1,a,2\nid,name,n\n3,b,4\n",
       }) {
    INFO(std::string(text));
    CHECK(parse_table(text) == "[id/name/n] 1/a/2 3/b/4");
    CHECK(parse_table(text, {io::TableOptions::Header::kDetect}) == "[id/name/n] 1/a/2 3/b/4");
  }
}

TEST_CASE("literal comment and quote characters in cells are preserved") {
  CHECK(parse_table("a,b\n#tag,12\" vinyl\n") == "[a/b] #tag/12\" vinyl");
  CHECK(parse_table("a,b\n\"x,\"\"y\"\"\n\nz\",\n") == "[a/b] x,\"y\"\n\nz/");
  CHECK(parse_table("a,b\nx|y|z,1\nx|y|z,2\n") == "[a/b] x|y|z/1 x|y|z/2");
  CHECK(parse_table("a;b\n1,5;2,5\n3,5;4,5\n") == "[a/b] 1,5/2,5 3,5/4,5");
  CHECK(parse_table("city\nNew York\nSan Jose\nLas Vegas\n") ==
        "[city] New York San Jose Las Vegas");
  CHECK(parse_table("genres\na|b\nc|d\ne|f\n") == "[genres] a|b c|d e|f");
}

TEST_CASE("a headerless table keeps all rows") {
  const io::TableOptions detect{io::TableOptions::Header::kDetect};
  CHECK(parse_table("1,2,3\n4,5,6\n", detect) == "[] 1/2/3 4/5/6");
  CHECK(parse_table("u1,i1,3\nu2,i2,4\n", detect) == "[] u1/i1/3 u2/i2/4");
  CHECK(parse_table("1,2x,3\n4,5,6\n", detect) == "[] 1/2x/3 4/5/6");
  CHECK(parse_table("u1,,,\nu2,1,2,3\n", detect) == "[] u1/// u2/1/2/3");
  CHECK(parse_table("y,0,1\n4,5,6\n", detect) == "[y/0/1] 4/5/6");
  CHECK(parse_table("1::\"A\" b, c::x|y\n", {io::TableOptions::Header::kAbsent, "::", false}) ==
        "[] 1/\"A\" b, c/x|y");
}

TEST_CASE("table errors report the line number") {
  using doctest::Contains;
  CHECK_THROWS_WITH(parse_table("a,b\n\"x\ny\",1\n1,2,3\n4,5\n"), Contains("line 4: 3 cells"));
  CHECK_THROWS_WITH(parse_table("a,b,c\n1,2,3\n1,2\n"), Contains("line 3: 2 cells"));
  CHECK_THROWS_WITH(parse_table("a,b\n1,2\n\"x,1\n3,4\n"), Contains("line 3: a quotation mark"));
  CHECK_THROWS_WITH(parse_table("a,b\n\"x\" y,1\n"), Contains("line 2: a quotation mark"));
  CHECK_THROWS_WITH(parse_table("\n"), Contains("no header"));
  // R leaves the row names out of the header; the first row must not be taken for it.
  CHECK_THROWS_WITH(parse_table("a,b\nr1,1,2\nr2,3,4\nr3,5,6\n"), Contains("line 2: 3 cells"));
}

TEST_CASE("quoted line breaks are preserved across block boundaries") {
  std::mt19937 random(3);
  std::string text = "n,cell\n";
  std::string expected = "[n/cell]";
  for (int row = 0; row < 8000; ++row) {
    std::string cell = "<";
    for (size_t n = random() % 90; n > 0; --n) cell += "a,\"\n"[random() % 4];
    text += std::format("{},{}\n", row, io::format_csv_cell(cell + ">"));
    expected += std::format(" {}/{}>", row, cell);
  }
  CHECK((parse_table(text) == expected));
}

}  // namespace
}  // namespace edgefm::testing
