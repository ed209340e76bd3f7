# The host build writes the cases, and a build for each core turns them into firmware. run.sh does
# both.
if(NOT CMAKE_CROSSCOMPILING)
  add_executable(write_firmware_cases EXCLUDE_FROM_ALL)
  edgefm_add_test_sources(write_firmware_cases host)
  # Not the support library itself, which has doctest's main.
  target_sources(write_firmware_cases PRIVATE ../support/random_model.cpp
                 ../support/random_recommender.cpp ../support/shop_model.cpp
                 ../support/temp_dir.cpp)
  target_include_directories(write_firmware_cases PRIVATE ..)
  target_link_libraries(write_firmware_cases PRIVATE edgefm_core)
  target_compile_options(write_firmware_cases PRIVATE -O0)
  add_subdirectory(sweep)
  return()
endif()
if(NOT TARGET edgefm_board OR NOT EDGEFM_FIRMWARE_CASES)
  return()
endif()

enable_language(ASM)
set(CMAKE_ASM_FLAGS ${CMAKE_C_FLAGS})
add_library(firmware_harness OBJECT device/checks.c device/harness.c)
target_include_directories(firmware_harness PUBLIC device ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(firmware_harness PUBLIC edgefm_board)

# Compiles again, with -DEDGEFM_PARTS=... -DEDGEFM_MESSAGE_TEXT=OFF, the sources that depend on those
# options. An image links all of these objects, and takes the others from the complete runtime.
function(add_minimal_runtime target parts)
  get_target_property(sources edgefm_runtime SOURCES)
  # The cases that measure code only open and score.
  list(FILTER sources INCLUDE REGEX
       "/(open|validate|mixed_tables|validate_deployment|score|message_text|scoring_[a-z0-9_]+)\\.cpp$")
  foreach(source IN LISTS sources)
    foreach(property IN ITEMS COMPILE_OPTIONS COMPILE_DEFINITIONS OBJECT_DEPENDS)
      get_property(value SOURCE ${source} TARGET_DIRECTORY edgefm_runtime PROPERTY ${property})
      set_property(SOURCE ${source} PROPERTY ${property} ${value})
    endforeach()
  endforeach()
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${sources})
  foreach(property IN ITEMS COMPILE_OPTIONS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES LINK_LIBRARIES
                            INTERFACE_LINK_LIBRARIES)
    get_property(value TARGET edgefm_runtime PROPERTY ${property})
    set_property(TARGET ${target} PROPERTY ${property} ${value})
  endforeach()
  set_target_properties(${target} PROPERTIES CXX_STANDARD 20 EXPORT_COMPILE_COMMANDS OFF)
  edgefm_select_parts(${target} "${parts}")
  target_compile_definitions(${target} PRIVATE EDGEFM_MESSAGE_TEXT=0)
endfunction()

# The arguments after `program` are the parts of its runtime.
function(add_firmware_case name program)
  set(runtime edgefm_runtime)
  if(NOT ARGN STREQUAL "all")
    string(JOIN _ minimal_runtime edgefm ${ARGN})
    if(NOT TARGET ${minimal_runtime})
      add_minimal_runtime(${minimal_runtime} "${ARGN}")
    endif()
    list(PREPEND runtime -Wl,--whole-archive ${minimal_runtime} -Wl,--no-whole-archive)
  endif()
  set(directory ${EDGEFM_FIRMWARE_CASES}/${name})
  set(model ${CMAKE_CURRENT_BINARY_DIR}/${name}_model.S)
  configure_file(device/model.S.in ${model} @ONLY)
  set_source_files_properties(${model} PROPERTIES OBJECT_DEPENDS ${directory}/model.efm)
  edgefm_add_firmware(${name} device/${program} ${model})
  target_include_directories(${name} PRIVATE ${directory})
  target_link_libraries(${name} PRIVATE firmware_harness ${runtime})

  # Budgets hold for the compiler and the cores that recorded them. Others only print their figures.
  set(mode print)
  if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION MATCHES "^12\\.2\\."
     AND NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^cortex-m(7|33-.*)$")
    set(mode enforce)
  endif()
  get_target_property(emulator edgefm_board EMULATOR)
  add_test(NAME firmware/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${mode} ${name}
           ${CMAKE_SYSTEM_PROCESSOR} ${emulator} $<TARGET_FILE:${name}>)
endfunction()

include(${EDGEFM_FIRMWARE_CASES}/cases.cmake)
add_subdirectory(sweep)

edgefm_add_firmware(counter device/counter.c)
target_link_libraries(counter PRIVATE firmware_harness)
add_test(NAME firmware/counter COMMAND counter)

edgefm_add_firmware(checksum device/checksum.c ${CMAKE_CURRENT_BINARY_DIR}/fm_k16_model.S)
target_link_libraries(checksum PRIVATE firmware_harness edgefm_runtime)
add_test(NAME firmware/checksum COMMAND checksum)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "rv32imc")
  edgefm_add_firmware(soft_float device/soft_float.c)
  target_link_libraries(soft_float PRIVATE firmware_harness edgefm_runtime)
  add_test(NAME firmware/soft_float COMMAND soft_float)
endif()

# These are the limits that docs/guides/firmware.md states.
edgefm_add_firmware(stack_bound device/whole_runtime.c)
target_link_libraries(stack_bound PRIVATE -Wl,--whole-archive edgefm_runtime
                      -Wl,--no-whole-archive,--gc-keep-exported,--emit-relocs)
add_test(NAME firmware/stack_bound
         COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/stack_bound.py ${CMAKE_OBJDUMP} $<TARGET_FILE:stack_bound>
                 "external|patch|storage=4096" _open=768 "self_test|check_replacement=4096" "rank|prepare|candidates=3072" .=2048)

edgefm_add_firmware(allocates device/allocates.c)
set_target_properties(allocates PROPERTIES EXCLUDE_FROM_ALL ON)
add_test(NAME firmware/heap_is_a_link_error
         COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target allocates)
set_tests_properties(firmware/heap_is_a_link_error PROPERTIES
                     PASS_REGULAR_EXPRESSION "undefined reference to .(_sbrk|__heap_start)")
