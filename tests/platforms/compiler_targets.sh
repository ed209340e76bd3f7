#!/bin/bash
# Checks which instruction sets the runtime has for each target of the compiler. Only preprocesses.
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/../../targets/scripts/common.sh"
generated=$host/compiler-targets/generated
mkdir -p "$generated"

# generate_sets [CMAKE_OPTION...]
generate_sets() { (cd "$generated/.." && cmake "$@" -P "$root/runtime/src/dispatch/generate.cmake"); }
generate_sets

# check_target EXPECTED_SETS TRIPLE [OPTION...]
check_target() {
  local sets
  sets=$(printf '#define NAME(name, path, features) name\nEDGEFM_FOR_EACH_INSTRUCTION_SET(NAME)\n' |
    clang-22 --target="$2" "${@:3}" -w -E -P -x c++ -I"$root/runtime/src" -include "$generated/instruction_sets.h" - |
    xargs)
  assert_match "${*:2}" "$sets" "$1"
}

per_file=-DEDGEFM_PER_FILE_OPTIONS
for triple in arm64-apple-macos arm64-apple-ios aarch64-linux-android aarch64-w64-mingw32; do
  check_target "portable neon neon_dot neon_i8mm" $triple $per_file
done
check_target "portable sse4 avx2 *" x86_64-apple-macos $per_file
check_target "portable neon" armv7a-linux-androideabi -mfloat-abi=softfp -mfpu=neon $per_file
check_target "portable neon" armv7a-linux-gnueabi -mfloat-abi=softfp -mfpu=vfpv3-d16 $per_file
check_target portable armv7a-linux-gnueabi -mfloat-abi=soft $per_file
check_target portable armv6-linux-gnueabihf $per_file

# With one set of options for all sources, a set is built only if those options enable it.
check_target portable x86_64-linux-gnu
check_target "portable sse4 avx2" x86_64-linux-gnu -march=haswell
check_target "portable neon neon_dot" arm64-apple-macos
check_target "portable neon" aarch64-linux-android
check_target portable armv7a-linux-gnueabihf -mfpu=vfpv3-d16
check_target portable wasm32-wasip1
check_target "portable simd128" wasm32-wasip1 -msimd128
check_target fixed_point riscv32-none-elf -march=rv32imc
check_target portable riscv32-none-elf -march=rv32imafc -mabi=ilp32f
check_target dsp arm-none-eabi -mcpu=cortex-m33 -mfloat-abi=softfp
check_target fixed_point arm-none-eabi -mcpu=cortex-m33 -mfloat-abi=soft

generate_sets -DEDGEFM_OMIT_INSTRUCTION_SETS=avx512,neon_dot
check_target "portable sse4 avx2 avx_vnni" x86_64-linux-gnu $per_file
check_target "portable neon" aarch64-linux-gnu $per_file
for name in portable avx3; do
  assert_match "EDGEFM_OMIT_INSTRUCTION_SETS rejects $name" \
    "$(generate_sets -DEDGEFM_OMIT_INSTRUCTION_SETS=$name 2>&1 || true)" "*names \"$name\", which is none of*"
done
