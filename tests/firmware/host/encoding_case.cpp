// The inputs of device/encode.c. Each raw value is generated from the id that it must get.
#include <array>
#include <numeric>

#include "case_writer.h"
#include "serialize/fingerprints.h"
#include "serialize/pack.h"
#include "support/random_model.h"

namespace edgefm::testing {
namespace {

constexpr uint32_t kEncodedRowCount = 64;
// Odd, so that the strings start at every alignment.
constexpr uint32_t kTextStride = 13;

std::string make_text_value(uint32_t field, uint32_t id) {
  constexpr std::array kPrefixes{"user", "app", "city", "product", "hour", "device"};
  return std::format("{}{}", kPrefixes.at(field), id);
}

int64_t make_integer_value(uint32_t id) { return 100000 + 37 * int64_t{id}; }

// Fields 3 to 5 take integers, a number for buckets that are 3 wide, and a number to scale.
void set_numeric_encoders(model::FloatModel& model) {
  model::Encoder& integers = model.fields[3].encoder;
  integers.kind = format::EncoderKind::Integers;
  for (uint32_t id = 0; id < model.fields[3].size; ++id) {
    integers.integers.emplace_back(make_integer_value(id), id);
  }
  model::Encoder& buckets = model.fields[4].encoder;
  buckets.kind = format::EncoderKind::Buckets;
  for (uint32_t id = 1; id < model.fields[4].size; ++id) buckets.edges.push_back(3.0 * id);
  model.fields[5].kind = format::FieldKind::Dense;
  model::Encoder& scale = model.fields[5].encoder;
  scale.kind = format::EncoderKind::Scale;
  scale.scales = {0.01};
  scale.offsets = {-0.3};
  scale.clip = {-1, 1};
}

}  // namespace

CaseWriter make_encoding_case(const std::string& name, RawValues raw_values) {
  const bool is_mixed = raw_values == RawValues::kMixed;
  const FieldSizes sizes{957, 400, 80, 233, 8, is_mixed ? 1U : 9U};
  Random random(3);
  model::FloatModel model = make_random_fm(sizes, 4, format::IdSpace::PerField, random);
  std::vector<uint32_t> text_fields(is_mixed ? 3 : sizes.size());
  std::iota(text_fields.begin(), text_fields.end(), 0);
  for (const uint32_t field : text_fields) {
    model::Encoder& encoder = model.fields[field].encoder;
    encoder.kind = format::EncoderKind::Strings;
    for (uint32_t id = 0; id < sizes[field]; ++id) {
      encoder.strings.emplace_back(make_text_value(field, id), id);
    }
  }
  if (is_mixed) set_numeric_encoders(model);
  serialize::drop_vocabulary_text(model, text_fields);

  model::RowBatch rows =
      generate_one_hot_rows(sizes, format::IdSpace::PerField, kEncodedRowCount, random);
  std::string texts;
  std::vector<int64_t> integers;
  std::vector<double> bucketed_numbers;
  std::vector<double> scaled_numbers;
  for (size_t row = 0; row < rows.size(); ++row) {
    const uint32_t* const ids = rows[row].ids;
    for (const uint32_t field : text_fields) {
      const std::string text = make_text_value(field, ids[field]);
      texts.append(text).append(kTextStride - text.size(), '\0');
    }
    if (!is_mixed) continue;
    integers.push_back(make_integer_value(ids[3]));
    bucketed_numbers.push_back(3.0 * ids[4] + 1);
    scaled_numbers.push_back(random.below(101));
    rows.values[rows.ends[row] - 1] = static_cast<float>(scaled_numbers.back() / 100 - 0.3);
  }

  CaseWriter writer(name, "encode.c", serialize::pack(model, {format::Precision::Int8}),
                    Runtime::kFull);
  writer.define("CASE_ROW_COUNT", kEncodedRowCount);
  writer.define("CASE_TEXT_COUNT", text_fields.size());
  writer.define("CASE_TEXT_STRIDE", kTextStride);
  writer.add_array("char", "kTexts", std::vector<int>(texts.begin(), texts.end()));
  writer.add_array("uint32_t", "kIds", rows.ids);
  writer.add_array("float", "kValues", rows.values);
  if (is_mixed) {
    writer.add_array("int64_t", "kIntegers", integers);
    writer.add_array("double", "kBucketedNumbers", bucketed_numbers);
    writer.add_array("double", "kScaledNumbers", scaled_numbers);
  }
  return writer;
}

}  // namespace edgefm::testing
