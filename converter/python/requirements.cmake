# Runs before the rest of a pip build, which would otherwise stop at the first thing that it lacks
# and name a header, not a package.
set(missing "")
find_program(EDGEFM_FLATC flatc)
if(NOT EDGEFM_FLATC)
  list(APPEND missing flatbuffers-compiler)
endif()
foreach(entry IN ITEMS
        "flatbuffers/flatbuffers.h;libflatbuffers-dev"
        "Eigen/Core;libeigen3-dev"
        "oneapi/tbb/info.h;libtbb-dev"
        "CLI/CLI.hpp;libcli11-dev"
        "nlohmann/json.hpp;nlohmann-json3-dev"
        "fast_float/fast_float.h;libfast-float-dev"
        "csv.h;libcsv-dev"
        "utf8proc.h;libutf8proc-dev")
  list(POP_FRONT entry header package)
  unset(found)
  find_path(found ${header} PATH_SUFFIXES eigen3 NO_CACHE)
  if(NOT found)
    list(APPEND missing ${package})
  endif()
endforeach()

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "edgefm is built from source, and some libraries are missing. "
          "On Debian or Ubuntu, run\n  sudo apt-get install ${missing}\n"
          "Elsewhere, install their equivalents, and set CMAKE_PREFIX_PATH if they are not found.")
endif()
