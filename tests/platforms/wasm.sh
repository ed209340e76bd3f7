#!/bin/bash
# usage: tests/platforms/wasm.sh [--browser]
# Builds the runtime for WebAssembly, checks its scores and the example's module under Node.js,
# and prints its speed. With --browser, checks the example's page in headless Chromium instead.
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/../../targets/scripts/common.sh"
[[ $# == 0 || $* == --browser ]] || usage
build=$host/wasm32 cases=$host/firmware-cases
page=$build/targets/web

write_firmware_cases
build_host_targets edgefm
PATH=$host/bin:$PATH
configure_build "$build" --toolchain "$root/toolchains/wasm32.cmake" -DEDGEFM_WARNINGS_AS_ERRORS=ON \
  -DEDGEFM_FIRMWARE_CASES="$cases"
run_quietly cmake --build "$build"

cd "$page"
awk -v seed=1 -f "$root/targets/demo/random.awk" -f "$root/targets/demo/clicks.awk" > clicks.csv
run_quietly edgefm train fm clicks.csv -o clicks.efm -k 8 --l2 1 --learning-rate 0.5 --quiet
run_quietly edgefm convert clicks.efm -o model.efm --precision int8 --items app
printf 'user,place,battery\nuser7,home,0.75\n' > context.csv
expected=$(edgefm rank model.efm context.csv --top 10 | tail -n +2 | cut -d, -f3 | xargs)

if (($#)); then
  assert_match "the page shows the command's top ten" \
    "$(python3 "$root/tests/platforms/dump_page.py" 'index.html?user=user7&place=home&battery=0.75' |
      grep -oP '<li>\K[^:]+' | xargs)" "$expected"
  exit
fi
assert_match "the example's module gives the command's top ten" \
  "$(node "$root/tests/platforms/rank_example.mjs")" "$expected"

# Without Liftoff, the engine optimizes each function before its first call.
run_program() {
  node --no-warnings --no-liftoff "$root/tests/platforms/run_wasi.mjs" "$build/tests/platforms/$1" "$cases/$2/model.efm"
}
assert_match "both paths agree with the host" "$(run_program check_paths sweep)" "portable simd128 "

echo "case, nanoseconds for each row or item on the portable path and on SIMD128, ratio"
for program in "$build"/tests/platforms/time_*; do
  name=${program##*/time_}
  figures=$(run_program "time_$name" "$name")
  echo "$name $figures"
done | awk '{ print } $1 !~ /f32/ { sum += log($4); ++count }
  END { printf "int8, geometric mean: %.2f\n", exp(sum / count) }'
