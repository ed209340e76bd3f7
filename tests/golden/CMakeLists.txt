# The format's compatibility checks. The golden files themselves are scored in runtime/robustness.
if(CMAKE_CROSSCOMPILING OR EDGEFM_BARE_METAL)
  return()
endif()

# The migration reads a version 1 file through the current schema too.
foreach(version IN ITEMS 1 2)
  add_test(NAME golden/schema_v${version}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/conform.sh ${EDGEFM_FLATC}
                   ${PROJECT_SOURCE_DIR}/tests/fixtures/golden-v${version}/schema
                   ${PROJECT_SOURCE_DIR}/schemas)
endforeach()

# `write_golden DIRECTORY` writes golden files of the current version. Released ones are never replaced.
add_executable(write_golden EXCLUDE_FROM_ALL write_golden.cpp golden_models.cpp)
target_link_libraries(write_golden PRIVATE edgefm_test_support)
