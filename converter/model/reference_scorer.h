// The oracle: a slow, double-precision scorer that shares no arithmetic with the runtime.
#pragma once

#include <cstdint>
#include <vector>

#include "edgefm/score.h"
#include "model/float_model.h"

namespace edgefm::model {

// The contribution of one entry, or of one pooled list.
struct Term {
  uint32_t field = 0;
  uint32_t entry = 0;  // its position in the row; for a list, that of the first item
  double linear = 0;
  std::vector<double> factors;
};

// The parts of a raw score, with normalization applied.
struct ScoreParts {
  double bias = 0;
  double linear = 0;
  double pairs = 0;
  double mlp = 0;

  double raw() const { return bias + linear + pairs + mlp; }
};

// A row as the model sees it. Unknown entries are mapped or left out.
class ReferenceRow {
 public:
  ReferenceRow(const FloatModel& model, const edgefm_row& row);

  const std::vector<Term>& terms() const { return terms_; }
  // What a term, or a pair of terms, adds to the raw score.
  double linear(const Term& term) const { return term.linear * linear_scale_; }
  double pair(const Term& a, const Term& b) const;
  ScoreParts parts() const;

 private:
  struct Entry {
    uint32_t field;
    uint32_t position;
    uint32_t id;
    double value;
  };

  const Field& get_field(uint32_t field) const;
  Term make_term(const Entry& entry) const;
  Term pool(std::vector<Entry> items) const;
  double mlp() const;

  const FloatModel* model_;
  std::vector<Entry> entries_;  // those outside lists
  std::vector<Term> terms_;
  double linear_scale_ = 1;
  double pair_scale_ = 1;
};

double compute_reference_raw(const FloatModel& model, const edgefm_row& row);

// Link, then clamp.
double compute_reference_prediction(const FloatModel& model, double raw);

}  // namespace edgefm::model
