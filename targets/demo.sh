#!/bin/bash
# usage: targets/demo.sh
# Builds edgefm, then takes models from a trainer, and from CSV files, to programs on this machine
# and on an emulated Cortex-M4. On Debian or Ubuntu it first installs the packages that it lacks.
# Everything goes under build/, or under EDGEFM_HOST_BUILD.
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/scripts/common.sh"
(($# == 0)) || usage
device=$host/cortex-m4

print_step() { printf '\n==== %s\n' "$*"; }

print_step "Building, which takes a few minutes the first time"
require_toolchain
require_packages "${host_packages[@]}" "${cortex_m_packages[@]}"
[[ -f $host/CMakeCache.txt ]] || configure_build "$host" -DBUILD_TESTING=OFF
build_host_targets edgefm example_score
PATH=$host/bin:$host/targets/linux:$PATH
mkdir -p "$host/demo"
cd "$host/demo"

print_step "Converting an FM that xLearn trained, and checking it against xLearn's own predictions"
cp "$root"/tests/fixtures/demo/{model.bin,rows.txt,expected.txt} .
print_and_run edgefm convert model.bin -o xlearn.efm --rows rows.txt --expect expected.txt

print_step "Scoring its first row from a C program that links only the runtime"
read -ra row < rows.txt
read -ra entries <<< "$(printf '0:%s ' "${row[@]:1}")"
print_and_run example_score xlearn.efm "${entries[@]}"
echo "xLearn gave $(head -n 1 expected.txt)"

print_step "From CSV files to C source: a DeepFM for clicks, RFGF for ratings, and an FM for views"
"$root/targets/demo/make_models.sh" "$host/bin/edgefm" .

print_step "Scoring raw values on this machine, and on a Cortex-M4"
printf 'user,app,place,battery\nuser7,app12,home,0.75\n' > request.csv
print_and_run edgefm score clicks.efm request.csv
configure_build "$device" --toolchain "$root/toolchains/cortex-m4.cmake" -DEDGEFM_EXAMPLE_MODELS="$PWD"
run_quietly cmake --build "$device" --target examples
print_and_run run_example score

print_step "Replacing the model on the Cortex-M4"
print_and_run run_example two_slots

print_step "Updating a model on the Cortex-M4 with a patch"
print_and_run run_example patch_update

print_step "Scoring and ranking from SPI flash on the Cortex-M4"
print_and_run run_example external_flash

print_step "Learning a new user on the Cortex-M4, and recommending ten of 500 films"
print_and_run run_example recommender

print_step "The ten best apps for one user, on this machine and on the Cortex-M4"
printf 'user,place,battery\nuser7,home,0.75\n' > context.csv
print_and_run edgefm rank clicks.efm context.csv --top 10
print_and_run run_example top_ten

print_step "Ten films for a new user's history, on this machine and on the Cortex-M4, which then updates"
printf 'user,history\n9001,1007|1027|1003|1013|1043\n' > owner.csv
print_and_run edgefm rank views.efm owner.csv --exclude-pairs owner.csv
print_and_run run_example history
