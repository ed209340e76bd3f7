# The extension module behind the Python package. pyproject.toml drives this build.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(edgefm_python NOMINSIZE NB_SUPPRESS_WARNINGS)
target_compile_options(nanobind-static PRIVATE -w)
target_sources(edgefm_python PRIVATE native/arrow_column.cpp native/arrow_type.cpp
  native/column_import.cpp native/column_input.cpp native/conversion.cpp native/dense_input.cpp
  native/description.cpp native/entry_input.cpp native/evaluation.cpp native/exclusions.cpp
  native/fast_method.cpp native/fast_path.cpp native/imported_table.cpp native/model.cpp native/module.cpp
  native/new_user.cpp native/numpy_abi.cpp native/plain_array.cpp native/plain_encoder.cpp
  native/plain_entries.cpp native/plain_sparse.cpp native/plain_table.cpp native/ranking.cpp
  native/patches.cpp native/training.cpp)
edgefm_allow_unity_build(edgefm_python)
target_include_directories(edgefm_python PRIVATE .)
target_compile_definitions(edgefm_python PRIVATE EDGEFM_VERSION="${PROJECT_VERSION}")
target_link_libraries(edgefm_python PRIVATE edgefm_converter)
# The interpreter, or a package imported earlier, may have loaded a libstdc++ older than GCC 16's.
# This also hides our FlatBuffers from that of PyTorch or TensorFlow.
if(LINUX)
  edgefm_link_static_libstdcxx(edgefm_python)
endif()
set_target_properties(edgefm_python PROPERTIES OUTPUT_NAME _native)

if(SKBUILD)
  # The wheel has only this component, and CPack's package of the same build has the rest.
  set(component COMPONENT python EXCLUDE_FROM_ALL)
  install(TARGETS edgefm_python DESTINATION edgefm ${component})
  install(TARGETS edgefm DESTINATION ${SKBUILD_SCRIPTS_DIR} ${component})
  edgefm_install_licenses(DESTINATION ${SKBUILD_METADATA_DIR}/licenses ${component})
  file(GLOB license ${nanobind_ROOT}/../../nanobind-*.dist-info/licenses/LICENSE)
  install(FILES ${license} RENAME nanobind DESTINATION ${SKBUILD_METADATA_DIR}/licenses ${component})
else()
  # For development: the build directory's python/ holds the whole package, ready for PYTHONPATH.
  set(package ${PROJECT_BINARY_DIR}/python/edgefm)
  set_target_properties(edgefm_python PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/edgefm
       edgefm/*.py edgefm/frameworks)
  foreach(source IN LISTS sources)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/edgefm/${source} ${package}/${source} SYMBOLIC)
  endforeach()
endif()
