# Compiles for macOS on Linux, with Clang and the Apple and libc++ headers that the Python package
# ziglang ships. It cannot link. Set ZIG_LIB to that package's lib/, and CMAKE_OSX_ARCHITECTURES.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_C_COMPILER clang-22)
set(CMAKE_CXX_COMPILER clang++-22)
set(CMAKE_C_COMPILER_TARGET ${CMAKE_OSX_ARCHITECTURES}-apple-macos11)
set(CMAKE_CXX_COMPILER_TARGET ${CMAKE_C_COMPILER_TARGET})
set(CMAKE_INSTALL_NAME_TOOL false)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG_LIB)

set(CMAKE_C_FLAGS_INIT "-nostdlibinc -idirafter ${ZIG_LIB}/libc/include/any-darwin-any")
# The settings of libc++ that an installed one has in its header __config_site.
string(JOIN " -D_LIBCPP_" settings "" ABI_VERSION=1 ABI_NAMESPACE=__1 HAS_THREADS=1 HAS_MONOTONIC_CLOCK=1
       HAS_LOCALIZATION=1 HAS_UNICODE=1 HAS_WIDE_CHARACTERS=1 HAS_FILESYSTEM=1 PSTL_BACKEND_SERIAL
       HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE)
set(CMAKE_CXX_FLAGS_INIT "-isystem ${ZIG_LIB}/libcxx/include ${CMAKE_C_FLAGS_INIT} ${settings}")
