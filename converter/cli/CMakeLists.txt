add_executable(edgefm
  bench_command.cpp convert_command.cpp embed_command.cpp eval_command.cpp explain_command.cpp
  inspect_command.cpp main.cpp new_user_command.cpp options.cpp rank_command.cpp rfgf_command.cpp
  score_command.cpp patch_commands.cpp similar_command.cpp train_command.cpp)
target_compile_definitions(edgefm PRIVATE EDGEFM_VERSION="${PROJECT_VERSION}")
target_include_directories(edgefm PRIVATE ..)
target_link_libraries(edgefm PRIVATE edgefm_converter CLI11::CLI11)
set_target_properties(edgefm PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
edgefm_allow_unity_build(edgefm)
if(WIN32)
  target_sources(edgefm PRIVATE windows.rc)
endif()
include(../install.cmake)
