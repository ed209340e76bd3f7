# The example page, complete in this build directory except for a model.
add_executable(example_ranker ranker.c)
target_link_libraries(example_ranker PRIVATE edgefm::runtime)
target_link_options(example_ranker PRIVATE -mexec-model=reactor -Wl,--strip-all)
set_target_properties(example_ranker PROPERTIES OUTPUT_NAME ranker SUFFIX .wasm LINKER_LANGUAGE C)
configure_file(index.html index.html COPYONLY)
configure_file(ranker.mjs ranker.mjs COPYONLY)
