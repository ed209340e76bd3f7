#include "report/summary.h"

#include <nlohmann/json.hpp>

#include <format>

#include "convert/candidate_table.h"
#include "report/contents.h"
#include "report/conversion_output.h"
#include "report/inspect.h"
#include "report/json_text.h"

namespace edgefm::report {
namespace {

nlohmann::ordered_json build_metrics_json(const std::vector<evaluate::Metric>& metrics) {
  nlohmann::ordered_json json = nlohmann::ordered_json::object();
  for (const evaluate::Metric& metric : metrics) json[metric.name] = metric.value;
  return json;
}

nlohmann::ordered_json build_candidate_json(const convert::Candidate& candidate) {
  nlohmann::ordered_json json;
  json["precision"] = candidate.name;
  json["size"] = candidate.size;
  json["drift"] = {{"mean", candidate.drift.mean},
                   {"p999", candidate.drift.tail},
                   {"worst", candidate.drift.worst}};
  json["metrics"] = build_metrics_json(candidate.metrics);
  if (candidate.top_overlap) json["top10_overlap"] = *candidate.top_overlap;
  if (!candidate.violation.empty()) json["shortfall"] = candidate.violation;
  return json;
}

TextTable build_migration_table(const convert::Conversion& conversion, uint32_t source_version) {
  const inference::LoadedModel model(conversion.image, conversion.output_name);
  TextTable table = {
      {"model", format_model_headline(model)},
      {"source", std::format("{}: format version {}", conversion.source_name, source_version)},
      {"output", std::format("{}: {}, {}, format version {}, with the same weights and scores",
                             conversion.output_name, format_bytes(conversion.chosen().size),
                             conversion.chosen().name, model.info().format_version)}};
  for (const std::string& note : conversion.notes) table.push_back({"note", note});
  return table;
}

}  // namespace

TextTable build_summary_table(const convert::Conversion& conversion) {
  if (const auto version = conversion.migrated_from_version) {
    return build_migration_table(conversion, *version);
  }
  const convert::Candidate& chosen = conversion.chosen();
  std::string source = conversion.source_name + ": ";
  if (conversion.source_size != 0) source += format_bytes(conversion.source_size) + ", ";
  const inference::LoadedModel packed(conversion.image, conversion.output_name);
  TextTable table = {
      {"model", format_model_headline(packed)},
      {"source", source + format_bytes(conversion.float_size) + " as float32 weights"},
      {"output", std::format("{}{}{}, {}, {} of those weights", conversion.output_name,
                             conversion.output_name.empty() ? "" : ": ", format_bytes(chosen.size),
                             chosen.name,
                             format_percent(static_cast<double>(chosen.size),
                                            static_cast<double>(conversion.float_size)))}};
  for (const StoredPart& part : list_stored_parts(packed)) {
    if (!part.precision.empty()) continue;
    if (part.rows != 0) {
      table.push_back(
          {"", std::format("of which a catalogue of {} items takes {}",
                           format_grouped_digits(part.rows), format_bytes(part.bytes))});
    } else if (part.bytes * 4 > chosen.size) {
      table.push_back({"", std::format("of which {} are {}", format_bytes(part.bytes), part.name)});
    }
  }
  if (const std::optional<convert::Parity>& parity = conversion.parity) {
    table.push_back({"parity", std::format("the float model is within {} of the trainer on {} rows",
                                           format_drift(parity->worst_error),
                                           format_grouped_digits(parity->rows))});
    if (!parity->inferred.empty()) table.push_back({"inferred", parity->inferred});
  }
  table.push_back(
      {"drift",
       std::format(
           "mean {}, 99.9th percentile {}, worst {}, as shares of an output range of {:.3g}",
           format_drift(chosen.drift.mean), format_drift(chosen.drift.tail),
           format_drift(chosen.drift.worst), conversion.output_range)});
  const std::string rows = format_grouped_digits(conversion.row_count);
  table.push_back(
      {"", conversion.is_estimate()
               ? std::format("an estimate from {} synthetic rows; measure it with --rows", rows)
               : std::format("measured on {} rows{}", rows,
                             conversion.rows_name == "rows" ? "" : " of " + conversion.rows_name)});
  for (size_t i = 0; i < chosen.metrics.size(); ++i) {
    const double before = conversion.float_metrics[i].value;
    const double after = chosen.metrics[i].value;
    table.push_back({chosen.metrics[i].name, std::format("{:.5f} before, {:.5f} after ({:+.5f})",
                                                         before, after, after - before)});
  }
  if (chosen.top_overlap) {
    table.push_back({"top 10", format_percent(*chosen.top_overlap, 1) + " of the best items stay"});
  }
  if (const std::optional<convert::ShortlistAccuracy>& shortlist = conversion.shortlist) {
    table.push_back(
        {"shortlist", std::format("{} items, with {} of the exact top 10 on {} held-out contexts",
                                  format_grouped_digits(shortlist->length),
                                  format_percent(shortlist->overlap, 1),
                                  format_grouped_digits(shortlist->context_count))});
  }
  for (const std::string& note : conversion.notes) table.push_back({"note", note});
  return table;
}

std::string format_conversion_text(const convert::Conversion& conversion) {
  TextTable table = build_summary_table(conversion);
  for (const std::string& note : conversion.private_notes) table.push_back({"note", note});
  std::string text = format_text_table(table, "<<");
  if (conversion.candidates.size() > 1) {
    std::vector<convert::Candidate> marked = conversion.candidates;
    marked[conversion.chosen_index].violation = "chosen";
    text += '\n' + convert::format_candidates(marked);
  }
  return text;
}

std::string format_conversion_json(const convert::Conversion& conversion) {
  using Json = nlohmann::ordered_json;
  Json json = build_candidate_json(conversion.chosen());
  json["output"] = conversion.output_name;
  json["source"] = conversion.source_name;
  json["source_size"] = conversion.source_size;
  json["float_size"] = conversion.float_size;
  json["float_metrics"] = build_metrics_json(conversion.float_metrics);
  json["estimated"] = conversion.is_estimate();
  json["rows"] = conversion.row_count;
  json["output_range"] = conversion.output_range;
  json["parity"] = nullptr;
  if (const std::optional<convert::Parity>& parity = conversion.parity) {
    json["parity"] = {{"rows", parity->rows},
                      {"worst_error", parity->worst_error},
                      {"inferred", parity->inferred}};
  }
  if (const std::optional<convert::ShortlistAccuracy>& shortlist = conversion.shortlist) {
    json["shortlist"] = {{"length", shortlist->length},
                         {"overlap", shortlist->overlap},
                         {"contexts", shortlist->context_count}};
  }
  if (conversion.migrated_from_version) {
    json["migrated_from_version"] = *conversion.migrated_from_version;
    json["estimated"] = false;
  }
  json["notes"] = conversion.notes;
  for (const convert::Candidate& candidate : conversion.candidates) {
    json["candidates"].push_back(build_candidate_json(candidate));
  }
  for (const evaluate::DriftBin& bin : conversion.distribution.histogram) {
    json["histogram"].push_back({{"up_to", bin.limit}, {"rows", bin.row_count}});
  }
  for (const evaluate::DriftedRow& row : conversion.distribution.worst_rows) {
    json["worst_rows"].push_back({{"place", row.row_number},
                                  {"before", row.before},
                                  {"after", row.after},
                                  {"drift", row.drift},
                                  {"entries", row.entries}});
  }
  json["model"] =
      build_model_json(inference::LoadedModel(conversion.image, conversion.output_name));
  return format_json(json);
}

}  // namespace edgefm::report
