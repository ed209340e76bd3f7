edgefm_add_converter_library(
  DEPENDS base model io inference features
  LIBRARIES nlohmann_json::nlohmann_json
  SOURCES benchmark.cpp contexts.cpp drift.cpp input_scale.cpp metrics.cpp rank_file.cpp
          ranking_evaluation.cpp ranking_metrics.cpp ranking_queries.cpp sample.cpp score_file.cpp
          synthetic_rows.cpp top_overlap.cpp)
