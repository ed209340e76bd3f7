// libFM's text: up to three sections, each opened by a fixed line, and no counts.
#include <algorithm>
#include <utility>

#include "importers/importers.h"
#include "importers/weight_array.h"

namespace edgefm::importers {
namespace {

enum class LibfmSection : uint8_t { kNone, kBias, kLinear, kFactors };

LibfmSection parse_libfm_section(std::string_view line) {
  if (line.empty() || line.front() != '#') return LibfmSection::kNone;
  const std::string_view first_word = line.substr(0, line.find_first_of(" \t"));
  const auto opens = [&](std::string_view word, std::string_view end) {
    return first_word == word && line.size() > end.size() && line.ends_with(end);
  };
  if (opens("#global", "W0")) return LibfmSection::kBias;
  if (opens("#unary", "Wj")) return LibfmSection::kLinear;
  return opens("#pairwise", "Vj,f") ? LibfmSection::kFactors : LibfmSection::kNone;
}

}  // namespace

bool is_libfm_text(std::string_view line) {
  return parse_libfm_section(line) != LibfmSection::kNone;
}

Source read_libfm_text(ModelText& text) {
  std::vector<float> bias;
  std::vector<float> linear;
  std::vector<float> factors;
  uint32_t k = 0;
  size_t factor_lines = 0;
  size_t blank_factor_lines = 0;  // with k = 0, there is one per feature

  LibfmSection section = parse_libfm_section(text.rest());
  const bool has_bias = section == LibfmSection::kBias;
  while (text.next_line()) {
    if (const LibfmSection opened = parse_libfm_section(text.rest());
        opened != LibfmSection::kNone) {
      if (opened <= section) text.fail("{} is out of order", quote_excerpt(text.rest()));
      if (has_bias && bias.empty()) text.fail("the global bias is missing");
      section = opened;
    } else if (text.is_blank_or_comment()) {
      if (section == LibfmSection::kFactors && text.rest().empty()) ++blank_factor_lines;
    } else if (section == LibfmSection::kBias) {
      if (!bias.empty()) text.fail("a second global bias");
      text.read_weights(bias, 1);
    } else if (section == LibfmSection::kLinear) {
      text.read_weights(linear, 1);
    } else {
      k = text.read_weights(factors, k);
      if (++factor_lines > 1) continue;
      if (const auto shape_error = find_shape_error(std::max<size_t>(linear.size(), 1), 1, k)) {
        text.fail("k = {}, but {}", k, *shape_error);
      }
      text.reserve(factors, uint64_t{k} * linear.size());
    }
  }

  if (section != LibfmSection::kFactors) {
    text.fail("the file is cut short: it ends before \"#pairwise interactions Vj,f\"");
  }
  const size_t features = k == 0 ? blank_factor_lines : factor_lines;
  if (features < linear.size() || (k != 0 && !linear.empty() && features != linear.size())) {
    text.fail("{} features have linear weights but {} have factors; the file is cut or damaged",
              linear.size(), features);
  }
  Source source;
  source.may_lack_features = linear.empty();
  if (linear.empty()) {
    if (features == 0) text.fail("the file is cut short: it has no features");
    if (k == 0) linear.resize(features);
  }

  source.model = model::make_global_model(make_matrix(std::move(linear), 1),
                                          make_matrix(std::move(factors), k));
  source.model.bias = has_bias ? bias[0] : 0;
  source.model.source = "libFM";
  source.possibilities = {
      {format::Task::Classification, format::Link::Logistic, kNoClamp, false, 1},
      {format::Task::Classification, format::Link::Probit, kNoClamp, false, 1},
      {format::Task::Regression, format::Link::Identity, std::nullopt, false, 1}};
  return source;
}

}  // namespace edgefm::importers
