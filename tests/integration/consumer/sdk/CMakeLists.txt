# Configures the bundle's ESP-IDF component, with a substitute for the one function that it calls.
cmake_minimum_required(VERSION 4.4)
project(sdk LANGUAGES CXX)

macro(idf_component_register)
  cmake_parse_arguments(component "" "" "SRCS;INCLUDE_DIRS" ${ARGN})
  set(COMPONENT_LIB component)
  add_library(component STATIC ${component_SRCS})
  target_include_directories(component PUBLIC ${component_INCLUDE_DIRS})
endmacro()

add_subdirectory(${BUNDLE} edgefm)
