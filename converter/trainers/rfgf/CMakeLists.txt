edgefm_add_converter_library(
  DEPENDS base model io features evaluate
  SOURCES factorization.cpp neighbors.cpp rating_model.cpp rfgf.cpp side_features.cpp
          sparse_rows.cpp warm_ratings.cpp)
