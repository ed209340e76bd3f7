// A typed option, bound to the variable that it sets. The command registers it with its argument
// parser, and Python reads it from keyword arguments.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "features/initial_model.h"
#include "features/role.h"
#include "io/training_table.h"

namespace edgefm::options {

// The command has the flag --no-NAME, and Python the boolean NAME.
struct NegatedFlag {
  bool* value;
};

// Python also accepts an integer, which a DataFrame's column name may be.
struct ColumnName {
  std::string* value;
};

// The command also accepts the two characters \t for a tab.
struct Separator {
  std::string* value;
};

struct Choice {
  std::vector<std::string> names;
  std::function<void(const std::string& name)> select;  // receives one of `names`
};

// The command takes the columns that have `role`. Python takes all roles in one mapping, `roles`.
struct RoleColumns {
  std::map<std::string, features::Role>* roles;
  features::Role role;
};

// The command takes a path. Python takes a path or a table, which it passes with the training data.
struct InputTable {
  std::optional<io::RowSource>* source;
};

// The command takes a path. Python takes a path or a Model, which it passes with the training data.
struct InputModel {
  std::optional<features::ModelSource>* source;
};

using Target = std::variant<bool*, uint32_t*, uint64_t*, double*, std::optional<uint32_t>*,
                            std::optional<float>*, std::vector<uint32_t>*, NegatedFlag, ColumnName,
                            Separator, Choice, RoleColumns, InputTable, InputModel>;

struct Option {
  std::string_view name;  // with hyphens between words, and no leading dashes
  Target target;
  std::string_view help;

  // These apply only to the command.
  std::string_view short_name{};
  std::string_view group{};
  std::optional<std::pair<int, int>> range{};  // inclusive
  bool shows_default = false;
  bool is_in_command = true;
};

using OptionList = std::vector<Option>;

}  // namespace edgefm::options
