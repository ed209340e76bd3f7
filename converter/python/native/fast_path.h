// `Model.predict` and `Model.rank` for small, plain inputs. The fast path reports no error of its
// own: it declines any call that is unusual or invalid, and the general path then repeats it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "native/model.h"

namespace edgefm::python {

// Validated options. The objects are borrowed, and None by default.
struct FastOptions {
  bool raw = false;
  bool encoded = false;
  bool ignores_unknown = false;
  PyObject* fields = Py_None;
  // For ranking.
  uint32_t top = 10;
  PyObject* exclude = Py_None;
};

// One for each edgefm.Model. Its members require the GIL, and threads may share it. They return a
// null object or throw an Error to decline a call.
class FastPath {
 public:
  // The model must outlive it.
  explicit FastPath(const Model& model);
  FastPath(const FastPath&) = delete;
  FastPath& operator=(const FastPath&) = delete;
  ~FastPath();

  // Returns the scores. Sets `unknown` if there are unknown values to report.
  nb::object predict(PyObject* rows, const FastOptions& options, std::string& unknown);
  // For one context. `ranker` is a _native.Ranker. Returns ranking_type(items, scores).
  nb::object rank(PyObject* context, nb::handle ranker, const FastOptions& options,
                  nb::handle ranking_type);

 private:
  struct Workspace;
  class WorkspaceLease;

  const Model* model_;
  bool is_rating_model_;
  // A call removes its workspace from the pool, since another may start whenever it releases the
  // GIL or runs Python code.
  std::vector<std::unique_ptr<Workspace>> idle_workspaces_;
  size_t workspace_count_ = 0;
};

}  // namespace edgefm::python
