// edgefm._native. Its Python types are in edgefm/_native.pyi.
#include <exception>

#include "native/bindings.h"
#include "options/python_names.h"

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace edgefm::python;
  module.attr("version") = EDGEFM_VERSION;

  PyObject* error_type = PyErr_NewExceptionWithDoc(
      "edgefm.Error", "A failure that the caller can act on. No file has been changed.",
      PyExc_ValueError, nullptr);
  module.attr("Error") = nb::handle(error_type);
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const edgefm::Error& error) {
          PyErr_SetObject(static_cast<PyObject*>(type),
                          to_str(edgefm::options::translate_to_python(error.what())).ptr());
        }
      },
      error_type);

  bind_model(module);
  bind_ranking(module);
  bind_evaluation(module);
  bind_fast_path(module);
  bind_conversion(module);
  bind_patches(module);
  bind_training(module);
  bind_new_user(module);
}
