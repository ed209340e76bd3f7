#include "convert/compatibility.h"

#include <doctest/doctest.h>

#include "serialize/pack.h"
#include "support/run_command.h"
#include "support/shop_model.h"

namespace edgefm::testing {
namespace {

// The error, or else the notes, on replacing `deployed`.
std::string check_replacement(const model::FloatModel& next,
                              const model::FloatModel& deployed = make_shop_model(),
                              format::Precision precision = format::Precision::Int8) {
  try {
    std::string notes = "compatible.";
    for (const std::string& note : convert::require_compatible(
             {serialize::pack(next, {precision}), "new"},
             {serialize::pack(deployed, {format::Precision::Int8}), "old"}, "old.efm")) {
      notes += " " + note;
    }
    return notes;
  } catch (const Error& error) {
    return error.what();
  }
}

model::FloatModel make_list_model(uint32_t k) {
  model::FloatModel model = make_shop_model(k);
  model.fields[1].kind = format::FieldKind::List;
  return model;
}

TEST_CASE("a retrained model is compatible, with a note if its ids moved") {
  model::FloatModel next = make_shop_model();
  next.bias = 2;
  CHECK(check_replacement(next) == "compatible.");
  next.fields[0].encoder.strings[0].first = "abe";
  CHECK(contains(check_replacement(next), "compatible. ids are not numbered as in old.efm"));
}

TEST_CASE("an incompatible model's error names the cause") {
  model::FloatModel renamed = make_shop_model();
  renamed.fields[1].name = "product";
  CHECK(check_replacement(renamed) ==
        "old.efm: the new model cannot replace this one: field 1 is \"product\" (category of "
        "integers), but was \"item\" (category of integers)");
  CHECK(contains(check_replacement(make_shop_model(), make_shop_model(), format::Precision::F32),
                 "runtime parts (f32)"));
  CHECK(contains(check_replacement(make_list_model(64), make_list_model(4)),
                 "bytes of scratch, up from"));
  CHECK(check_replacement(make_list_model(4), make_list_model(64)) == "compatible.");
}

}  // namespace
}  // namespace edgefm::testing
