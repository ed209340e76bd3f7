# Generated headers require the exact FlatBuffers version, so they are generated at build time.
# FlatBuffers' own CMake package is not found when cross-compiling; its two parts are.
find_program(EDGEFM_FLATC flatc REQUIRED NO_CMAKE_FIND_ROOT_PATH)
edgefm_header_library(edgefm_flatbuffers flatbuffers/flatbuffers.h)

set(schemas catalogue.fbs deployment.fbs edgefm.fbs encoders.fbs recommender.fbs)
list(TRANSFORM schemas PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(generated_dir ${CMAKE_CURRENT_BINARY_DIR}/generated)
list(TRANSFORM schemas REPLACE ".*/(.*)\\.fbs" "${generated_dir}/\\1_generated.h"
     OUTPUT_VARIABLE generated)
add_custom_command(
  OUTPUT ${generated}
  COMMAND ${EDGEFM_FLATC} --cpp --scoped-enums --gen-mutable -o ${generated_dir} ${schemas}
  DEPENDS ${schemas}
  COMMENT "Generating code from the schema")

add_library(edgefm_schema INTERFACE ${generated})
target_include_directories(edgefm_schema INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(edgefm_schema SYSTEM INTERFACE ${generated_dir})
target_link_libraries(edgefm_schema INTERFACE edgefm_flatbuffers)
