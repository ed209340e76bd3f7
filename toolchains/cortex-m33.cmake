# Cortex-M33 with the DSP extension and a single-precision FPU.
set(CMAKE_SYSTEM_PROCESSOR cortex-m33)
set(float_flags "-mfpu=fpv5-sp-d16 -mfloat-abi=hard")
include(${CMAKE_CURRENT_LIST_DIR}/arm-none-eabi.cmake)
