#include "report/explain_file.h"

#include <nlohmann/json.hpp>
#include <optional>

#include "base/output_file.h"
#include "base/text_table.h"
#include "inference/explain.h"
#include "inference/rating_explanation.h"
#include "report/json_text.h"
#include "serialize/pack.h"

namespace edgefm::report {
namespace {

template <typename AnyExplanation>
std::string render(const AnyExplanation& explanation, uint64_t line, bool json) {
  if (!json) return std::format("line {}: {}\n", line, inference::format_explanation(explanation));
  return format_json_line(inference::make_explanation_json(explanation));
}

}  // namespace

void explain_rows(features::RowReader& reader, const ExplainOptions& options) {
  const inference::LoadedModel& model = reader.model();
  std::optional<inference::Explainer> explainer;
  if (!inference::can_explain_ratings(model)) explainer.emplace(serialize::unpack(model.image()));
  inference::BatchScorer scorer(model);
  features::RowChunk chunk;
  while (reader.next(chunk)) {
    const std::vector<float> scores = reader.score(scorer, chunk, inference::Output::kRaw);
    std::string text;
    for (size_t index = 0; index < chunk.rows.size(); ++index) {
      const edgefm_row row = chunk.rows[index];
      const uint64_t line = chunk.lines[index];
      try {
        text += explainer ? render(explainer->explain(
                                       row, options.pair_count, scores[index],
                                       inference::get_row_texts(chunk.texts, chunk.rows, index)),
                                   line, options.json)
                          : render(inference::explain_rating(model, row), line, options.json);
      } catch (const Error& error) {
        io::fail_at_line(reader.lines().name(), line, error.what());
      }
    }
    write_stdout(text);
  }
}

}  // namespace edgefm::report
