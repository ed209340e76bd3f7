# A C project that uses an installed edgefm or, given EDGEFM_SOURCE, builds it.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES C)

if(EDGEFM_SOURCE)
  # The mechanisms by which a parent's options reach the runtime, which must override them.
  add_compile_options(-fno-fast-math -ffast-math -fsingle-precision-constant)
  add_library(project_options INTERFACE)
  target_compile_options(project_options INTERFACE -funsafe-math-optimizations -ffp-contract=fast)
  link_libraries(project_options)
  include(FetchContent)
  FetchContent_Declare(edgefm SOURCE_DIR ${EDGEFM_SOURCE})
  FetchContent_MakeAvailable(edgefm)
else()
  find_package(edgefm 0.1 REQUIRED)
endif()

foreach(model IN ITEMS int8 f32)
  add_executable(score_${model} main.c ${model}/model.c)
  target_include_directories(score_${model} PRIVATE ${model})
  target_link_libraries(score_${model} PRIVATE edgefm::runtime)
endforeach()
