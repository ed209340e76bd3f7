#include "base/output_file.h"
#include "convert/convert.h"
#include "native/description.h"
#include "native/model.h"
#include "options/convert_options.h"
#include "options/python_names.h"
#include "report/conversion_output.h"

namespace edgefm::python {
namespace {

// `source` is a path, a Model or a description; `model_path` is the file of a Model, or empty.
// Returns the report as text and as JSON.
nb::tuple convert(nb::handle source, const std::filesystem::path& model_path,
                  const std::filesystem::path& output,
                  const std::vector<std::pair<std::string, std::string>>& settings,
                  const Rows* rows, const Vector<float>& labels, const Vector<double>& expected,
                  const model::Catalogue* items) {
  convert::ConvertOptions options;
  for (const auto& [name, value] : settings) options::set_convert_option(options, name, value);
  options.output_path = output.string();
  // Python only records a signal while native code runs; this runs its handler.
  options.check_interrupt = [] {
    const nb::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };

  evaluate::Sample sample;
  if (rows != nullptr) sample.rows = rows->batch;
  sample.rows.labels = copy_to_vector(labels);
  sample.expected = copy_to_vector(expected);

  std::filesystem::path path;
  const bool is_file = nb::try_cast(source, path);
  model::FloatModel model;
  const Model* const opened =
      nb::isinstance<Model>(source) ? &nb::cast<const Model&>(source) : nullptr;
  if (opened == nullptr && !is_file) model = read_description(source);
  if (items != nullptr) model.catalogue = *items;
  convert::Conversion conversion = [&] {
    const nb::gil_scoped_release released;
    if (opened != nullptr) {
      return convert::convert_loaded(opened->loaded, model_path.string(), options,
                                     std::move(sample), std::move(model.catalogue));
    }
    return is_file ? convert::convert_file(path.string(), options, std::move(sample))
                   : convert::convert(std::move(model), options, std::move(sample));
  }();
  for (std::string& note : conversion.notes) note = options::translate_to_python(note);
  report::write_conversion(conversion, options, (is_file ? path : model_path).string());
  return nb::make_tuple(
      to_str(options::translate_to_python(report::format_conversion_text(conversion))),
      to_str(report::format_conversion_json(conversion)));
}

}  // namespace

void bind_conversion(nb::module_& module) {
  using namespace nb::literals;
  module.def("convert", &convert, "source"_a, "model_path"_a, "output"_a, "settings"_a,
             "rows"_a.none(), "labels"_a, "expected"_a, "items"_a.none());

  using Paths = std::vector<std::filesystem::path>;
  module.def("check_output", [](const std::filesystem::path& output, const Paths& inputs) {
    check_outputs({output.string()}, {inputs.begin(), inputs.end()});
  });
  module.def("write_output", [](const std::filesystem::path& output, const nb::bytes& bytes) {
    write_outputs({{output.string(), {bytes.c_str(), bytes.size()}}}, {});
  });
}

}  // namespace edgefm::python
