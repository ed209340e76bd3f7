# Declares the current directory as the library edgefm_<name>, whose namespace is edgefm::<name>.
#
# The build enforces one direction of dependencies. DEPENDS can name only libraries that are declared
# earlier, and a library sees only their headers: each exports a directory that holds nothing but a
# link to its own.
function(edgefm_add_converter_library)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "DEPENDS;LIBRARIES;SOURCES")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  set(target edgefm_${name})
  list(TRANSFORM arg_DEPENDS PREPEND edgefm_)
  foreach(dependency IN LISTS arg_DEPENDS)
    if(NOT TARGET ${dependency})
      message(FATAL_ERROR "${target} cannot depend on ${dependency}, which is not in a lower layer")
    endif()
  endforeach()

  file(RELATIVE_PATH directory ${PROJECT_SOURCE_DIR}/converter ${CMAKE_CURRENT_SOURCE_DIR})
  set(link ${CMAKE_CURRENT_BINARY_DIR}/include/${directory})
  cmake_path(GET link PARENT_PATH link_parent)
  file(MAKE_DIRECTORY ${link_parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${link} SYMBOLIC)

  add_library(${target} STATIC ${arg_SOURCES})
  target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/include)
  target_link_libraries(${target} PUBLIC ${arg_DEPENDS} ${arg_LIBRARIES})
  target_compile_options(${target} PRIVATE ${library_options})
  edgefm_allow_unity_build(${target})

  # The sanitized tests spend most of their time in the core libraries, so only those are optimized.
  # Each optimization level needs a precompiled header of its own.
  set(header_owner edgefm_base)
  if(CMAKE_BUILD_TYPE STREQUAL "Sanitized")
    if(name MATCHES "^(base|model|quantize|serialize)$")
      target_compile_options(${target} PRIVATE -O1)
    else()
      set(header_owner edgefm_io)
    endif()
  endif()
  if(target STREQUAL header_owner)
    edgefm_precompile(${target} PRIVATE ${common_headers} ${PROJECT_SOURCE_DIR}/schemas/format.h)
  else()
    edgefm_precompile(${target} REUSE_FROM ${header_owner})
  endif()
endfunction()

# Fusing would make a model's bytes depend on the machine that converts it.
set(library_options -ffp-contract=off)
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # A unit can exceed COFF's section limit. The AVX2 kernels need the second option, as the runtime's do.
  add_compile_options(-Wa,-mbig-obj,-muse-unaligned-vector-move)
endif()

if(EDGEFM_BUILD_CONVERTER)
  find_package(CLI11 REQUIRED)
  find_package(nlohmann_json REQUIRED)
  find_package(TBB REQUIRED)
  edgefm_header_library(edgefm_fast_float fast_float/fast_float.h)
  foreach(library IN ITEMS csv utf8proc)
    string(TOUPPER EDGEFM_${library} prefix)
    find_path(${prefix}_INCLUDE_DIR ${library}.h REQUIRED)
    find_library(${prefix}_LIBRARY ${library} REQUIRED)
    add_library(edgefm_${library} INTERFACE)
    target_include_directories(edgefm_${library} SYSTEM INTERFACE ${${prefix}_INCLUDE_DIR})
    target_link_libraries(edgefm_${library} INTERFACE ${${prefix}_LIBRARY})
  endforeach()
  set(layers base model io quantize serialize inference features evaluate importers trainers/fm
             trainers/rfgf convert report options)
else()
  # These libraries then only generate models for the runtime's tests, so compile time matters most.
  list(APPEND library_options -Og)
  set(layers base model quantize serialize inference)
endif()
foreach(layer IN LISTS layers)
  add_subdirectory(${layer})
endforeach()

# What the runtime's tests need to write and score a model.
add_library(edgefm_core INTERFACE)
target_link_libraries(edgefm_core INTERFACE edgefm_inference)

if(NOT EDGEFM_BUILD_CONVERTER)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    edgefm_header_library(edgefm_fmt fmt/format.h)
    target_include_directories(edgefm_fmt SYSTEM INTERFACE ${PROJECT_SOURCE_DIR}/tests/support/gcc12)
    target_link_libraries(edgefm_base PUBLIC edgefm_fmt)
  endif()
  return()
endif()

# Every library, for the front ends and the tests.
list(TRANSFORM layers REPLACE "^(.*/)?(.+)" "edgefm_\\2" OUTPUT_VARIABLE libraries)
add_library(edgefm_converter INTERFACE)
target_link_libraries(edgefm_converter INTERFACE ${libraries})

# Links libstdc++ into `target`, of the current directory, and exports none of its symbols: oneTBB and
# other Python modules use the system's. libgcc.a has the float conversions that an older libgcc_s
# lacks. Unlike -static-libgcc, it leaves one unwinder in the process.
macro(edgefm_link_static_libstdcxx target)
  target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
  string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " -l:libstdc++.a -lgcc")
endmacro()

add_subdirectory(cli)
if(SKBUILD OR EDGEFM_BUILD_PYTHON)
  add_subdirectory(python)
endif()
