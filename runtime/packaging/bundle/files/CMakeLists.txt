# The ESP-IDF component. Zephyr uses zephyr/CMakeLists.txt instead.
include(${CMAKE_CURRENT_LIST_DIR}/sdk.cmake)
idf_component_register(SRCS ${edgefm_sources} INCLUDE_DIRS include)
edgefm_configure_library(${COMPONENT_LIB})
