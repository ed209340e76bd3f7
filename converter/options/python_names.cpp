#include "options/python_names.h"

#include <algorithm>
#include <format>

#include "options/convert_options.h"
#include "options/training_options.h"

namespace edgefm::options {
namespace {

// From an option, with its dashes, to the text that replaces it.
using TranslationMap = std::map<std::string, std::string, std::less<>>;

TranslationMap build_translations() {
  TranslationMap translations{{"--expect", "`expected`"}, {"--id", "`item_ids`"}};
  const auto add_keyword = [&](std::string_view name) {
    translations.emplace(std::format("--{}", name), std::format("`{}`", to_python_keyword(name)));
  };
  for (const ConvertOption& option : get_convert_options()) add_keyword(option.name);

  fm::TrainOptions fm_settings;
  rfgf::RfgfOptions rfgf_settings;
  OptionList training_options = bind_fm_options(fm_settings);
  training_options.append_range(bind_rfgf_options(rfgf_settings));
  for (const Option& option : training_options) {
    const std::string keyword = to_python_keyword(option.name);
    if (std::holds_alternative<RoleColumns>(option.target)) {
      translations.emplace(std::format("--{}", option.name),
                           std::format("`roles={{...: \"{}\"}}`", keyword));
    } else if (std::holds_alternative<NegatedFlag>(option.target)) {
      translations.emplace(std::format("--no-{}", option.name), std::format("`{}=False`", keyword));
    } else {
      add_keyword(option.name);
    }
  }
  return translations;
}

// The length of the quoted string that starts `text`, or 0 if none does. It ends on the same line.
size_t measure_quoted_prefix(std::string_view text) {
  if (text[0] != '"' && text[0] != '\'') return 0;
  for (size_t i = 1; i < text.size() && text[i] != '\n'; ++i) {
    if (text[i] == text[0]) return i + 1;
    if (text[i] == '\\') ++i;
  }
  return 0;
}

}  // namespace

std::string to_python_keyword(std::string_view option_name) {
  std::string keyword(option_name);
  std::ranges::replace(keyword, '-', '_');
  return keyword;
}

std::string translate_to_python(std::string_view message) {
  static const TranslationMap translations = build_translations();
  std::string translated;
  while (!message.empty()) {
    // A token is a quoted string, a word, or one delimiter.
    size_t length = measure_quoted_prefix(message);
    if (length == 0) length = std::max<size_t>(message.find_first_of(" \n(\""), 1);
    const std::string_view token = message.substr(0, length);
    message.remove_prefix(token.size());

    const std::string_view word = token.substr(0, token.find_last_not_of(".,:;)") + 1);
    const auto found = translations.find(word);
    translated += found == translations.end() ? word : std::string_view(found->second);
    translated += token.substr(word.size());
  }
  return translated;
}

}  // namespace edgefm::options
