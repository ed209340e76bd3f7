// libffm: binary since 1.20, text before.

#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include "importers/importers.h"
#include "importers/weight_array.h"
#include "io/numbers.h"

namespace edgefm::importers {
namespace {

// int32 features, fields and k, then one byte for normalization.
constexpr size_t kLibffmHeaderSize = 13;

Source make_libffm_source(model::Matrix factors, uint32_t fields) {
  Source source;
  source.model = model::make_global_model({}, std::move(factors), fields);
  source.model.pair_norm_power = 2;
  source.model.source = "libffm";
  return source;
}

uint64_t compute_libffm_size(const WeightArray& array) {
  return kLibffmHeaderSize + array.float_count() * sizeof(float);
}

// An SSE build interleaves weights and AdaGrad sums in groups of 4, and a scalar build in groups of
// 1. Sums start at 1 and only grow, so a value below 1 at a sum's position excludes that layout.
uint32_t detect_lane_width(io::InputFile& file, uint64_t float_count) {
  std::vector<float> floats;
  for (uint64_t done = 0; done < float_count; done += floats.size()) {
    floats.resize(std::min<uint64_t>(float_count - done, 4096));
    file.read_exactly(floats.data(), floats.size() * sizeof(float));
    bool could_be_four = true;
    bool could_be_one = true;
    for (size_t i = 0; i < floats.size(); ++i) {
      if (floats[i] < 1 && i % 8 >= 4) could_be_four = false;
      if (floats[i] < 1 && i % 2 == 1) could_be_one = false;
    }
    if (could_be_four != could_be_one) return could_be_four ? 4 : 1;
    if (!could_be_four) {
      fail("{}: byte {}: the optimiser's sums that follow are below 1; the file is damaged",
           file.name(), kLibffmHeaderSize + done * sizeof(float));
    }
  }
  fail("{}: the weights do not show whether libffm was built with SSE; training may have diverged",
       file.name());
}

uint64_t read_libffm_header_count(ModelText& text, std::string_view name) {
  text.expect_word(name);
  const std::optional<int64_t> number = io::parse_integer(text.rest());
  if (!number || *number < 0) text.fail("{} is not a count", quote_excerpt(text.rest()));
  return static_cast<uint64_t>(*number);
}

}  // namespace

bool is_libffm_binary(io::InputFile& file) {
  // The format has no magic number. It is detected by the normalization flag, which is 0 or 1, and
  // by three positive counts.
  const std::string_view header = file.peek(kLibffmHeaderSize);
  if (header.size() < kLibffmHeaderSize || static_cast<uint8_t>(header[12]) > 1) return false;
  const auto is_count = [&](size_t offset) { return load_integer<int32_t>(header, offset) > 0; };
  if (!is_count(0) || !is_count(4) || !is_count(8)) return false;
  if (!header.starts_with("\xff\xfe") && !header.starts_with("\xfe\xff") &&
      !header.starts_with("PK\3\4") && !header.starts_with("\x1f\x8b\x08")) {
    return true;
  }
  // A feature count can equal the signature of UTF-16, zip or gzip; the file's size tells which.
  const auto get_count = [&](size_t offset) { return load_integer<uint32_t>(header, offset); };
  return !find_shape_error(get_count(0), get_count(4), get_count(8)) &&
         std::ranges::any_of(std::array{4U, 1U}, [&](uint32_t lane) {
           return file.size() ==
                  compute_libffm_size({get_count(0), get_count(4), get_count(8), lane, 2});
         });
}

Source read_libffm_binary(io::InputFile& file) {
  std::array<uint32_t, 3> counts{};
  uint8_t normalize = 0;
  file.read_exactly(counts.data(), sizeof(counts));
  file.read_exactly(&normalize, 1);
  const auto [features, fields, k] = counts;
  const std::string header_description = std::format(
      "{}: byte 0: read as libffm's, the header claims {} features, {} fields and k = {}",
      file.name(), features, fields, k);
  if (const auto shape_error = find_shape_error(features, fields, k))
    fail("{}, but {}", header_description, *shape_error);

  WeightArray array{features, fields, k, 4, 2};
  const uint64_t size_with_sse = compute_libffm_size(array);
  if (file.size() != size_with_sse) array.lane = 1;
  if (file.size() != compute_libffm_size(array)) {
    fail("{}, which take {} bytes, but the file has {}; it is cut short, or not a model",
         header_description, size_with_sse, file.size().value_or(0));
  }
  if (k % 4 == 0) {
    array.lane = detect_lane_width(file, array.float_count());
    file.seek(kLibffmHeaderSize);
  }
  Source source = make_libffm_source(read_weight_array(file, array), fields);
  source.possibilities = {make_unclamped_settings(format::Task::Classification, normalize != 0)};
  return source;
}

bool is_libffm_text(std::string_view line) {
  return line.starts_with("n ") || line.starts_with("n\t");
}

Source read_libffm_text(ModelText& text) {
  const uint64_t features = read_libffm_header_count(text, "n");
  text.next_content_line();
  const uint64_t fields = read_libffm_header_count(text, "m");
  text.next_content_line();
  const uint64_t k = read_libffm_header_count(text, "k");
  if (const auto shape_error = find_shape_error(features, fields, k)) {
    text.fail("the header claims {} features, {} fields and k = {}, but {}", features, fields, k,
              *shape_error);
  }
  text.next_content_line();
  const uint64_t normalize = read_libffm_header_count(text, "normalization");
  if (normalize > 1) text.fail("normalization must be 0 or 1");

  std::vector<float> factors;
  text.reserve(factors, features * fields * k);
  std::array<char, 48> label{};
  for (uint64_t feature = 0; feature < features; ++feature) {
    for (uint64_t field = 0; field < fields; ++field) {
      const char* end = std::format_to(label.data(), "w{},{}", feature, field);
      text.next_content_line();
      text.expect_word({label.data(), static_cast<size_t>(end - label.data())});
      text.read_weights(factors, static_cast<uint32_t>(k));
    }
  }
  if (text.next_content_line()) text.fail("{} follows the last weight", quote_excerpt(text.rest()));

  Source source =
      make_libffm_source(make_matrix(std::move(factors), static_cast<uint32_t>(fields * k)),
                         static_cast<uint32_t>(fields));
  source.possibilities = {make_unclamped_settings(format::Task::Classification, normalize != 0, 1),
                          make_unclamped_settings(format::Task::Classification, normalize != 0, 2)};
  return source;
}

}  // namespace edgefm::importers
