#!/bin/bash
# usage: tests/tools/tidy.sh [PATTERN]
# Runs clang-tidy on all C and C++, or on the compiled units whose path matches. A host directory
# is one unit: for converter/io, give converter/io, and for runtime/src, unity_runtime.
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/../../targets/scripts/common.sh"
[[ ${1:-} != -* ]] || usage
unit_filter=${1:-.}

require_version clang-tidy-22 22
clang_tidy=$(realpath "$(command -v clang-tidy-22)")
llvm=$(dirname "$clang_tidy")

# list_units BUILD PATTERN [OPTION...]: prints a line of clang-tidy's arguments for each unit that matches.
list_units() {
  local unit
  sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' "$1/compile_commands.json" | sort -u |
    while read -r unit; do
      # A path's file only includes headers, so units that add no new header are skipped.
      [[ ! $unit =~ cmake_pch|/ranking_(sse|avx|neon|dsp|fixed|helium|simd128) ]] || continue
      [[ $unit =~ $2 && $unit =~ $unit_filter ]] || continue
      printf '%q ' -p "$1" "${@:3}"
      # Other sets instantiate every kernel template, so these instantiate only an int8 DeepFM's.
      [[ ! $unit =~ /scoring_(sse4|avx512|avx_vnni|neon_|simd128) ]] ||
        printf '%q ' '--extra-arg=-DEDGEFM_OMIT_PARTS=~(0U|EDGEFM_PART_MLP|EDGEFM_PART_INT8)'
      printf '%q\n' "$unit"
    done
}

list_host_units() {
  local build=$host/tidy headers unit
  run_quietly cmake -S "$root" -B "$build" -G Ninja -DEDGEFM_UNITY_RUNTIME=ON \
    -DCMAKE_C_COMPILER="$llvm/clang" -DCMAKE_CXX_COMPILER="$llvm/clang++"
  mapfile -t headers < <(sed -n 's/.* -o \([^ ]*\.pch\) .*/\1/p' "$build/compile_commands.json")
  run_quietly cmake --build "$build" --target edgefm_schema
  # Ninja itself would first build the command, which the converter's tests depend on.
  (cd "$build" && ninja -t commands -s "${headers[@]}" |
    xargs -d '\n' -n 1 -P "$CMAKE_BUILD_PARALLEL_LEVEL" sh -c)
  list_units "$build" .
  # No build lists these, so clang-tidy infers their options from a nearby unit.
  for unit in "$root"/tests/{fuzz/fuzzer,threads/threads_test}.cpp; do
    [[ ! $unit =~ $unit_filter ]] || printf -- '-p %q --extra-arg=-I%q %q\n' "$build" "$root/tests" "$unit"
  done
  # The Python module, once its stage has fetched nanobind.
  [[ ! -f $host/compile_commands.json ]] || list_units "$host" edgefm_python.dir/Unity
}

# list_cross_units TOOLCHAIN BUILD PATTERN [OPTION...]: code that only another processor compiles.
list_cross_units() {
  configure_build "$2" --toolchain "$root/toolchains/$1.cmake"
  run_quietly cmake --build "$2" --target edgefm_schema
  # clang-tidy runs every command of a file, and many firmware images share their programs.
  python3 -c 'import json, sys
commands = {command["file"]: command for command in json.load(open(sys.argv[1]))}
json.dump(list(commands.values()), open(sys.argv[1], "w"), indent=2)' "$2/compile_commands.json"
  list_units "${@:2}"
}

mapfile -t newlib < <(list_newlib_directories | sed 's/^/--extra-arg=-isystem/')
mkdir -p "$host"
{
  list_host_units
  list_cross_units aarch64-linux "$host/tidy-aarch64" '/scoring_neon|/cpu_features|/tests/instructions/'
  # This build has the firmware tests and examples once their stages have made the models.
  list_cross_units cortex-m4 "$host/cortex-m4" '/scoring_dsp|\.c$' "${newlib[@]}"
  list_cross_units cortex-m3 "$host/cortex-m3" '/scoring_fixed|/soft_float\.cpp' "${newlib[@]}"
  list_cross_units cortex-m55 "$host/cortex-m55" /scoring_helium "${newlib[@]}"
  list_cross_units wasm32 "$host/wasm32" '/scoring_simd128|/ranker\.c'
} > "$host/tidy-units.txt"
echo "Linting $(wc -l < "$host/tidy-units.txt") units"

# Warnings are the compilers' job, and GCC's options would only raise more.
xargs -L 1 -P "$CMAKE_BUILD_PARALLEL_LEVEL" "$clang_tidy" --config-file="$root/.clang-tidy" --quiet \
  --extra-arg=-w < "$host/tidy-units.txt" 2> >(grep -v 'warnings\? generated' >&2)
