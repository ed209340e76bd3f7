# Sets `float_options`: the options that restore IEEE 754 arithmetic after any of the user's own.
# src/base/strict_float.h stops a build that lacks them.
set(float_options -fno-fast-math -ffp-contract=off -fno-math-errno
                  $<$<CXX_COMPILER_ID:GNU>:-fno-single-precision-constant>)
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # Overriding the user's options is the purpose. The warning's name depends on the version.
  list(APPEND float_options -Wno-unknown-warning-option -Wno-overriding-t-option -Wno-overriding-option)
endif()
