# For each core: qemu's machine, its linker script, and its clock in MHz.
set(cortex-m0 microbit microbit.ld 16)
set(cortex-m3 mps2-an385 mps2.ld 25)
set(cortex-m4 mps2-an386 mps2.ld 25)
set(cortex-m7 mps2-an500 mps2.ld 25)
set(cortex-m33 mps2-an505 an505.ld 20)
set(cortex-m55 mps3-an547 mps3.ld 32)
set(rv32imc virt virt.ld 10)
string(REGEX REPLACE "-no.*" "" core "${CMAKE_SYSTEM_PROCESSOR}")
if(NOT DEFINED "${core}")
  return()
endif()
list(POP_FRONT ${core} machine script megahertz)

# The RISC-V board has its own start-up code and memory map, and shares the rest.
set(directory ${CMAKE_CURRENT_SOURCE_DIR})
set(c_library --specs=nano.specs)
if(core STREQUAL "rv32imc")
  set(directory ${PROJECT_SOURCE_DIR}/targets/riscv)
  set(c_library "")
endif()
add_library(edgefm_board OBJECT ${directory}/startup.c console.c)
target_include_directories(edgefm_board PUBLIC .)
target_compile_definitions(edgefm_board PUBLIC BOARD_MHZ=${megahertz})
target_link_options(edgefm_board PUBLIC -nostartfiles ${c_library} -Wl,--gc-sections
                    -L${CMAKE_CURRENT_SOURCE_DIR} -T${directory}/${script})
set_target_properties(edgefm_board PROPERTIES
                      EMULATOR "${CMAKE_CURRENT_SOURCE_DIR}/run.sh;${machine}")

# Adds NAME.elf, and a target run_NAME that runs it under qemu. The caller links a runtime.
function(edgefm_add_firmware name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE edgefm_board)
  target_link_options(${name} PRIVATE -Wl,-Map=${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
  get_target_property(emulator edgefm_board EMULATOR)
  set_target_properties(${name} PROPERTIES SUFFIX .elf LINKER_LANGUAGE C
    CROSSCOMPILING_EMULATOR "${emulator}"
    LINK_DEPENDS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/sections.ld)
  add_custom_target(run_${name} COMMAND ${name} USES_TERMINAL)
endfunction()
