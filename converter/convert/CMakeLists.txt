edgefm_add_converter_library(
  DEPENDS base model io serialize inference features evaluate importers
  SOURCES candidate_table.cpp compatibility.cpp convert.cpp encoder_model.cpp
          interaction_sample.cpp migration.cpp mlp_estimate.cpp new_items.cpp
          precision_search.cpp promotions.cpp sample_files.cpp
          shortlist.cpp stages.cpp trainer_settings.cpp trim.cpp vocabulary_text.cpp
          delta_conversion.cpp deployed_layout.cpp patch_files.cpp row_probes.cpp
          row_selection.cpp width_planner.cpp)
