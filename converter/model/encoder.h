#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "format.h"

namespace edgefm::model {

// See format::HistoryRule.
struct HistoryWeights {
  float decay = 1;
  float min_weight = 0;
};

// How one field turns a raw value, or a list of them, into entries.
struct Encoder {
  static constexpr std::pair<double, double> kNoClip{-HUGE_VAL, HUGE_VAL};

  format::EncoderKind kind = format::EncoderKind::None;
  std::vector<std::pair<std::string, uint32_t>> strings;  // value and id, in any order
  // Instead of `strings`, where their text is dropped: the vocabulary as a file stores it.
  std::string fingerprint_vocabulary;
  // The stored vocabulary of an earlier model, whose slots are kept where possible. May be empty.
  std::string deployed_vocabulary;
  std::vector<std::pair<int64_t, uint32_t>> integers;
  std::vector<std::pair<double, uint32_t>> numbers;
  bool rounds_to_float32 = false;  // Numbers: a value is first rounded to float32
  bool wraps_to_int32 = false;     // Strings, Hash: an integer is first cast to int32
  std::vector<double> edges;       // ascending
  uint32_t first_id = 0;
  double period = 0;                 // Buckets: if positive, a value is first reduced modulo this
  bool log_transform = false;        // Scale: a value v first becomes sign(v) * log1p(|v|)
  bool takes_datetime = false;       // Buckets, Scale: values are seconds since 1970-01-01 00:00
  bool hash_masks_zero = false;      // "0" is id 0, and all else hashes into 1 .. size - 1
  bool hash_takes_integers = false;  // the column held integers, so a cell "07" or "7.0" is "7"
  std::vector<double> scales;
  std::vector<double> offsets;
  std::optional<std::pair<double, double>> clip;  // bounds on a scaled value

  format::Rule on_unknown = format::Rule::Skip;    // the unknown id is the field's
  format::Rule on_missing = format::Rule::Refuse;  // an empty list is not a missing value
  uint32_t missing_id = 0;
  std::vector<double> missing_values;  // for each dense column, before scaling; NaN for none

  // For a vocabulary that distinguishes the missing values. It may also hold "" as a key.
  std::optional<uint32_t> nan_id;
  bool nan_is_unknown = false;
  bool empty_text_is_unknown = false;
  bool none_is_unknown = false;  // Python's None, which only the host can see

  uint32_t max_length = 0;  // of a list; 0 for no limit
  bool keep_last = false;   // a longer list loses its first items, not its last
  // A shorter list is filled to `max_length` with this id, for a trainer that counts its padding.
  std::optional<uint32_t> fill_id;
  std::string weight_column;   // of a weighted list: the name of the column with its weights
  std::string length_column;   // of a list that arrives padded: the column with its true length
  std::string list_separator;  // between a list's items in a table's cell; empty for the default
  std::optional<HistoryWeights> history;  // for at most one list of a model
};

struct Field;
struct FloatModel;

// Throws an Error if the field's encoder is inconsistent, or does not fit the field.
void check_encoder(const Field& field);

// Removes all encoders, so that every field takes ids or already scaled numbers.
void strip_encoders(FloatModel& model);

// Bytes that are equal exactly when two encoders give the same entries by the same rules, whatever
// the order of their vocabularies. For fingerprints, so they never change between versions.
std::string serialize_canonical(const Encoder& encoder);

}  // namespace edgefm::model
