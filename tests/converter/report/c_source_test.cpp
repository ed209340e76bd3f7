#include <doctest/doctest.h>

#include "base/output_file.h"
#include "serialize/pack.h"
#include "support/run_command.h"
#include "support/shop_model.h"
#include "support/temp_dir.h"

namespace edgefm::testing {
namespace {

std::string write_model(const TempDir& dir, const model::FloatModel& model) {
  const serialize::Image image = serialize::pack(model, {format::Precision::Int8});
  return dir.write("model.efm", make_bytes_view(image.data(), image.size));
}

TEST_CASE(
    "special characters in field names give distinct constants in C and C++ that compile and hold "
    "the bytes") {
  model::FloatModel model = make_shop_model();
  const model::Field prototype = model.fields[0];
  model.fields[0].name = "user id";
  for (const char* name : {"user_id", "USER_ID", "count", "*/ #error /*", "a\\\n#error", "b?\?/",
                           "\xe5\xb9\xb4\xe9\xbd\xa2", "9", "%s{}\""}) {
    model.fields.push_back(prototype);
    model.fields.back().name = name;
  }
  const TempDir dir;
  const std::string path = write_model(dir, model);
  REQUIRE(run_command({EDGEFM_COMMAND, "embed", path, "-o", dir.path("my-shop.c"), "--section",
                       ".rodata.shop"})
              .status == 0);
  const std::string program = dir.write("main.c", R"(
    #include <stdio.h>
    #include "my-shop.h"
    int main(void) {
      my_shop_scratch scratch;
      fwrite(my_shop_bytes, 1, MY_SHOP_SIZE, stdout);
      return (size_t)my_shop_bytes % 16 || (size_t)&scratch % 16 || MY_SHOP_FIELD_COUNT != 12 ||
             MY_SHOP_FIELD_USER_ID != 3 || MY_SHOP_FIELD_USER_ID_0 != 0 || MY_SHOP_FIELD_PRICE != 2;
    })");
  for (const auto& [language, standard] : {std::pair{"c", "-std=c99"}, {"c++", "-std=c++11"}}) {
    const CommandResult compiled = run_command(
        {"/usr/bin/env", "cc", "-x", language, standard, "-Wall", "-Wextra", "-pedantic", "-Werror",
         std::string("-I") + EDGEFM_FIXTURES + "/../../runtime/include", program,
         dir.path("my-shop.c"), "-o", dir.path("main")});
    REQUIRE_MESSAGE(compiled.status == 0, compiled.err);
    const CommandResult result = run_command({dir.path("main")});
    CHECK(result.status == 0);
    CHECK(result.out == read_file(path));
  }
}

TEST_CASE("embed replaces its own header, and never another") {
  const TempDir dir;
  const std::vector<std::string> command{
      EDGEFM_COMMAND, "embed", write_model(dir, make_shop_model()), "-o", dir.path("model.c")};
  CHECK(run_command(command).status == 0);
  CHECK(run_command(command).status == 0);
  const std::string header = dir.write("model.h", "int mine;\n");
  CHECK(contains(run_command(command).err, "did not write this file"));
  CHECK(read_file(header) == "int mine;\n");
}

TEST_CASE("embed refuses what would not compile, and writes nothing") {
  const TempDir dir;
  const std::string model = write_model(dir, make_shop_model());
  const auto error = [&](const std::string& source, const char* output, const char* option) {
    const CommandResult result =
        run_command({EDGEFM_COMMAND, "embed", source, "-o", dir.path(output), option});
    CHECK(result.status == 1);
    CHECK(dir.file_count() == 1);
    return result.err;
  };
  CHECK(contains(error(model, "m.h", "--name=m"), "must end in .c"));
  CHECK(contains(error(model, "a\"b.c", "--name=m"), "not valid in an #include"));
  CHECK(contains(error(model, "2024.c", "--section=.m"), "give --name"));
  CHECK(contains(error(model, "m.c", "--name=a;b"), "cannot start C identifiers"));
  CHECK(contains(error(model, "m.c", "--name=edgefm"), "clash"));
  CHECK(contains(error(model, "m.c", "--section=a\")"), "--section"));
  CHECK(contains(error(dir.path("absent.efm"), "m.c", "--name=m"), "absent.efm"));
}

}  // namespace
}  // namespace edgefm::testing
