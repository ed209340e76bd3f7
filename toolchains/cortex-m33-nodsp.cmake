# Cortex-M33 with a single-precision FPU, and without the DSP extension.
set(CMAKE_SYSTEM_PROCESSOR cortex-m33-nodsp)
set(float_flags "-mfpu=fpv5-sp-d16 -mfloat-abi=hard")
include(${CMAKE_CURRENT_LIST_DIR}/arm-none-eabi.cmake)
