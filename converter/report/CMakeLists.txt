edgefm_add_converter_library(
  DEPENDS base io serialize inference features evaluate convert
  SOURCES c_source.cpp charts.cpp contents.cpp conversion_output.cpp explain_file.cpp
          html_report.cpp inspect.cpp json_text.cpp summary.cpp vocabulary_listing.cpp)
