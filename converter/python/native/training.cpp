#include <algorithm>
#include <functional>
#include <optional>
#include <variant>

#include "native/imported_table.h"
#include "native/model.h"
#include "native/options.h"
#include "options/training_options.h"
#include "serialize/pack.h"
#include "trainers/fm/train.h"
#include "trainers/rfgf/rfgf.h"

namespace edgefm::python {
namespace {

using Roles = std::map<std::string, features::Role>;

Roles take_roles(KeywordOptions& keywords) {
  Roles roles;
  const nb::object mapping = keywords.take_object("roles");
  if (mapping.is_none()) return roles;
  if (!nb::hasattr(mapping, "items")) {
    fail("roles must map column names to roles, not be {}", nb::repr(mapping).c_str());
  }
  for (const nb::handle item : mapping.attr("items")()) {
    const nb::object name = item[0];
    roles[nb::cast<std::string>(nb::str(name))] = parse_enum<features::Role>(
        item[1], "a role",
        {"category", "number", "buckets", "list", "ignore", "datetime", "log_count"});
  }
  return roles;
}

// Reads the tables of one training call, each of which is a path or a mapping of columns.
class SourceReader {
 public:
  SourceReader(const nb::dict& sources, const io::TextFormat& text_format)
      : sources_(sources), text_format_(text_format) {}

  // Columns whose role is kIgnore may have any type.
  std::optional<io::RowSource> read_rows(const char* name, const Roles& roles) {
    return read_source(name, [&](ImportedTable& source) {
      for (size_t index = 0; index < source.table.columns.size(); ++index) {
        const auto role = roles.find(source.table.columns[index].name);
        if (role == roles.end() || role->second != features::Role::kIgnore)
          source.import_column(index);
      }
    });
  }

  // Columns other than user, item and rating may have any type.
  std::optional<io::RowSource> read_ratings(const char* name, const io::RatingColumnNames& names) {
    return read_source(name, [&](ImportedTable& source) {
      const auto [user, item, rating] = io::find_rating_columns(source.sample_layout(), names);
      for (const size_t index : {user, item, rating.value_or(user)}) source.import_column(index);
    });
  }

  // A path or a native Model.
  std::optional<features::ModelSource> read_model(const char* name) const {
    if (!sources_.contains(name)) return std::nullopt;
    if (std::filesystem::path path; nb::try_cast(sources_[name], path)) return path.string();
    return nb::cast<const Model&>(sources_[name]).loaded.image();
  }

 private:
  std::optional<io::RowSource> read_source(
      const char* name, const std::function<void(ImportedTable&)>& import_columns) {
    if (!sources_.contains(name)) return std::nullopt;
    if (std::filesystem::path path; nb::try_cast(sources_[name], path)) return path.string();
    ImportedTable source(sources_[name], name, storage_, text_format_);
    import_columns(source);
    source.fill_remaining_columns();
    return std::move(source.table);
  }

  nb::dict sources_;
  io::TextFormat text_format_;
  ColumnStorage storage_;
};

// Also runs pending signal handlers for each line, so that Ctrl-C stops the training.
std::function<void(std::string_view)> make_logger(nb::handle log) {
  return [log](std::string_view line) {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    log(to_str(options::translate_to_python(line)));
  };
}

nb::bytes train_and_pack(const std::function<model::FloatModel()>& train) {
  const serialize::Image image = [&] {
    const nb::gil_scoped_release released;
    return serialize::pack(train(), {});
  }();
  return nb::bytes(image.data(), image.size);
}

nb::bytes train(nb::handle kind, const nb::dict& sources, const nb::dict& arguments,
                nb::handle log) {
  fm::TrainOptions options;
  options.architecture = parse_enum<fm::Architecture>(kind, "the model", {"fm", "ffm", "deepfm"});
  options.log = make_logger(log);
  KeywordOptions keywords(arguments);
  keywords.take_options(options::bind_fm_options(options));
  options.roles = take_roles(keywords);
  keywords.require_consumed(fm::get_architecture_name(options.architecture));

  SourceReader reader(sources, options.text_format);
  io::RowSource data = reader.read_rows("data", options.roles).value();
  options.validation_rows = reader.read_rows("validation_rows", options.roles);
  options.items = reader.read_rows("items", options.roles);
  options.init_model = reader.read_model("init_model");
  return train_and_pack([&] {
    if (const auto* path = std::get_if<std::string>(&data))
      return fm::train_on_file(*path, options);
    return fm::train_on_table(std::get<io::Table>(std::move(data)), options);
  });
}

nb::bytes train_rfgf(const nb::dict& sources, const nb::dict& arguments, nb::handle log) {
  rfgf::RfgfOptions options;
  options.log = make_logger(log);
  KeywordOptions keywords(arguments);
  keywords.take_options(options::bind_rfgf_options(options));
  options.roles = take_roles(keywords);
  keywords.require_consumed("RFGF");

  SourceReader reader(sources, options.text_format);
  options.init_model = reader.read_model("init_model");
  const rfgf::RfgfData<io::RowSource> data{reader.read_ratings("data", options.columns).value(),
                                           reader.read_rows("users", options.roles),
                                           reader.read_rows("items", options.roles),
                                           reader.read_ratings("test", options.columns)};
  return train_and_pack([&] { return rfgf::train_rfgf_on_sources(data, options); });
}

}  // namespace

void bind_training(nb::module_& module) {
  module.def("train", &train);
  module.def("train_rfgf", &train_rfgf);
}

}  // namespace edgefm::python
