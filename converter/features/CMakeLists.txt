edgefm_add_converter_library(
  DEPENDS base model io serialize inference
  SOURCES dictionary_column.cpp column_name.cpp datetime_field.cpp dense_rows.cpp exclusions.cpp
          field_columns.cpp field_rows.cpp id_columns.cpp initial_model.cpp items.cpp
          label_association.cpp learned_field.cpp
          new_side_ids.cpp new_user_files.cpp
          numeric_field.cpp ratings.cpp roles.cpp row_encoder.cpp row_bindings.cpp
          row_reader.cpp side_table.cpp sparse_reader.cpp sparse_rows.cpp table_encoder.cpp
          timestamps.cpp trained_encoders.cpp unknown_counts.cpp value_reader.cpp vocabulary_values.cpp)
