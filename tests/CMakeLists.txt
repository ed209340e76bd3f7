if(NOT EDGEFM_BARE_METAL)
  add_subdirectory(platforms)
  # The other suites need the converter's libraries, and Linux.
  if(NOT LINUX)
    return()
  endif()

  edgefm_header_library(edgefm_doctest doctest/doctest.h)
  # Under Clang, doctest 2.4.9 includes <ciso646>, which libstdc++ deprecates with a #warning.
  target_compile_options(edgefm_doctest INTERFACE $<$<CXX_COMPILER_ID:Clang>:-Wno-cpp>)

  add_library(edgefm_test_support STATIC)
  edgefm_add_test_sources(edgefm_test_support support)
  # On its own, so that a program with another main() can use the rest.
  set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(edgefm_test_support PUBLIC .)
  target_link_libraries(edgefm_test_support PUBLIC edgefm_core edgefm_doctest)
  target_compile_definitions(edgefm_test_support
                             PUBLIC EDGEFM_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
  # The work is done in the libraries; optimising the tests only slows the build.
  target_compile_options(edgefm_test_support PUBLIC -O0)

  # One doctest program for each of DIRECTORIES.
  function(edgefm_add_test_programs parent)
    cmake_parse_arguments(PARSE_ARGV 1 extra "" "" "DIRECTORIES;LIBRARIES;HEADERS")
    set(first "")
    list(TRANSFORM extra_DIRECTORIES PREPEND ${parent}/)
    foreach(directory IN LISTS extra_DIRECTORIES)
      string(MAKE_C_IDENTIFIER ${directory}_test program)
      add_executable(${program})
      edgefm_add_test_sources(${program} ${directory})
      target_link_libraries(${program} PRIVATE edgefm_test_support ${extra_LIBRARIES})
      add_test(NAME ${directory} COMMAND ${program})
      if(first)
        edgefm_precompile(${program} REUSE_FROM ${first})
      else()
        edgefm_precompile(${program} PRIVATE ${common_headers} <doctest/doctest.h> ${extra_HEADERS})
        set(first ${program})
      endif()
    endforeach()
  endfunction()

  # These need only the converter's core, and so run on every Linux target.
  edgefm_add_test_programs(runtime DIRECTORIES deployment encode external rank recommender robustness scoring)
  # It replaces a kernel, to show that the self-test detects a wrong link.
  target_include_directories(runtime_deployment_test PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)

  if(EDGEFM_BUILD_CONVERTER)
    add_library(edgefm_command_under_test INTERFACE)
    add_dependencies(edgefm_command_under_test edgefm)
    target_compile_definitions(edgefm_command_under_test
                               INTERFACE EDGEFM_COMMAND="$<TARGET_FILE:edgefm>")
    edgefm_add_test_programs(converter DIRECTORIES convert inference io report trainers/fm trainers/rfgf
                             LIBRARIES edgefm_converter edgefm_command_under_test
                             HEADERS <nlohmann/json.hpp>)
  endif()
endif()

# Suites with a build of their own.
foreach(suite IN ITEMS firmware fuzz golden instructions integration benchmarks simde threads tools)
  add_subdirectory(${suite})
endforeach()
