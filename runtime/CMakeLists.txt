# Eigen 3.4 and 5 reject each other's version requests, so the version is checked afterwards.
find_package(Eigen3 REQUIRED NO_MODULE NO_CMAKE_FIND_ROOT_PATH)
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "edgefm needs Eigen 3.4 or later; found ${Eigen3_VERSION}")
endif()
add_library(edgefm_eigen INTERFACE)
get_target_property(eigen_include Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(edgefm_eigen SYSTEM INTERFACE ${eigen_include})

set(sources
  src/base/float_arrays.cpp src/base/logistic_table.cpp src/base/message_text.cpp
  src/base/soft_float.cpp
  src/deployment/compatibility.cpp src/deployment/deployment.cpp src/deployment/self_test.cpp
  src/deployment/swap.cpp src/deployment/validate_deployment.cpp
  src/dispatch/cpu_features.cpp src/dispatch/dispatch.cpp src/dispatch/kernel_names.cpp
  src/dispatch/ranking_dispatch.cpp
  src/encode/entries_row.cpp src/encode/fast_path.cpp src/encode/field_encoder.cpp
  src/encode/fingerprint64.cpp src/encode/general_path.cpp src/encode/lookup.cpp
  src/encode/validate_encoders.cpp src/encode/values.cpp
  src/external/copy_catalogue.cpp src/external/copy_encoders.cpp src/external/copy_weights.cpp
  src/external/encode_external.cpp src/external/external_items.cpp src/external/external_scan.cpp
  src/external/gather.cpp src/external/open_external.cpp src/external/ram_image.cpp
  src/external/rank_external.cpp
  src/history/history.cpp
  src/model/info.cpp src/model/mixed_tables.cpp src/model/open.cpp src/model/validate.cpp
  src/rank/bound_weights.cpp src/rank/catalogue.cpp src/rank/context.cpp
  src/rank/integer_query.cpp src/rank/rank.cpp
  src/rank/score_candidates.cpp src/rank/similar.cpp src/rank/top_k_heap.cpp
  src/rank/two_stage.cpp src/rank/validate_catalogue.cpp
  src/recommender/cold_start.cpp src/recommender/explain.cpp src/recommender/fold_in.cpp
  src/recommender/recommender_view.cpp src/recommender/traits.cpp
  src/recommender/validate_recommender.cpp
  src/deployment/patch.cpp src/storage/checksum_stream.cpp src/storage/storage.cpp
  src/score/score.cpp)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
if(EDGEFM_UNITY_RUNTIME)
  if(EDGEFM_BARE_METAL)
    message(FATAL_ERROR "EDGEFM_UNITY_RUNTIME does not support bare metal, where sources set their own optimization level")
  endif()
  # CMake's UNITY_BUILD skips each source that has COMPILE_OPTIONS, as these do below.
  list(TRANSFORM sources REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE includes)
  string(JOIN "" includes ${includes})
  set(sources ${CMAKE_CURRENT_BINARY_DIR}/unity_runtime.cpp)
  file(CONFIGURE OUTPUT ${sources} CONTENT "${includes}" @ONLY)
  # One file's using-directives reach the next.
  set_property(SOURCE ${sources} PROPERTY COMPILE_OPTIONS -Wno-shadow)
  if(CMAKE_BUILD_TYPE STREQUAL "Sanitized")
    # At -O0, it would add more to the tests' run time than -O1 adds to the build.
    set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS -O1)
  endif()
endif()
set(EDGEFM_OMIT_INSTRUCTION_SETS "" CACHE STRING
    "Instruction sets to omit, with their descendants, such as avx_vnni,avx512")
include(src/dispatch/generate.cmake)
list(APPEND sources ${isa_sources})

add_library(edgefm_runtime STATIC ${sources})
add_library(edgefm::runtime ALIAS edgefm_runtime)
set_target_properties(edgefm_runtime PROPERTIES OUTPUT_NAME edgefm EXPORT_NAME runtime
                                                CXX_STANDARD 20)
target_include_directories(edgefm_runtime PRIVATE src ${isa_directory}
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(edgefm_runtime PRIVATE $<BUILD_INTERFACE:edgefm_schema>
                                             $<BUILD_INTERFACE:edgefm_eigen>)
include(packaging/float_options.cmake)
# Link-time inlining could compile the runtime's code under the application's options.
set(required_options ${float_options} -fno-lto -DEDGEFM_WITHOUT_LTO)
target_compile_options(edgefm_runtime PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics
                       -ffunction-sections -fdata-sections ${required_options})
# Again for each source, whose options come last: after those that a parent project adds to this
# target or passes through link_libraries, and without CMake's removal of duplicates.
set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS ${required_options})

if(NOT EDGEFM_BARE_METAL)
  if(NOT EDGEFM_UNITY_RUNTIME)
    edgefm_precompile(edgefm_runtime PRIVATE ../schemas/format.h)
  endif()
elseif(EDGEFM_PRECOMPILE_HEADERS AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_GENERATOR STREQUAL "Ninja")
  include(precompile_firmware.cmake)
endif()
include(kernel_options.cmake)
add_subdirectory(packaging)
