#include "convert/compatibility.h"

#include <algorithm>
#include <array>
#include <format>
#include <span>

#include "format.h"

namespace edgefm::convert {
namespace {

std::string describe_input(const inference::LoadedModel& model, uint32_t field) {
  edgefm_field_info info{};
  edgefm_encoder_info encoder{};
  if (edgefm_get_field(model.get(), field, &info) != EDGEFM_OK ||
      edgefm_get_encoder(model.get(), field, &encoder) != EDGEFM_OK) {
    return "absent";
  }
  if (info.kind == EDGEFM_FIELD_DENSE) {
    return std::format("\"{}\" (dense, {} wide)", info.name, info.size);
  }
  const char* type = encoder.kind == EDGEFM_ENCODER_NONE          ? "ids"
                     : encoder.value_type == EDGEFM_VALUE_TEXT    ? "text"
                     : encoder.value_type == EDGEFM_VALUE_INTEGER ? "integers"
                                                                  : "numbers";
  return std::format("\"{}\" ({} of {})", info.name,
                     info.kind == EDGEFM_FIELD_LIST ? "list" : "category", type);
}

std::string describe_first_field_difference(const inference::LoadedModel& next,
                                            const inference::LoadedModel& deployed) {
  const edgefm_info& new_info = next.info();
  const edgefm_info& old_info = deployed.info();
  if (new_info.id_space != old_info.id_space) {
    return new_info.id_space == EDGEFM_IDS_GLOBAL ? "its ids are global, not per field"
                                                  : "its ids are per field, not global";
  }
  for (uint32_t field = 0; field < std::max(new_info.field_count, old_info.field_count); ++field) {
    const std::string new_input = describe_input(next, field);
    const std::string old_input = describe_input(deployed, field);
    if (new_input != old_input)
      return std::format("field {} is {}, but was {}", field, new_input, old_input);
  }
  return std::format("it has {} fields, not {}", new_info.field_count, old_info.field_count);
}

std::string describe_catalogue_fields(const inference::LoadedModel& model,
                                      const edgefm_catalogue_info& catalogue) {
  std::vector<std::string> names;
  for (const uint16_t field : std::span(catalogue.fields, catalogue.field_count)) {
    edgefm_field_info info{};
    const bool has_name = edgefm_get_field(model.get(), field, &info) == EDGEFM_OK;
    names.push_back(has_name ? std::format("\"{}\"", info.name) : std::to_string(field));
  }
  return join(names, ", ");
}

// `difference` is one of the EDGEFM_DIFFERENCE_* bits that concern a catalogue's contents.
std::string describe_catalogue_difference(uint32_t difference, const inference::LoadedModel& next,
                                          const inference::LoadedModel& deployed,
                                          uint32_t item_capacity) {
  edgefm_catalogue_info new_info{};
  edgefm_catalogue_info old_info{};
  inference::require_success(edgefm_get_catalogue_info(next.get(), &new_info));
  if (difference == EDGEFM_DIFFERENCE_ITEM_COUNT && item_capacity != 0) {
    return std::format("it has {} items, which exceeds --item-capacity {}", new_info.item_count,
                       item_capacity);
  }
  inference::require_success(edgefm_get_catalogue_info(deployed.get(), &old_info));
  if (difference == EDGEFM_DIFFERENCE_ITEM_COUNT) {
    return std::format(
        "it has {} items, which overflows an exclusion mask for the deployed {}; if the "
        "firmware's masks are larger, give their size with --item-capacity",
        new_info.item_count, old_info.item_count);
  }
  if (difference == EDGEFM_DIFFERENCE_ITEM_ID_TYPE) {
    return new_info.has_names != 0 ? "its item ids are names, not integers"
                                   : "its item ids are integers, not names";
  }
  return std::format("its catalogue's fields are {}, not {}",
                     describe_catalogue_fields(next, new_info),
                     describe_catalogue_fields(deployed, old_info));
}

// `difference` is one EDGEFM_DIFFERENCE_* bit.
std::string describe_difference(uint32_t difference, const inference::LoadedModel& next,
                                const inference::LoadedModel& deployed, uint32_t item_capacity) {
  constexpr std::array kTaskNames{"regression", "classification"};
  constexpr std::array kLinkNames{"identity", "logistic", "probit"};
  switch (difference) {
    case EDGEFM_DIFFERENCE_FIELDS:
      return describe_first_field_difference(next, deployed);
    case EDGEFM_DIFFERENCE_NUMBERING:
      return "its dropped encoders have other vocabularies, buckets or scaling, so the ids and "
             "values that the firmware passes change meaning; if those are updated with the "
             "model, give --allow-renumbering";
    case EDGEFM_DIFFERENCE_TASK:
      return std::format("its task is {}, not {}", kTaskNames.at(next.info().task),
                         kTaskNames.at(deployed.info().task));
    case EDGEFM_DIFFERENCE_LINK:
      return std::format("its link is {}, not {}", kLinkNames.at(next.info().link),
                         kLinkNames.at(deployed.info().link));
    case EDGEFM_DIFFERENCE_LOST_RECOMMENDER:
      return "it lacks the recommender";
    case EDGEFM_DIFFERENCE_LOST_CATALOGUE:
      return "it lacks the catalogue";
    default:
      return describe_catalogue_difference(difference, next, deployed, item_capacity);
  }
}

}  // namespace

std::vector<std::string> list_part_names(uint32_t parts) {
  std::vector<std::string> names;
  for (uint32_t bit = 0; bit < EDGEFM_PART_COUNT; ++bit) {
    if ((parts >> bit & 1U) != 0) names.emplace_back(edgefm_part_name(1U << bit));
  }
  return names;
}

edgefm_deployment_info get_deployment_info(const inference::LoadedModel& model) {
  edgefm_deployment_info info{};
  if (edgefm_get_deployment_info(model.get(), &info) != EDGEFM_OK) {
    fail("the model has no fingerprints; convert it again");
  }
  return info;
}

std::vector<MemoryRequirement> list_memory_requirements(const inference::LoadedModel& model) {
  std::vector<MemoryRequirement> needs{{"scratch", edgefm_scratch_size(model.get())},
                                       {"batch scratch", edgefm_batch_scratch_size(model.get())},
                                       {"context", edgefm_context_size(model.get())}};
  edgefm_recommender_info recommender{};
  if (edgefm_get_recommender_info(model.get(), &recommender) == EDGEFM_OK) {
    needs.push_back({"recommender scratch", recommender.scratch_size});
    needs.push_back({"fold-in state", recommender.state_size});
  }
  return needs;
}

std::vector<std::string> require_compatible(const inference::LoadedModel& next,
                                            const inference::LoadedModel& deployed,
                                            const std::string& deployed_path,
                                            const edgefm_compatibility_options& options) {
  const edgefm_deployment_info new_info = get_deployment_info(next);
  const edgefm_deployment_info old_info = get_deployment_info(deployed);
  std::vector<std::string> reasons;
  uint32_t differences = 0;
  const edgefm_status status =
      edgefm_check_compatibility(next.get(), deployed.get(), &options, &differences);
  if (differences == 0) inference::require_success(status);
  for (uint32_t bit = 1; bit <= differences; bit <<= 1U) {
    if ((differences & bit) == 0) continue;
    reasons.push_back(describe_difference(bit, next, deployed, options.item_capacity));
  }
  if (const uint32_t added = next.info().parts & ~deployed.info().parts) {
    reasons.push_back(
        std::format("it needs further runtime parts ({})", join(list_part_names(added), ", ")));
  }
  for (const MemoryRequirement& limit : list_memory_requirements(deployed)) {
    for (const MemoryRequirement& requirement : list_memory_requirements(next)) {
      if (std::string_view(requirement.name) != limit.name || requirement.bytes <= limit.bytes)
        continue;
      reasons.push_back(std::format("it needs {} bytes of {}, up from {}", requirement.bytes,
                                    requirement.name, limit.bytes));
    }
  }
  if (!reasons.empty()) {
    fail("{}: the new model cannot replace this one: {}", deployed_path, join(reasons, "; "));
  }

  std::vector<std::string> notes;
  if (new_info.numbering_fingerprint != old_info.numbering_fingerprint &&
      format::GetModel(next.image().data())->deployment()->base_numbering_fingerprint() !=
          old_info.numbering_fingerprint) {
    notes.push_back(std::format(
        "ids are not numbered as in {}: a device must not use ids that it kept", deployed_path));
  }
  if (next.info().file_size > deployed.info().file_size) {
    notes.push_back(std::format("the model is {} bytes larger than {}: check that it fits its slot",
                                next.info().file_size - deployed.info().file_size, deployed_path));
  }
  return notes;
}

}  // namespace edgefm::convert
