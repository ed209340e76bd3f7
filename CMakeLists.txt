cmake_minimum_required(VERSION 4.4)
project(edgefm VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Factorization models on a device")

set(host_build OFF)
if(PROJECT_IS_TOP_LEVEL AND LINUX AND NOT CMAKE_CROSSCOMPILING)
  set(host_build ON)
endif()
option(EDGEFM_BUILD_CONVERTER "Build the converter and the edgefm command" ${host_build})
option(EDGEFM_SELF_CONTAINED "Link the command's libstdc++ statically, and install its other libraries" ON)
option(EDGEFM_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)
option(EDGEFM_PRECOMPILE_HEADERS "Parse library headers once" ${PROJECT_IS_TOP_LEVEL})
option(EDGEFM_UNITY_BUILD "Compile each host directory as one unit: faster from cold, slower after an edit" ON)
option(EDGEFM_UNITY_RUNTIME "Compile the runtime, except its kernels, as one unit. For test builds" OFF)

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries are installed")
endif()

# Firmware toolchains compile the runtime, so it accepts an older compiler than the converter does.
if(EDGEFM_BUILD_CONVERTER)
  set(component "converter")
  set(minimum_GNU 16)
  set(minimum_Clang 22)
else()
  set(component "runtime")
  set(minimum_GNU 12.2)
  set(minimum_Clang 14)
  if(MINGW)
    set(minimum_GNU 12)  # Debian's 12.2 reports itself as 12.0.0
  endif()
endif()
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${minimum_${CMAKE_CXX_COMPILER_ID}}")
  message(FATAL_ERROR "The edgefm ${component} requires GCC ${minimum_GNU} or Clang ${minimum_Clang}, "
                      "but ${CMAKE_CXX_COMPILER} is version ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Set CC and CXX to a newer compiler, and use an empty build directory.")
endif()

# The runtime lowers its own standard to C++20.
set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# No source uses modules, and scanning for them would preprocess every file twice.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
include(GNUInstallDirs)
if(CMAKE_SYSTEM_NAME STREQUAL "Generic")
  set(EDGEFM_BARE_METAL ON)
else()
  if(NOT CMAKE_SYSTEM_NAME MATCHES "WASI|Emscripten")
    set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  endif()
  # The hot loops are vectorised by hand or by Eigen, so -O3 would only slow the build.
  string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
endif()
add_compile_options(-Wall -Wextra -Wshadow -Wno-psabi
                    $<$<BOOL:${EDGEFM_WARNINGS_AS_ERRORS}>:-Werror>)
# The converter's checks for NaN and its reference scores need IEEE 754, whatever CMAKE_CXX_FLAGS has.
add_compile_options(-fno-fast-math)

# Makes an interface target of the header-only library that holds `header` ("directory/file.h").
# Putting the host's /usr/include on the path would break a cross build, so the target sees only
# a link to that one directory.
function(edgefm_header_library target header)
  string(TOUPPER ${target}_INCLUDE_DIR location)
  find_path(${location} ${header} PATHS /usr/local/include /usr/include REQUIRED
            NO_CMAKE_FIND_ROOT_PATH)
  string(REGEX MATCH "^[^/]+" directory ${header})
  set(links ${PROJECT_BINARY_DIR}/include/${target})
  file(MAKE_DIRECTORY ${links})
  file(CREATE_LINK ${${location}}/${directory} ${links}/${directory} SYMBOLIC COPY_ON_ERROR)
  add_library(${target} INTERFACE)
  target_include_directories(${target} SYSTEM INTERFACE ${links})
endfunction()

function(edgefm_allow_unity_build target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${EDGEFM_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# Adds the C++ sources in `directory` to a test program or library.
function(edgefm_add_test_sources target directory)
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.cpp)
  target_sources(${target} PRIVATE ${sources})
  edgefm_allow_unity_build(${target})
endfunction()

# The library headers that most host code includes.
set(common_headers <algorithm> <cmath> <filesystem> <format> <functional> <map> <memory> <numeric>
    <optional> <random> <ranges> <set> <span> <string> <unordered_map> <variant> <vector>)

# Takes the arguments of target_precompile_headers.
function(edgefm_precompile)
  if(EDGEFM_PRECOMPILE_HEADERS)
    target_precompile_headers(${ARGN})
  endif()
endfunction()

add_subdirectory(schemas)
add_subdirectory(runtime)

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  set(EDGEFM_BUILD_TESTS ON)
  enable_testing()
endif()
if(NOT EDGEFM_BARE_METAL AND (EDGEFM_BUILD_CONVERTER OR (EDGEFM_BUILD_TESTS AND LINUX)))
  add_subdirectory(converter)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  add_subdirectory(targets)
endif()
if(EDGEFM_BUILD_TESTS)
  add_subdirectory(tests)
endif()
