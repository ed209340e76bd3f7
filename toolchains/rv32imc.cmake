# 32-bit RISC-V with multiplication and compressed instructions, and no FPU, as in the ESP32-C3.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR rv32imc)
# Whatever its name, each of these compiles for RV32.
find_program(CMAKE_C_COMPILER NAMES riscv-none-elf-gcc riscv32-unknown-elf-gcc riscv32-esp-elf-gcc
                                    riscv64-unknown-elf-gcc REQUIRED)
string(REGEX REPLACE "gcc(\\.exe)?$" "g++\\1" CMAKE_CXX_COMPILER ${CMAKE_C_COMPILER})
# A program cannot link without a board's start-up code.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

set(CMAKE_C_FLAGS_INIT "-march=rv32imc -mabi=ilp32 -ffunction-sections -fdata-sections")
set(CMAKE_CXX_FLAGS_INIT ${CMAKE_C_FLAGS_INIT})

# Debian's compiler has picolibc and no C++ library. The runtime uses only that library's headers,
# and those of the same GCC release for another 32-bit core serve (libstdc++-arm-none-eabi-dev).
if(CMAKE_C_COMPILER STREQUAL "/usr/bin/riscv64-unknown-elf-gcc")
  file(GLOB cxx_headers /usr/lib/arm-none-eabi/include/c++/*)
  if(NOT cxx_headers)
    message(FATAL_ERROR "${CMAKE_CXX_COMPILER} has no C++ headers: install libstdc++-arm-none-eabi-dev")
  endif()
  string(APPEND CMAKE_C_FLAGS_INIT " --specs=picolibc.specs")
  # picolibc.specs puts the C headers first, but the C++ headers must precede them.
  set(CMAKE_CXX_FLAGS_INIT "${CMAKE_CXX_FLAGS_INIT} -isystem ${cxx_headers}\
 -isystem ${cxx_headers}/arm-none-eabi/thumb/v6-m/nofp -isystem /usr/lib/picolibc/riscv64-unknown-elf/include")
endif()
