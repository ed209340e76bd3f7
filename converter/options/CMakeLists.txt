edgefm_add_converter_library(
  DEPENDS base model io features importers fm rfgf convert
  SOURCES convert_options.cpp python_names.cpp reading_options.cpp training_options.cpp)
