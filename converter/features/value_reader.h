// Converts a table's values to the runtime's, for one field.
#pragma once

#include <cstdint>
#include <forward_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inference/loaded_model.h"
#include "io/text_format.h"
#include "io/value.h"

namespace edgefm::features {

// The model must outlive it. One for each thread. Failures are Errors that name only the value.
class ValueReader {
 public:
  // With `encoded`, values are ids and scaled numbers.
  ValueReader(const inference::LoadedModel& model, uint32_t field, bool encoded);

  const edgefm_field_info& get_info() const { return info_; }
  const edgefm_encoder_info& get_encoder() const { return encoder_; }
  // Whether text is a key, as opposed to the text form of a number or a datetime.
  bool takes_text() const { return encoder_.value_type == EDGEFM_VALUE_TEXT && !encoded_; }
  void set_text_format(const io::TextFormat& format) { text_format_ = format; }
  // For values that no file has padded. In an imported vocabulary with an unknown id, " a" is then
  // unknown, as it is to the trainer.
  void require_exact_padding();

  // Text in the result is valid until clear_texts(), and while the value's own is.
  edgefm_value read_value(const io::Value& value);
  void clear_texts() { texts_.clear(); }

  // The value of an empty cell in a file: empty text, NaN or null, whichever the field knows.
  io::Value get_empty_cell_value();

  // For a text vocabulary that lacks `value`: an equivalent form of it that is a key, such as the
  // trimmed text, " Private" for "Private", 25 for "25.0", or another Unicode form.
  std::optional<edgefm_value> find_equivalent_key(const io::Value& value);

  // Replaces `items` with those of a text cell.
  void split_cell(std::string_view cell, std::vector<io::Value>& items);

  std::optional<uint32_t> find_id(const edgefm_value& value) const {
    uint32_t id = 0;
    if (edgefm_find_id(model_->get(), field_, &value, &id) != EDGEFM_OK) return std::nullopt;
    return id;
  }

 private:
  bool is_none_unknown() const;
  std::string_view get_list_separator() const;
  edgefm_value read_integer(int64_t integer) const;
  edgefm_value read_number(double number) const;
  edgefm_value read_float(const io::Value& value);
  edgefm_value read_unsigned(const io::Value& value);
  edgefm_value parse_text(std::string_view text);
  std::optional<edgefm_value> find_zero_padded_key(std::string_view digits);
  edgefm_value store_text(std::string text);

  const inference::LoadedModel* model_;
  uint32_t field_;
  bool encoded_;
  bool requires_exact_padding_ = false;
  edgefm_field_info info_{};
  edgefm_encoder_info encoder_{};
  io::TextFormat text_format_;
  std::forward_list<std::string> texts_;
  std::string candidate_key_;
  std::vector<std::string_view> item_texts_;
};

}  // namespace edgefm::features
