# Cortex-M33 with the DSP extension, and without an FPU.
set(CMAKE_SYSTEM_PROCESSOR cortex-m33-nofp)
set(float_flags "-mfloat-abi=soft")
include(${CMAKE_CURRENT_LIST_DIR}/arm-none-eabi.cmake)
