#include "convert/patch_files.h"
#include "native/bindings.h"

namespace edgefm::python {

void bind_patches(nb::module_& module) {
  using Path = const std::filesystem::path&;
  module.def(
      "write_patch",
      [](Path old_path, Path new_path, Path output_path) {
        return convert::write_patch(old_path, new_path, output_path).patch_size;
      },
      nb::call_guard<nb::gil_scoped_release>());
  module.def(
      "write_patched_model",
      [](Path old_path, Path patch_path, Path output_path) {
        return convert::write_patched_model(old_path, patch_path, output_path).model_size;
      },
      nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace edgefm::python
