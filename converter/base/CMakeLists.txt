set(system posix)
if(WIN32)
  set(system windows)
endif()
edgefm_add_converter_library(
  LIBRARIES edgefm_schema edgefm::runtime
  SOURCES output_file.cpp platform_${system}.cpp progress.cpp text.cpp text_table.cpp)

# Cross-compiled tests need only the above.
if(EDGEFM_BUILD_CONVERTER)
  target_sources(edgefm_base PRIVATE parallel.cpp)
  target_link_libraries(edgefm_base PRIVATE TBB::tbb)
endif()

# On Windows, std::print calls console functions that libstdc++ keeps in this library.
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_link_libraries(edgefm_base PUBLIC stdc++exp)
endif()
