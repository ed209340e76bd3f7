edgefm_add_converter_library(
  DEPENDS base
  LIBRARIES edgefm_eigen
  SOURCES check_model.cpp encoder.cpp float_model.cpp history.cpp rare_ids.cpp recommender.cpp
          reference_scorer.cpp row_counts.cpp shared_rows.cpp trait_ranges.cpp user_traits.cpp)
