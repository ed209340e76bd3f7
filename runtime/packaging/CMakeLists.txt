# Packaging of the runtime: its options, the installed package and the source bundle.

set(EDGEFM_PARTS all CACHE STRING
    "The parts of the runtime to build, as `edgefm inspect` lists them for a model, or \"all\"")
option(EDGEFM_MESSAGE_TEXT "Build the text of statuses and the names of parts and instruction sets" ON)
option(EDGEFM_INSTALL "Install the runtime, its headers and its packages" ${PROJECT_IS_TOP_LEVEL})

if(EDGEFM_BUILD_CONVERTER AND NOT (EDGEFM_PARTS STREQUAL "all" AND EDGEFM_MESSAGE_TEXT))
  message(FATAL_ERROR "The converter needs the whole runtime. To leave parts or message text out, "
                      "add -DEDGEFM_BUILD_CONVERTER=OFF -DBUILD_TESTING=OFF.")
endif()
include(parts.cmake)
edgefm_select_parts(edgefm_runtime "${EDGEFM_PARTS}")
if(NOT EDGEFM_MESSAGE_TEXT)
  target_compile_definitions(edgefm_runtime PRIVATE EDGEFM_MESSAGE_TEXT=0)
endif()
target_link_libraries(edgefm_runtime INTERFACE m)

if(NOT EDGEFM_INSTALL)
  return()
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/edgefm)
install(TARGETS edgefm_runtime EXPORT edgefm)
install(DIRECTORY ../include/ TYPE INCLUDE)
install(EXPORT edgefm NAMESPACE edgefm:: FILE edgefm-targets.cmake DESTINATION ${package_dir})
include(CMakePackageConfigHelpers)
write_basic_package_version_file(edgefm-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES edgefm-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/edgefm-config-version.cmake
        DESTINATION ${package_dir})

# Relative paths keep the file right under `cmake --install --prefix`, and after a move.
file(RELATIVE_PATH libdir_to_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(edgefm.pc.in edgefm.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/edgefm.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME
      edgefm-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_CONTACT "The edgefm project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
  add_subdirectory(bundle)
endif()
