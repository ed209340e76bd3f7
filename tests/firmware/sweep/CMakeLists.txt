# Sweeps a core's kernel path against the portable one. The host writes models, rows and results
# into one file beside the other cases, and one image for each core checks them all.
if(NOT CMAKE_CROSSCOMPILING)
  add_executable(write_firmware_sweep EXCLUDE_FROM_ALL write_sweep.cpp ../../support/random_model.cpp)
  target_include_directories(write_firmware_sweep PRIVATE ../..)
  target_link_libraries(write_firmware_sweep PRIVATE edgefm_core)
  target_compile_options(write_firmware_sweep PRIVATE -O0)
  set(directory ${PROJECT_BINARY_DIR}/firmware-cases/sweep)
  add_custom_command(OUTPUT ${directory}/model.efm
                     COMMAND ${CMAKE_COMMAND} -E make_directory ${directory}
                     COMMAND write_firmware_sweep ${directory}/model.efm
                     DEPENDS write_firmware_sweep)
  add_custom_target(firmware_sweep_file DEPENDS ${directory}/model.efm)
  add_dependencies(write_firmware_cases firmware_sweep_file)
  return()
endif()

set(directory ${EDGEFM_FIRMWARE_CASES}/sweep)
set(cases ${CMAKE_CURRENT_BINARY_DIR}/cases.S)
configure_file(../device/model.S.in ${cases} @ONLY)
set_source_files_properties(${cases} PROPERTIES OBJECT_DEPENDS ${directory}/model.efm)
edgefm_add_firmware(sweep main.c sweep.c ${cases})
target_link_libraries(sweep PRIVATE firmware_harness edgefm_runtime)
add_test(NAME firmware/sweep COMMAND sweep)
