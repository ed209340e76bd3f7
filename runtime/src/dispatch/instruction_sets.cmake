# The instruction sets. Each has its primitives in simd/NAME/backend.h, and its public number
# EDGEFM_PATH_NAME in edgefm/model.h. A set follows its parent, and open selects the last set that
# the processor supports.
#
#   TARGET    the build has the set if base/target.h defines EDGEFM_TARGET_<this>
#   PARENT    supplies the kernels that the set does not implement; its features are required too
#   FEATURES  what cpu_features.h must detect. On x86-64 each also gives the option -m<feature>
#   AARCH64_FLAGS, ARMV7_FLAGS   the compiler's options on those processors
#
# Where one set of options serves all sources, the build has only the sets that those options enable.
add_instruction_set(portable    TARGET PORTABLE)
add_instruction_set(sse4        TARGET X86_64  PARENT portable FEATURES sse3 ssse3 sse4.1)
add_instruction_set(avx2        TARGET X86_64  PARENT sse4     FEATURES sse4.2 popcnt avx avx2 fma f16c bmi bmi2)
add_instruction_set(avx_vnni    TARGET X86_64  PARENT avx2     FEATURES avxvnni)
add_instruction_set(avx512      TARGET X86_64  PARENT avx2     FEATURES avx512f avx512bw avx512dq avx512vl)
add_instruction_set(avx512_vnni TARGET X86_64  PARENT avx512   FEATURES avx512vnni)
add_instruction_set(neon        TARGET NEON    PARENT portable FEATURES neon    ARMV7_FLAGS -mfpu=neon)
add_instruction_set(neon_dot    TARGET AARCH64 PARENT neon     FEATURES dotprod AARCH64_FLAGS -march=armv8.2-a+dotprod)
add_instruction_set(neon_i8mm   TARGET AARCH64 PARENT neon_dot FEATURES i8mm    AARCH64_FLAGS -march=armv8.2-a+dotprod+i8mm)
add_instruction_set(simd128     TARGET SIMD128 PARENT portable)
add_instruction_set(fixed_point TARGET FIXED_POINT)
add_instruction_set(dsp         TARGET DSP)
add_instruction_set(helium      TARGET HELIUM)
