# Lets the scoring and ranking tests run the VNNI kernels on a processor that has only AVX2.
if(CMAKE_CROSSCOMPILING OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64"
   OR CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  return()
endif()
find_path(SIMDE_INCLUDE_DIR simde/x86/avx512/dpbusd.h)
if(NOT SIMDE_INCLUDE_DIR)
  return()
endif()

add_library(edgefm_emulated_vnni STATIC emulated_vnni.cpp)
get_property(isa_options SOURCE ${PROJECT_BINARY_DIR}/runtime/generated/scoring_avx2.cpp
             TARGET_DIRECTORY edgefm_runtime PROPERTY COMPILE_OPTIONS)
target_compile_options(edgefm_emulated_vnni PRIVATE ${isa_options}
                       $<TARGET_PROPERTY:edgefm_runtime,COMPILE_OPTIONS>)
target_include_directories(edgefm_emulated_vnni PUBLIC ${PROJECT_SOURCE_DIR}/runtime/src
                           PRIVATE ${PROJECT_BINARY_DIR}/runtime/generated)
target_include_directories(edgefm_emulated_vnni SYSTEM PRIVATE ${SIMDE_INCLUDE_DIR})
target_link_libraries(edgefm_emulated_vnni PRIVATE edgefm_runtime edgefm_schema edgefm_eigen)
target_compile_definitions(edgefm_emulated_vnni INTERFACE EDGEFM_HAS_EMULATED_VNNI)
edgefm_select_parts(edgefm_emulated_vnni "mlp;f32;int8")
target_link_libraries(runtime_scoring_test PRIVATE edgefm_emulated_vnni)

add_executable(emulated_item_dots_test item_dots_test.cpp)
target_link_libraries(emulated_item_dots_test PRIVATE edgefm_test_support edgefm_emulated_vnni)
add_test(NAME simde/item_dots COMMAND emulated_item_dots_test)
