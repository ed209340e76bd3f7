# Checks the archive's guarantees on every target. routes.sh and examples.sh test it from outside.
set(check ${CMAKE_CURRENT_SOURCE_DIR}/archive/check.sh ${CMAKE_NM} ${CMAKE_READELF})
add_test(NAME archive/is_freestanding COMMAND ${check} $<TARGET_FILE:edgefm_runtime>)

add_library(faulty_archive STATIC)
foreach(name IN ITEMS portable future_set)
  configure_file(archive/faulty.cpp scoring_${name}.cpp COPYONLY)
  target_sources(faulty_archive PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/scoring_${name}.cpp)
endforeach()
add_test(NAME archive/check_detects_violations COMMAND ${check} $<TARGET_FILE:faulty_archive>)
set_tests_properties(archive/check_detects_violations PROPERTIES PASS_REGULAR_EXPRESSION
  "library symbol.*mutable global.*outside reference.*malloc.*shared weak.*static constructor")
set_tests_properties(archive/is_freestanding archive/check_detects_violations PROPERTIES LABELS archive)

add_test(NAME archive/rejects_unsafe_float_options
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/archive/reject_float_options.sh
                 ${PROJECT_SOURCE_DIR}/runtime/src/base/strict_float.h ${CMAKE_CXX_COMPILER})
set_tests_properties(archive/rejects_unsafe_float_options PROPERTIES LABELS archive)

if(NOT EDGEFM_BARE_METAL)
  add_test(NAME archive/links_into_a_shared_library
           COMMAND ${CMAKE_C_COMPILER} -shared -o libedgefm_whole.so -Wl,--no-undefined,-z,text
                   -Wl,--whole-archive $<TARGET_FILE:edgefm_runtime> -Wl,--no-whole-archive -lm)
  set_tests_properties(archive/links_into_a_shared_library PROPERTIES LABELS archive)
endif()
