# Included by the cortex-m*.cmake files. They set CMAKE_SYSTEM_PROCESSOR and `float_flags` first.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_CXX_COMPILER arm-none-eabi-g++)
# A program cannot link without a board's start-up code.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

string(REPLACE -no +no cpu ${CMAKE_SYSTEM_PROCESSOR})
set(CMAKE_C_FLAGS_INIT
    "-mthumb -mcpu=${cpu} ${float_flags} -mno-unaligned-access -ffunction-sections -fdata-sections")
set(CMAKE_CXX_FLAGS_INIT ${CMAKE_C_FLAGS_INIT})
