# C programs that test the runtime where the converter does not build. The scripts here run them.
add_library(hosted_harness OBJECT hosted.c ../firmware/device/checks.c)
target_include_directories(hosted_harness PUBLIC . ../firmware/device
                           ${PROJECT_SOURCE_DIR}/targets/cortex-m/board)
target_link_libraries(hosted_harness PUBLIC edgefm::runtime)

function(add_hosted_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE hosted_harness)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
endfunction()

add_hosted_program(check_paths check_paths.c ../firmware/sweep/sweep.c)
target_include_directories(check_paths PRIVATE ../firmware/sweep)

if(WASI AND EDGEFM_FIRMWARE_CASES)
  foreach(name IN ITEMS fm_k16 ffm_k4 deepfm_k8 rank_fm_k16 rank_deepfm_k8 fm_k16_f32 deepfm_k8_f32)
    add_hosted_program(time_${name} time_paths.c)
    target_include_directories(time_${name} PRIVATE ${EDGEFM_FIRMWARE_CASES}/${name})
  endforeach()
endif()

# The converter's platform layer. Its other libraries are not built for Windows.
if(WIN32 OR EDGEFM_BUILD_CONVERTER)
  set(layer ${PROJECT_SOURCE_DIR}/converter/base/platform_$<IF:$<BOOL:${WIN32}>,windows,posix>.cpp)
  add_executable(platform_layer platform_layer.cpp ${layer})
  target_include_directories(platform_layer PRIVATE ${PROJECT_SOURCE_DIR}/converter)
  target_link_options(platform_layer PRIVATE $<$<BOOL:${WIN32}>:-static>)
  if(NOT WIN32)
    add_test(NAME platforms/platform_layer COMMAND platform_layer)
  endif()
endif()
