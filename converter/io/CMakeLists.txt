edgefm_add_converter_library(
  DEPENDS base model
  LIBRARIES edgefm_fast_float edgefm_csv edgefm_utf8proc
  SOURCES column_table.cpp datetime.cpp input_file.cpp layout_detection.cpp line_reader.cpp
          list_cell.cpp numbers.cpp prediction_reader.cpp rating_columns.cpp record_splitter.cpp
          sparse_parser.cpp table_layout.cpp table_reader.cpp text_format.cpp training_table.cpp
          unicode.cpp value.cpp words.cpp)
