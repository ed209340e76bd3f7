#!/bin/bash
# usage: tests/firmware/measure_parts.sh TOOLCHAIN [PARTS...]
# Prints the bytes of flash that a program needs for each list of parts, such as fm,int8. The program
# opens and scores, and makes the main calls of each part. Without PARTS, prints the two Markdown
# tables of docs/guides/firmware.md.
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/../../targets/scripts/common.sh"
[[ $# -gt 0 && $1 != -* ]] || usage
toolchain=$1 build=$host/parts-$1
shift

declare -A calls_of=([encoders]="encode_text encode_number entries_score" [catalogue]="prepare rank"
  [recommender]="fold_in_begin fold_in_add fold_in_solve")
declare -A sources_of=([encoders]=/encode/ [catalogue]="/rank/|/ranking_" [recommender]=/recommender/)
declare -A is_reusable=() flash_of=()

read_setting() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }

# depends_on_parts OBJECT: whether its source, or a header of it, tests for a part.
depends_on_parts() {
  local files
  mapfile -t files < <(ninja -C "$build" -t deps "$1" | grep -oE '[^ ]*/runtime/src/.*' | grep -v build_config)
  (cd "$build" && grep -qE 'is_part_enabled|kEnabledParts' "${files[@]}" /dev/null)
}

# measure_flash PARTS: sets flash_of[PARTS].
measure_flash() {
  local parts=$1 part object more objects flags tool_prefix stale_objects=()
  [[ ! -v flash_of[$parts] ]] || return 0
  configure_build "$build" --toolchain "$root/toolchains/$toolchain.cmake" -DBUILD_TESTING=OFF \
    -DEDGEFM_PARTS="$parts" -DEDGEFM_MESSAGE_TEXT=OFF
  # Compiles only the sources that the program can reach, and only once if the parts do not affect them.
  local calls=(open score) sources='/(base|model|score)/|/dispatch\.|/scoring_|/validate_deployment'
  for part in "${!calls_of[@]}"; do
    [[ $parts == all || ,$parts, == *,$part,* ]] || continue
    read -ra more <<< "${calls_of[$part]}"
    calls+=("${more[@]}") sources+="|${sources_of[$part]}"
  done
  mapfile -t objects < <(ninja -C "$build" -t inputs runtime/libedgefm.a | grep 'runtime\.dir/.*\.obj$' | grep -E "$sources")
  for object in "${objects[@]}"; do
    [[ -v is_reusable[$object] ]] || stale_objects+=("$object")
  done
  run_quietly cmake --build "$build" --target "${stale_objects[@]}"
  for object in "${stale_objects[@]}"; do
    depends_on_parts "$object" || is_reusable[$object]=1
  done

  read -ra flags <<< "$(read_setting CMAKE_C_FLAGS)"
  [[ $toolchain != cortex-* ]] || flags+=(--specs=nano.specs)
  tool_prefix=$(read_setting CMAKE_OBJDUMP)
  "${tool_prefix%objdump}gcc" "${flags[@]}" -nostartfiles -Wl,--gc-sections,--entry=edgefm_open \
    "${calls[@]/#/-Wl,--require-defined=edgefm_}" "${objects[@]/#/$build/}" -lm -o "$build/program.elf"
  flash_of[$parts]=$("${tool_prefix%objdump}size" "$build/program.elf" | awk 'NR == 2 { print $1 + $2 }')
}

# print_cell BYTES: with a thousands separator.
print_cell() { printf ' %s |' "$(sed -E 's/([0-9])([0-9]{3})$/\1,\2/' <<< "$1")"; }

# print_increment BASE_PARTS ADDED_PART
print_increment() {
  measure_flash "$1"
  measure_flash "$1,$2"
  printf "| \`%s\` | \`%s\` |" "$2" "$1"
  print_cell $((${flash_of[$1,$2]} - ${flash_of[$1]}))
  echo
}

if (($#)); then
  for parts; do
    measure_flash "$parts"
    echo "$parts ${flash_of[$parts]}"
  done
  exit
fi

echo "| Parts | \`int8\` | \`int4\` | \`f16\` | \`f32\` |"
echo "|---|--:|--:|--:|--:|"
for kind in fm ffm mlp; do
  printf "| \`%s\` |" $kind
  for parts in "$kind",{int8,int4,f16,f32}; do
    measure_flash "$parts"
    print_cell "${flash_of[$parts]}"
  done
  echo
done

printf '\n| Part | Added to | Bytes |\n|---|---|--:|\n'
for part in activations lists catalogue; do print_increment mlp,int8 $part; done
for part in int4 mixed id_maps catalogue recommender encoders; do print_increment fm,int8 $part; done
print_increment fm,int8,encoders hashing
