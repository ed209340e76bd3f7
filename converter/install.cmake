# Install rules of the edgefm command.

# Installs the notices of the libraries that the converter contains, from Debian's or Ubuntu's
# packages. Takes the options of install(FILES).
function(edgefm_install_licenses)
  foreach(package IN ITEMS libcli11-dev libcsv-dev libeigen3-dev libfast-float-dev libflatbuffers-dev
                           libtbb-dev libutf8proc-dev nlohmann-json3-dev)
    string(REPLACE -dev "" name ${package})
    install(FILES /usr/share/doc/${package}/copyright RENAME ${name} OPTIONAL ${ARGN})
  endforeach()
  # Those notices refer to these texts.
  foreach(name IN ITEMS Apache-2.0 LGPL-2.1 MPL-2.0)
    install(FILES /usr/share/common-licenses/${name} OPTIONAL ${ARGN})
  endforeach()
endfunction()

edgefm_install_licenses(DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses)

# A sanitizer's library needs the shared libstdc++.
if(NOT EDGEFM_SELF_CONTAINED OR NOT LINUX OR CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  install(TARGETS edgefm)
  return()
endif()

edgefm_link_static_libstdcxx(edgefm)
set(library_directory ${CMAKE_INSTALL_LIBDIR}/edgefm)
file(RELATIVE_PATH relative_directory ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/edgefm)
set_target_properties(edgefm PROPERTIES INSTALL_RPATH $ORIGIN/${relative_directory}
                      INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS edgefm RUNTIME_DEPENDENCY_SET command_libraries)
install(RUNTIME_DEPENDENCY_SET command_libraries DESTINATION ${library_directory}
        PRE_INCLUDE_REGEXES "^lib(csv|tbb|utf8proc)\\." PRE_EXCLUDE_REGEXES .)
