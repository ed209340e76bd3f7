#include <memory>
#include <string>

#include "base/output_file.h"
#include "cli/commands.h"
#include "convert/convert.h"
#include "options/convert_options.h"
#include "report/conversion_output.h"

namespace edgefm::cli {
namespace {

struct ConvertArguments {
  std::string source;
  convert::ConvertOptions options;
  bool json = false;
};

void add_convert_option(CLI::App& command, const options::ConvertOption& spec,
                        convert::ConvertOptions& options) {
  const std::string flag = "--" + std::string(spec.name);
  const std::string help(spec.help);
  const auto set = [&options, &spec](const std::string& value) {
    options::set_convert_option(options, spec.name, value);
  };
  CLI::Option* option = nullptr;
  if (spec.value_name.empty()) {
    option = command.add_flag_callback(flag, [set] { set("true"); }, help);
  } else {
    option = command.add_option_function<std::string>(flag, set, help)
                 ->type_name(std::string(spec.value_name));
    if (spec.name == "field-precision") option->join(',');
  }
  option->group(std::string(spec.group));
}

}  // namespace

void add_convert_command(CLI::App& app) {
  const auto arguments = std::make_shared<ConvertArguments>();
  CLI::App& command = *app.add_subcommand(
      "convert", "Turn a trained model into an .efm, and measure what that cost");
  command
      .add_option("SOURCE", arguments->source, "A libFM, libffm or xLearn model, or an f32 .efm")
      ->required()
      ->type_name("");
  command.add_option("-o,--output", arguments->options.output_path, "The .efm to write")
      ->required()
      ->type_name("FILE")
      ->check([](const std::string& path) {
        return path.empty() || path == "-" ? "it must name a file" : "";
      });
  command.add_flag("--json", arguments->json, "Print the figures as JSON");
  for (const options::ConvertOption& spec : options::get_convert_options())
    add_convert_option(command, spec, arguments->options);
  command.footer(
      "Examples:\n"
      "  edgefm convert model.bin -o model.efm --rows test.txt --expect predictions.txt\n"
      "  edgefm convert model.libfm -o model.efm --task regression --clamp 1,5\n"
      "  edgefm convert f32.efm -o small.efm --rows test.csv --max-size 64KB --report cost.html");
  command.callback([arguments] {
    const convert::Conversion conversion =
        convert::convert_file(arguments->source, arguments->options);
    report::write_conversion(conversion, arguments->options, arguments->source);
    write_stdout(arguments->json ? report::format_conversion_json(conversion)
                                 : report::format_conversion_text(conversion));
  });
}

}  // namespace edgefm::cli
