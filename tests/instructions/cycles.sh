#!/bin/bash
# Estimates the cycles of each branch-free inner loop of some aarch64 kernels, with llvm-mca, which
# assumes that every load hits the L1 cache. Run `run.sh aarch64` first.
#
# usage: tests/instructions/cycles.sh CPU PATH FUNCTION
#   CPU       cortex-a53 or cortex-a55, for instance
#   PATH      neon or neon_dot
#   FUNCTION  part of a name, such as multiply_int8
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/../../targets/scripts/common.sh"
(($# == 3)) || usage

object=$(find "$host/aarch64-linux/runtime" -name "scoring_$2.cpp.o")
aarch64-linux-gnu-objdump -dC --no-show-raw-insn "$object" | awk -F '\t' -v function_name="$3" '
  />:$/ { name = $0; gsub(/^[^<]*<|edgefm::[a-z]*::|\(edgefm::runtime.*/, "", name); count = 0 }
  NF < 2 || !index(name, function_name) { next }
  { gsub(/[ :]/, "", $1); line[++count] = $2 " " $3; address[count] = $1 }
  $2 ~ /^(b|bl|b\..*|cbn?z|tbn?z|ret)$/ {
    for (first = 1; first < count && !index(" " $3, " " address[first] " <"); ++first) {}
    body = ""
    for (i = first; i < count; ++i) body = body line[i] "\n"
    if (body ~ /dot|ml[as]|mull/)
      printf "# LLVM-MCA-BEGIN %s at %s\n%sb.ne .\n# LLVM-MCA-END\n", name, address[first], body
    count = 0
  }' | "$(command -v llvm-mca-19 || command -v llvm-mca)" -mtriple=aarch64 -mcpu="$1" \
  -iterations=100 -all-views=false -summary-view | awk '
  /Code Region/ { sub(/.*Code Region - /, ""); name = $0 }
  /^Instructions:/ { instructions = $2 / 100 }
  /^Total Cycles:/ { printf "%4d instructions %6.1f cycles  %s\n", instructions, $3 / 100, name }'
