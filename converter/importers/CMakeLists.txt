edgefm_add_converter_library(
  DEPENDS base model io
  SOURCES import.cpp libffm.cpp libfm.cpp model_text.cpp weight_array.cpp xlearn.cpp
          xlearn_optimizer.cpp)
