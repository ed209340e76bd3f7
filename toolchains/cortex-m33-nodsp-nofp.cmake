# Cortex-M33 with neither the DSP extension nor an FPU.
set(CMAKE_SYSTEM_PROCESSOR cortex-m33-nodsp-nofp)
set(float_flags "-mfloat-abi=soft")
include(${CMAKE_CURRENT_LIST_DIR}/arm-none-eabi.cmake)
