#include "cli/options.h"

#include <format>
#include <variant>

namespace edgefm::cli {
namespace {

// Registers an option with CLI11, by the type of its target.
struct OptionRegistrar {
  CLI::App* command;
  std::string flag;
  std::string help;

  template <typename Number>
  CLI::Option* operator()(Number* value) const {
    return command->add_option(flag, *value, help);
  }

  CLI::Option* operator()(bool* value) const { return command->add_flag(flag, *value, help); }

  CLI::Option* operator()(std::vector<uint32_t>* values) const {
    return command->add_option(flag, *values, help)->delimiter(',')->allow_extra_args(false);
  }

  CLI::Option* operator()(options::NegatedFlag target) const {
    return command->add_flag_callback(
        "--no-" + flag.substr(2), [target] { *target.value = false; }, help);
  }

  CLI::Option* operator()(options::ColumnName target) const {
    return command->add_option(flag, *target.value, help);
  }

  CLI::Option* operator()(options::Separator target) const {
    return command->add_option(flag, *target.value, help)->transform([](const std::string& text) {
      return text == "\\t" ? "\t" : text;
    });
  }

  CLI::Option* operator()(const options::Choice& choice) const {
    return command->add_option_function<std::string>(flag, choice.select, help)
        ->check(CLI::IsMember(choice.names));
  }

  CLI::Option* operator()(options::RoleColumns target) const {
    const auto assign_role = [target](const std::vector<std::string>& names) {
      for (const std::string& name : names) {
        if (target.roles->try_emplace(name, target.role).first->second != target.role) {
          fail("column {} is given two roles", quote_excerpt(name));
        }
      }
    };
    return command->add_option_function<std::vector<std::string>>(flag, assign_role, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("A,B");
  }

  CLI::Option* operator()(options::InputTable target) const { return add_path(target.source); }
  CLI::Option* operator()(options::InputModel target) const { return add_path(target.source); }

  template <typename Source>
  CLI::Option* add_path(std::optional<Source>* source) const {
    const auto set_path = [source](const std::string& path) {
      if (!path.empty()) *source = path;
    };
    return command->add_option_function<std::string>(flag, set_path, help)->type_name("FILE");
  }
};

}  // namespace

void add_options(CLI::App& command, const options::OptionList& list) {
  for (const options::Option& option : list) {
    if (!option.is_in_command) continue;
    const std::string flag = option.short_name.empty()
                                 ? std::format("--{}", option.name)
                                 : std::format("-{},--{}", option.short_name, option.name);
    CLI::Option* const added =
        std::visit(OptionRegistrar{&command, flag, std::string(option.help)}, option.target);
    if (option.range) added->check(CLI::Range(option.range->first, option.range->second));
    if (option.shows_default) added->capture_default_str();
    if (!option.group.empty()) added->group(std::string(option.group));
  }
}

void add_top_options(CLI::App& command, uint32_t& top, std::vector<std::string>& excluded) {
  command.add_option("--top", top, "Items in each list")
      ->check(CLI::Range(1, INT32_MAX))
      ->capture_default_str();
  command.add_option("--exclude", excluded, "An item's id to leave out; may be repeated")
      ->allow_extra_args(false);
}

}  // namespace edgefm::cli
