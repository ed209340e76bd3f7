# idf.py set-target esp32c3 && idf.py build flash monitor
cmake_minimum_required(VERSION 3.16)
get_filename_component(EXTRA_COMPONENT_DIRS ${CMAKE_CURRENT_LIST_DIR}/../.. ABSOLUTE)
include($ENV{IDF_PATH}/tools/cmake/project.cmake)
project(edgefm_example)
