#include "inference/new_user.h"

#include <nlohmann/json.hpp>

#include "base/text_table.h"
#include "features/items.h"
#include "native/column_import.h"
#include "native/model.h"
#include "report/json_text.h"

namespace edgefm::python {
namespace {

// Formats one id or a collection of ids. `name` is the argument's.
std::vector<std::string> format_ids(nb::handle ids, std::string_view name) {
  ColumnStorage storage;
  const io::TableColumn column = import_column(ids, storage, {name, false}).column;
  if (column.has_lists()) fail("{} must be a value or a flat collection of values", name);
  std::vector<std::string> texts(column.size());
  for (size_t row = 0; row < texts.size(); ++row) {
    texts[row] = features::format_id(column.get_value(row));
    if (texts[row].contains('\0')) fail("{}: a value contains a null character", name);
  }
  return texts;
}

}  // namespace

void bind_new_user(nb::module_& module) {
  module.def("format_ids", &format_ids, nb::arg("ids").none(), nb::arg("name"));
  nb::class_<inference::NewUser>(module, "NewUser")
      .def("__init__", [](inference::NewUser* user,
                          const Model& model) { new (user) inference::NewUser(model.loaded); })
      .def("add_trait", &inference::NewUser::add_trait)
      .def("add_rating", &inference::NewUser::add_rating)
      .def("knows", &inference::NewUser::knows)
      .def("rating_count", &inference::NewUser::rating_count)
      .def("state",
           [](const inference::NewUser& user) {
             return nb::bytes(user.state().data(), user.state().size());
           })
      .def("restore", [](inference::NewUser& user,
                         const nb::bytes& state) { user.restore({state.c_str(), state.size()}); })
      .def("vector", [](const inference::NewUser& user) { return to_numpy(user.vector()); })
      .def("predict",
           [](const inference::NewUser& user, const std::vector<std::string>& items) {
             return to_numpy(user.predict(items));
           })
      .def("explain", [](const inference::NewUser& user, const std::string& item) {
        return report::format_json_line(inference::make_explanation_json(user.explain(item)));
      });
}

}  // namespace edgefm::python
