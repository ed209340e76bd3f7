#!/bin/bash
# usage: make_models.sh EDGEFM DIRECTORY
# Generates CSV files, trains on them, and writes the C sources that the example firmware embeds.
set -euo pipefail
script_directory=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=targets/scripts/common.sh
source "$script_directory/../scripts/common.sh"
(($# == 2)) || usage
PATH=$(dirname "$(realpath "$1")"):$PATH
mkdir -p "$2"
cd "$2"

generate_csv() { awk -v seed="$2" -f "$script_directory/random.awk" -f "$script_directory/$1.awk"; }

generate_csv clicks 12345 > clicks.csv
print_and_run head -n 3 clicks.csv
deepfm=(-k 8 --hidden "32,16" --l2 1 --learning-rate 0.5 --quiet)
print_and_run edgefm train deepfm clicks.csv -o clicks-f32.efm "${deepfm[@]}"
print_and_run edgefm convert clicks-f32.efm -o clicks.efm --precision int8 --rows clicks.csv \
  --user-version 1 --self-test 4 --items app
print_and_run edgefm embed clicks.efm -o clicks.c

generate_csv ratings 12345 > ratings.csv
print_and_run edgefm train rfgf ratings.csv -o ratings-f32.efm
print_and_run edgefm convert ratings-f32.efm -o ratings.efm --precision int8 --drop-users \
  --user-version 1 --items item
print_and_run edgefm embed ratings.efm -o ratings.c --section .downloads

generate_csv views 12345 > views.csv
implicit=(--implicit --time-column time -k 16 --l2 2 --quiet)
print_and_run edgefm train fm views.csv -o views-f32.efm "${implicit[@]}"
print_and_run edgefm convert views-f32.efm -o views.efm --precision int8 --drop-users
print_and_run edgefm embed views.efm -o views.c

# New samples, and therefore new ids, for the examples that update a model in the field.
generate_csv clicks 67890 > clicks-later.csv
run_quietly edgefm train deepfm clicks-later.csv -o clicks-later.efm "${deepfm[@]}"
run_quietly edgefm convert clicks-later.efm -o clicks-retrained.efm --precision int8 \
  --rows clicks-later.csv --user-version 2 --self-test 4 --items app --compatible-with clicks.efm
run_quietly edgefm embed clicks-retrained.efm -o clicks_retrained.c

generate_csv ratings 67890 > ratings-later.csv
run_quietly edgefm train rfgf ratings-later.csv -o ratings-later.efm
run_quietly edgefm convert ratings-later.efm -o ratings-retrained.efm --precision int8 --drop-users \
  --user-version 2 --items item --compatible-with ratings.efm
run_quietly edgefm embed ratings-retrained.efm -o ratings_retrained.c --section .downloads

generate_csv views 67890 > views-later.csv
run_quietly edgefm train fm views-later.csv -o views-later.efm "${implicit[@]}"
run_quietly edgefm convert views-later.efm -o views-retrained.efm --precision int8 --drop-users \
  --compatible-with views.efm
run_quietly edgefm embed views-retrained.efm -o views_retrained.c

# A model for SPI flash, and its patch after a warm start on 1% more rows.
generate_csv plays 12345 > plays-all.csv
head -n 40001 plays-all.csv > plays.csv
{ head -n 1 plays-all.csv && tail -n +40002 plays-all.csv; } > plays-new.csv
run_quietly edgefm train fm plays.csv -o plays-f32.efm -k 16 --l2 1 --quiet
run_quietly edgefm convert plays-f32.efm -o plays.efm --precision int8 --rows plays.csv \
  --user-version 1 --items song
run_quietly edgefm embed plays.efm -o plays.c --section .downloads
print_and_run edgefm train fm plays-new.csv -o plays-later.efm --init-model plays-f32.efm --quiet
print_and_run edgefm convert plays-later.efm -o plays-retrained.efm --rows plays-all.csv \
  --user-version 2 --items song --compatible-with plays.efm --item-capacity 1024
print_and_run edgefm diff plays.efm plays-retrained.efm -o plays.patch
od -An -v -tu1 plays.patch | sed -E 's/[0-9]+/&,/g' > plays_patch.inc
