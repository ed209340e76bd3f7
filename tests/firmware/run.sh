#!/bin/bash
# Builds the firmware tests, runs them under qemu, and prints what each case costs.
#
# usage: tests/firmware/run.sh [--record] [--case NAME] [CORE...]
#   CORE      m0, m3, m4, m33, m55 or rv32imc, which have budgets and are the default; or m7,
#             m33-nodsp, m33-nofp or m33-nodsp-nofp
#   --case    only this case of host/cases.cpp
#   --record  set the budgets of what ran to its figures plus 3%
#
# EDGEFM_HOST_BUILD names the host's build directory (default: build). Each core's goes inside it.
set -euo pipefail
script_directory=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/../../targets/scripts/common.sh"

record=false case_filter='' cores=()
while (($#)); do
  case $1 in
    --record) record=true ;;
    --case) case_filter=$2 && shift ;;
    m[0-9]* | rv32imc) cores+=("$1") ;;
    *) usage ;;
  esac
  shift
done
((${#cores[@]})) || cores=(m0 m3 m4 m33 m55 rv32imc)

write_firmware_cases

status=0 figures=''
for core in "${cores[@]/#m/cortex-m}"; do
  build=$host/$core
  configure_build "$build" --toolchain "$root/toolchains/$core.cmake" \
    -DEDGEFM_WARNINGS_AS_ERRORS=ON -DEDGEFM_FIRMWARE_CASES="$host/firmware-cases"
  run_quietly cmake --build "$build" ${case_filter:+--target "$case_filter"}
  rm -f "$build"/tests/firmware/*.figures
  ctest --test-dir "$build" ${case_filter:+-R "^firmware/$case_filter\$"} --output-on-failure --no-tests=error \
    --timeout 120 -j "$CMAKE_BUILD_PARALLEL_LEVEL" | grep -Ev '^ +Start |Passed|^$' || status=1
  figures+=$(cat "$build"/tests/firmware/*.figures || true)$'\n'
done

format_table() {
  awk 'NF { printf "%-20s %-10s", $1, $2; for (i = 3; i <= NF; ++i) printf " %12s", $i; print "" }'
}
heading=$(grep '^case ' "$script_directory/budgets.txt")
{ echo "$heading open_instr model" && sort <<< "$figures"; } | format_table

awk '{ instructions[$1, $2] = $3 } $2 == "rv32imc" { cases[$1] }
  END {
    for (name in cases) {
      if (!((name, "cortex-m3") in instructions) || instructions[name, "rv32imc"] <= 1.5 * instructions[name, "cortex-m3"]) continue
      print name ": rv32imc takes more than 1.5 times the instructions of cortex-m3"
      failed = 1
    }
    exit failed
  }' <<< "$figures" || status=1

if $record; then
  budgets=$({
    awk 'NF && $2 !~ /m7|-no/ { printf "%s %s", $1, $2; for (i = 3; i <= 7; ++i) printf " %d", $i * 1.03 + 1; print "" }' <<< "$figures"
    tail -n +3 "$script_directory/budgets.txt"
  } | LC_ALL=C sort --stable --unique --ignore-leading-blanks --key=1,1 --key=2,2)
  comment=$(head -n 1 "$script_directory/budgets.txt")
  { echo "$comment" && format_table <<< "$heading"$'\n'"$budgets"; } > "$script_directory/budgets.txt"
fi
exit $status
