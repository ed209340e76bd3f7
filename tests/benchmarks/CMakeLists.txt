# Built on request (the targets edgefm_benchmarks and edgefm_rank_benchmarks), since the Eigen loop
# is compiled for the machine that builds it. run.sh builds and runs them.
find_package(benchmark QUIET)
if(NOT benchmark_FOUND OR NOT EDGEFM_BUILD_CONVERTER)
  return()
endif()
find_package(CLI11 REQUIRED)

add_library(edgefm_harness STATIC EXCLUDE_FROM_ALL command_line.cpp
            ../support/random_model.cpp ../support/run_command.cpp ../support/temp_dir.cpp)
edgefm_add_test_sources(edgefm_harness harness)
target_include_directories(edgefm_harness PUBLIC . ..)
target_link_libraries(edgefm_harness PUBLIC edgefm_core benchmark::benchmark PRIVATE CLI11::CLI11)
# Only --trained runs the command, so building these programs does not build it.
set(harness_definitions EDGEFM_COMMAND="${PROJECT_BINARY_DIR}/bin/edgefm")

function(add_benchmark_program target directory)
  add_executable(${target} EXCLUDE_FROM_ALL)
  edgefm_add_test_sources(${target} ${directory})
  target_link_libraries(${target} PRIVATE edgefm_harness)
endfunction()
add_benchmark_program(edgefm_benchmarks scoring)
add_benchmark_program(edgefm_rank_benchmarks ranking)
add_benchmark_program(edgefm_catalogue_benchmarks catalogues)

function(add_native_source target source)
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${source})
  target_include_directories(${target} PRIVATE . ..)
  target_link_libraries(${target} PRIVATE edgefm_core)
  target_compile_options(${target} PRIVATE -O3 -march=native -ffp-contract=fast -Wno-uninitialized
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized> ${ARGN})
  target_sources(edgefm_harness PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()
add_native_source(edgefm_eigen_loop peers/eigen_loop.cpp)
add_native_source(edgefm_eigen_block_scan peers/eigen_block_scan.cpp)
add_native_source(edgefm_limits peers/limits.cpp -fno-tree-vectorize)

# The other peers are optional.
set(EDGEFM_PEERS "" CACHE PATH "Where run.sh has installed the benchmarks' peers")

# add_peer(NAME LIBRARY INCLUDE_DIR SOURCE...) does nothing unless LIBRARY matches a file.
function(add_peer name pattern include_dir)
  file(GLOB library ${pattern})
  if(library)
    target_sources(edgefm_harness PRIVATE ${ARGN})
    target_link_libraries(edgefm_harness PUBLIC ${library})
    set_source_files_properties(${ARGV3} PROPERTIES COMPILE_OPTIONS "-isystem;${include_dir}")
    set(harness_definitions ${harness_definitions} EDGEFM_HAS_${name} PARENT_SCOPE)
  endif()
endfunction()

if(EDGEFM_PEERS)
  add_native_source(edgefm_eigen_deepfm peers/eigen_deepfm.cpp)
  list(APPEND harness_definitions EDGEFM_HAS_EIGEN_DEEPFM)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    add_native_source(edgefm_eigen_avx2 peers/eigen_loop.cpp -mno-avx512f -DEIGEN_LOOP_FOR_AVX2)
    list(APPEND harness_definitions EDGEFM_HAS_EIGEN_AVX2)
  endif()
  set(packages ${EDGEFM_PEERS}/packages)
  add_peer(XLEARN ${packages}/xlearn/libxlearn_api.so ${packages} peers/xlearn.cpp)
  add_peer(LITERT ${packages}/ai_edge_litert/libLiteRt.so ${packages} peers/litert.cpp
           peers/deepfm_graph.cpp)
  find_package(Python QUIET COMPONENTS Interpreter Development.Embed)
  if(Python_FOUND AND EDGEFM_HAS_LITERT IN_LIST harness_definitions)
    add_peer(LITERT_INTERPRETER ${Python_LIBRARIES} ${Python_INCLUDE_DIRS} peers/litert_interpreter.cpp)
    set_source_files_properties(peers/litert_interpreter.cpp PROPERTIES
                                COMPILE_DEFINITIONS EDGEFM_PEER_PACKAGES="${packages}")
  endif()
  add_peer(OPENVINO ${packages}/openvino/libs/libopenvino.so.* ${packages}/openvino/include
           peers/openvino.cpp peers/deepfm_graph.cpp)
endif()
find_path(ONNX_RUNTIME_INCLUDE_DIR onnxruntime_cxx_api.h HINTS ${EDGEFM_PEERS}/onnxruntime/include
          PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_library(ONNX_RUNTIME_LIBRARY onnxruntime HINTS ${EDGEFM_PEERS}/onnxruntime/lib)
if(ONNX_RUNTIME_INCLUDE_DIR AND ONNX_RUNTIME_LIBRARY)
  add_peer(ONNX_RUNTIME ${ONNX_RUNTIME_LIBRARY} ${ONNX_RUNTIME_INCLUDE_DIR} peers/onnx_runtime.cpp
           peers/deepfm_graph.cpp)
endif()
# A peer may bring libraries of its own, which are found at run time.
target_link_options(edgefm_harness PUBLIC LINKER:--allow-shlib-undefined)
target_compile_definitions(edgefm_harness PRIVATE ${harness_definitions})
