#!/bin/bash
# A drop-in replacement for `edgefm`. `score MODEL ROWS [--raw]` runs an ARM build of the runtime under qemu,
# and every other command runs on the host.
#
# EDGEFM_TARGET is aarch64 (the default) or armv7, and QEMU_CPU names the processor. Run it first
# with --build alone.
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/../../targets/scripts/common.sh"
target=${EDGEFM_TARGET:-aarch64}
case $target in
  aarch64) emulator=(qemu-aarch64 -cpu "${QEMU_CPU:-cortex-a53}" -L /usr/aarch64-linux-gnu) ;;
  armv7) emulator=(qemu-arm -cpu "${QEMU_CPU:-cortex-a7}" -L /usr/arm-linux-gnueabihf) ;;
  *) usage ;;
esac
cross=$host/$target-linux

case ${1:-} in
  --build)
    configure_build "$host"
    build_host_targets edgefm encode_rows
    configure_build "$cross" --toolchain "$root/toolchains/$target-linux.cmake"
    run_quietly cmake --build "$cross" --target score_encoded
    ;;
  score)
    (($# >= 3)) || usage
    "$host/tests/tools/encode_rows" "$2" "$3" |
      "${emulator[@]}" "$cross/tests/tools/score_encoded" "$2" "${@:4}"
    ;;
  *) exec "$host/bin/edgefm" "$@" ;;
esac
