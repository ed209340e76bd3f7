set(EDGEFM_EXAMPLE_MODELS "" CACHE PATH "The directory that targets/demo/make_models.sh wrote")
if(NOT EDGEFM_EXAMPLE_MODELS)
  return()
endif()
add_custom_target(examples)

function(add_example name)
  cmake_parse_arguments(PARSE_ARGV 1 example "" "" "SOURCES;MODELS")
  list(TRANSFORM example_MODELS REPLACE ".+" "${EDGEFM_EXAMPLE_MODELS}/\\0.c")
  edgefm_add_firmware(example_${name} ${name}.c ${example_SOURCES} ${example_MODELS})
  target_include_directories(example_${name} PRIVATE ${EDGEFM_EXAMPLE_MODELS})
  target_link_libraries(example_${name} PRIVATE edgefm::runtime)
  set_target_properties(example_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  add_dependencies(examples example_${name})
endfunction()

add_example(score MODELS clicks)
add_example(top_ten MODELS clicks)
add_example(history MODELS views views_retrained)
add_example(external_flash SOURCES spi_flash.c MODELS plays)
# A sixth of the model's size.
target_link_options(example_external_flash PRIVATE -Wl,--defsym=board_ram_limit=8K)

# The microbit's flash needs a real driver.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "cortex-m0")
  add_example(two_slots SOURCES model_slots.c MODELS clicks clicks_retrained ratings)
  add_example(patch_update SOURCES model_slots.c MODELS plays)
  add_example(recommender SOURCES model_slots.c rating_log.c MODELS ratings ratings_retrained)
  # Code, both model slots, the log and the saved state, together.
  target_link_options(example_recommender PRIVATE -Wl,--defsym=board_flash_limit=256K)
endif()
