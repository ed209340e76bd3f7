// Keyword arguments that Python passes on as a dict.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <variant>

#include "base/text.h"
#include "io/rating_columns.h"
#include "io/text_format.h"
#include "native/bindings.h"
#include "options/python_names.h"
#include "options/reading_options.h"

namespace edgefm::python {

// Reads keyword arguments, each of which has to be consumed. None selects the default.
class KeywordOptions {
 public:
  // Copies `options`, which is a dict or None.
  explicit KeywordOptions(nb::handle options) {
    if (!options.is_none()) remaining_.update(options);
  }

  nb::object take_object(const char* name) { return remaining_.attr("pop")(name, nb::none()); }

  template <typename Option>
  void take_value(const char* name, Option& option) {
    const nb::object value = take_object(name);
    if (!value.is_none() && !nb::try_cast(value, option)) {
      fail("{} cannot be {}", name, nb::repr(value).c_str());
    }
  }

  void take_options(const options::OptionList& list) {
    for (const options::Option& option : list) {
      const std::string keyword = options::to_python_keyword(option.name);
      std::visit([&](const auto& target) { take_target(keyword.c_str(), target); }, option.target);
    }
  }

  void require_consumed(std::string_view owner) const {
    for (const auto item : remaining_) {
      fail("{} has no option {}", owner, nb::repr(item.first).c_str());
    }
  }

 private:
  template <typename Value>
  void take_target(const char* name, Value* value) {
    take_value(name, *value);
  }
  void take_target(const char* name, options::NegatedFlag flag) { take_value(name, *flag.value); }
  void take_target(const char* name, options::Separator text) { take_value(name, *text.value); }

  void take_target(const char* name, options::ColumnName column) {
    const nb::object value = take_object(name);
    if (value.is_none()) return;
    const bool is_name = nb::isinstance<nb::str>(value) || PyIndex_Check(value.ptr()) != 0;
    if (!is_name || !nb::try_cast(nb::str(value), *column.value)) {
      fail("{} must be a column's name, not {}", name, nb::repr(value).c_str());
    }
  }

  void take_target(const char* name, const options::Choice& choice) {
    const nb::object value = take_object(name);
    if (value.is_none()) return;
    const std::string text = nb::str(value).c_str();
    if (!std::ranges::contains(choice.names, text)) {
      fail("{} is one of {}, not '{}'", name, join(choice.names, ", "), text);
    }
    choice.select(text);
  }

  // These have no keyword of their own; see their declarations.
  static void take_target(const char* /*name*/, options::RoleColumns /*columns*/) {}
  static void take_target(const char* /*name*/, options::InputTable /*table*/) {}
  static void take_target(const char* /*name*/, options::InputModel /*model*/) {}

  nb::dict remaining_;
};

// edgefm.inputs.ReadOptions, to which ranking may add `has_optional_columns`.
struct ReadOptions {
  // `options` is a dict or None.
  explicit ReadOptions(nb::handle options) {
    if (options.is_none() || nb::len(options) == 0) return;
    KeywordOptions keywords(options);
    keywords.take_options(options::bind_rating_column_options(rating_columns));
    keywords.take_value("has_optional_columns", rating_columns.are_optional);
    keywords.take_options(options::bind_text_format_options(text_format));
  }

  io::RatingColumnNames rating_columns;
  io::TextFormat text_format;
};

}  // namespace edgefm::python
