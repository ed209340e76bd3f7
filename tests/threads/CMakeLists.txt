# `cmake --build build --target thread_check` runs these under ThreadSanitizer. Only the runtime is
# instrumented, and of its kernels only the portable ones: the rest come from the uninstrumented archive.
if(CMAKE_CROSSCOMPILING OR EDGEFM_BARE_METAL OR CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  return()
endif()

get_target_property(sources edgefm_runtime SOURCES)
list(FILTER sources EXCLUDE REGEX "/generated/")
set(generated ${PROJECT_BINARY_DIR}/runtime/generated)
set(kernels ${generated}/scoring_portable.cpp ${generated}/ranking_portable.cpp)
add_executable(threads_test EXCLUDE_FROM_ALL threads_test.cpp ${sources} ${kernels})
# The kernels do not compile at the tests' -O0.
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "-O1;-g0"
                                                  COMPILE_DEFINITIONS EDGEFM_PER_FILE_OPTIONS)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP runtime)
set_target_properties(threads_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
                                              EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(threads_test PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src ${generated})
target_compile_options(threads_test PRIVATE -fsanitize=thread -g1)
target_link_options(threads_test PRIVATE -fsanitize=thread)
target_link_libraries(threads_test PRIVATE edgefm_test_support)

add_custom_target(thread_check COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE:threads_test>
                  DEPENDS threads_test USES_TERMINAL)
