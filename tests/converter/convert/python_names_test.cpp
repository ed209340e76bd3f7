#include "options/python_names.h"

#include <doctest/doctest.h>

namespace edgefm::testing {
namespace {

using options::translate_to_python;

TEST_CASE("option names in a message become Python arguments") {
  CHECK(translate_to_python("--min-count needs --rows.") == "`min_count` needs `rows`.");
  CHECK(translate_to_python("the user's rows (--expect), or the item's --id") ==
        "the user's rows (`expected`), or the item's `item_ids`");
  CHECK(translate_to_python("give\n  --weight-column, --no-refit") ==
        "give\n  `weight_column`, `refit=False`");
  CHECK(translate_to_python("use --log-count") == "use `roles={...: \"log_count\"}`");
}

TEST_CASE("quoted text, paths and unknown options are not translated") {
  for (const char* message :
       {R"(column "a --label b")", R"("a \" --label b")", "field 'a --rows b'",
        "data/--rows: line 1", "--rows.csv: line 1", "--no-norm", "...", "\"", ""}) {
    CHECK(translate_to_python(message) == message);
  }
}

}  // namespace
}  // namespace edgefm::testing
