// xLearn's linear, FM and FFM models, as binary and as text.

#include <array>
#include <format>
#include <utility>

#include "importers/importers.h"
#include "importers/weight_array.h"
#include "importers/xlearn_optimizer.h"

namespace edgefm::importers {
namespace {

constexpr uint32_t kXlearnLane = 4;
constexpr size_t kMaxXlearnNameLength = 13;  // "cross-entropy"

Source make_xlearn_source(float bias, model::Matrix linear, model::Matrix factors,
                          uint32_t ffm_fields, const std::vector<format::Task>& tasks) {
  const bool has_pairs = !factors.values.empty();
  Source source;
  source.model = model::make_global_model(std::move(linear), std::move(factors), ffm_fields);
  source.model.bias = bias;
  source.model.source = "xLearn";
  source.prints_raw_scores = true;
  if (has_pairs) {
    source.model.linear_norm_power = 1;
    source.model.pair_norm_power = ffm_fields == 0 ? 4 : 2;
  }
  for (const format::Task task : tasks) {
    if (has_pairs) {
      source.possibilities.push_back(make_unclamped_settings(task, true));
      source.possibilities.push_back(make_unclamped_settings(task, false));
    } else {
      source.possibilities.push_back(make_unclamped_settings(task, std::nullopt));
    }
  }
  return source;
}

// Strings are prefixed with a size_t of the training machine. Returns its width in bytes, or 0.
size_t detect_xlearn_length_width(io::InputFile& file) {
  const std::string_view start = file.peek(16);
  for (const size_t width : {8, 4}) {
    if (start.size() < width) continue;
    const std::string_view name = start.substr(width, load_integer<uint32_t>(start, 0));
    if (name == "linear" || name == "fm" || name == "ffm") return width;
  }
  return 0;
}

std::string read_xlearn_name(io::InputFile& file, size_t length_width) {
  uint64_t length = 0;
  file.read_exactly(&length, length_width);
  if (length > kMaxXlearnNameLength) {
    fail("{}: byte {}: a name of {} bytes; the header is damaged", file.name(),
         file.position() - length_width, length);
  }
  std::string name(length, '\0');
  file.read_exactly(name.data(), length);
  return name;
}

// The label that a line of weights must have.
template <typename... Numbers>
std::string_view format_xlearn_label(std::array<char, 48>& buffer,
                                     std::format_string<Numbers&...> pattern, Numbers... numbers) {
  const char* end = std::format_to(buffer.data(), pattern, numbers...);
  return {buffer.data(), static_cast<size_t>(end - buffer.data())};
}

bool line_starts_with(const ModelText& text, std::string_view start) {
  return text.rest().starts_with(start);
}

}  // namespace

bool is_xlearn_binary(io::InputFile& file) { return detect_xlearn_length_width(file) != 0; }

Source read_xlearn_binary(io::InputFile& file) {
  const size_t length_width = detect_xlearn_length_width(file);
  const std::string kind = read_xlearn_name(file, length_width);
  const uint64_t loss_offset = file.position();
  const std::string loss = read_xlearn_name(file, length_width);
  if (loss != "cross-entropy" && loss != "squared") {
    fail("{}: byte {}: unknown loss {}", file.name(), loss_offset, quote_excerpt(loss));
  }

  const bool has_pairs = kind != "linear";
  const uint64_t counts_offset = file.position();
  std::array<uint32_t, 6> counts{};
  file.read_exactly(counts.data(), (has_pairs ? 6 : 5) * sizeof(uint32_t));
  const auto [features, fields, k, planes, linear_count, factor_count] = counts;
  const WeightArray linear{features, 1, 1, 1, planes};
  const WeightArray bias{1, 1, 1, 1, planes};
  WeightArray factors{features, kind == "ffm" ? fields : 1, has_pairs ? k : 1, kXlearnLane, planes};

  const std::string header_description =
      std::format("{}: byte {}: the header claims {} features, {} fields and k = {}", file.name(),
                  counts_offset, features, fields, k);
  if (const auto shape_error = find_shape_error(features, factors.fields, factors.k)) {
    fail("{}, but {}", header_description, *shape_error);
  }
  if (planes < 1 || planes > 3)
    fail("{}, with {} numbers for each weight", header_description, planes);
  const uint64_t factor_floats = has_pairs ? factors.float_count() : 0;
  const uint64_t size =
      file.position() + (linear.float_count() + planes + factor_floats) * sizeof(float);
  if (file.size() != size) {
    fail("{}, which take {} bytes, but the file has {}; it is cut short or damaged",
         header_description, size, file.size().value_or(0));
  }
  if (linear_count != linear.float_count() || factor_count != factor_floats) {
    fail("{}, which disagrees with its counts of weights", header_description);
  }
  // An FM keeps all of a feature's weights together, ahead of their optimizer state.
  if (kind == "fm") factors.lane = static_cast<uint32_t>(factors.get_padded_k());

  model::Matrix linear_weights = read_weight_array(file, linear);
  const float bias_weight = read_weight_array(file, bias).values[0];
  return make_xlearn_source(
      bias_weight, std::move(linear_weights),
      has_pairs ? read_weight_array(file, factors) : model::Matrix(), kind == "ffm" ? fields : 0,
      {loss == "squared" ? format::Task::Regression : format::Task::Classification});
}

bool is_xlearn_text(std::string_view line) { return line.starts_with("bias:"); }

Source read_xlearn_text(ModelText& text) {
  std::array<char, 48> label{};
  std::vector<float> bias;
  text.expect_word("bias:");
  text.read_weights(bias, 1);
  text.next_content_line();

  std::vector<float> linear;
  while (linear.empty() || line_starts_with(text, "i_")) {
    text.expect_word(format_xlearn_label(label, "i_{}:", linear.size()));
    text.read_weights(linear, 1);
    text.next_content_line();
  }

  // The first feature's lines show the kind of model, k and the number of fields.
  std::vector<float> factors;
  uint32_t k = 0;
  const bool is_ffm = line_starts_with(text, "v_0_");
  const auto read_vector = [&](size_t feature, uint32_t field) {
    text.expect_word(is_ffm ? format_xlearn_label(label, "v_{}_{}:", feature, field)
                            : format_xlearn_label(label, "v_{}:", feature));
    k = text.read_weights(factors, k);
    text.next_content_line();
  };
  uint32_t fields = 0;
  while ((fields == 0 && !text.rest().empty()) || line_starts_with(text, "v_0_")) {
    read_vector(0, fields++);
  }
  if (const auto shape_error = find_shape_error(linear.size(), fields, k);
      fields != 0 && shape_error) {
    text.fail("{}", *shape_error);
  }
  text.reserve(factors, factors.size() * linear.size());
  for (size_t feature = 1; feature < linear.size(); ++feature) {
    for (uint32_t field = 0; field < fields; ++field) read_vector(feature, field);
  }
  if (!text.rest().empty()) text.fail("{} follows the last weight", quote_excerpt(text.rest()));

  // ftrl also trains the factors that pad k to a multiple of 4, and the text file omits them.
  const bool may_lack_padding = k % kXlearnLane != 0 && !retains_initial_factors(factors, k);
  Source source = make_xlearn_source(
      bias[0], make_matrix(std::move(linear), 1), make_matrix(std::move(factors), fields * k),
      is_ffm ? fields : 0, {format::Task::Classification, format::Task::Regression});
  source.may_lack_factors = fields == 0;
  if (may_lack_padding) {
    source.ambiguity = std::format(
        "The model may have been trained with ftrl, and then xLearn's text file lacks some of its "
        "weights, as k = {} is not a multiple of 4. Convert xLearn's binary file",
        k);
  }
  return source;
}

}  // namespace edgefm::importers
