# The target `bundle`: the runtime as sources, for make, Zephyr, ESP-IDF, Arduino and PlatformIO.
# files/ holds what the bundle adds to them.

# Sets `result` to options as make words, without warnings and CMake's own expressions.
function(make_words result)
  list(FILTER ARGN EXCLUDE REGEX "^(-W|\\$<)")
  list(JOIN ARGN " " words)
  set(${result} "${words}" PARENT_SCOPE)
endfunction()

set(file_flags "")
foreach(cpu IN ITEMS x86_64 aarch64 armv7l other)
  foreach(name IN LISTS isa_names)
    make_words(options ${kernel_options} ${isa_flags_${cpu}_${name}})
    foreach(part IN ITEMS scoring ranking)
      string(APPEND file_flags "flags.${cpu}.src/edgefm/private/${part}_${name}.cpp = ${options}\n")
    endforeach()
  endforeach()
endforeach()
get_target_property(options edgefm_runtime COMPILE_OPTIONS)
# The bundle serves every target, so it omits the -m options of this build's target.
list(FILTER options EXCLUDE REGEX "^-m")
make_words(runtime_flags ${options})
list(JOIN required_options " " sdk_options)

edgefm_list_parts(parts)
string(TOUPPER "${parts}" symbols)
list(JOIN symbols " " part_symbols)
set(kconfig_options [[

config EDGEFM_MESSAGE_TEXT
    bool "Text of statuses, and names of parts and kernels"
    default y

config EDGEFM_ALL_PARTS
    bool "All parts of the runtime"
    default y
    help
        To save flash, disable this and enable the parts that `edgefm inspect` lists for your models.
]])
foreach(part symbol IN ZIP_LISTS parts symbols)
  string(APPEND kconfig_options "\nconfig EDGEFM_PART_${symbol}\n"
         "    bool \"Part ${part}\" if !EDGEFM_ALL_PARTS\n    default EDGEFM_ALL_PARTS\n")
endforeach()

file(GLOB_RECURSE templates RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/files files/*.in)
foreach(template IN LISTS templates)
  cmake_path(REMOVE_EXTENSION template LAST_ONLY OUTPUT_VARIABLE name)
  configure_file(files/${template} configured/${name} @ONLY)
endforeach()

# It writes the examples' model.
if(EDGEFM_BUILD_CONVERTER)
  set(EDGEFM_CONVERTER $<TARGET_FILE:edgefm>)
else()
  find_program(EDGEFM_CONVERTER edgefm NO_CMAKE_FIND_ROOT_PATH)
endif()

add_custom_target(bundle
  COMMAND ${CMAKE_COMMAND} -DNAME=edgefm-runtime-${PROJECT_VERSION}
          -DSOURCE=${PROJECT_SOURCE_DIR} -DBINARY=${PROJECT_BINARY_DIR} -DGENERATED=${isa_directory}
          -DEIGEN=$<TARGET_PROPERTY:edgefm_eigen,INTERFACE_INCLUDE_DIRECTORIES>
          -DFLATBUFFERS=${EDGEFM_FLATBUFFERS_INCLUDE_DIR} -DCONVERTER=${EDGEFM_CONVERTER}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/assemble.cmake
  VERBATIM)
add_dependencies(bundle edgefm_schema)
