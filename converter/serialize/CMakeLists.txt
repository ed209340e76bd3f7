edgefm_add_converter_library(
  DEPENDS base model quantize
  SOURCES catalogue_section.cpp deployment_section.cpp encoders_section.cpp fingerprints.cpp
          id_maps.cpp migrate.cpp migrate_layers.cpp pack.cpp pack_fields.cpp pack_mlp.cpp
          pack_table.cpp perfect_hash.cpp recommender_section.cpp score_bounds.cpp
          mixed_table.cpp mlp_reuse.cpp patch_writer.cpp row_reuse.cpp self_test.cpp
          statistics_section.cpp table_formats.cpp unpack.cpp version_1_encoders.cpp vocabulary.cpp)
