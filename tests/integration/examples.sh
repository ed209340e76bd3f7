#!/bin/bash
# Runs the demo, and checks what the example programs print against the edgefm command.
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/../../targets/scripts/common.sh"

run_quietly "$root/targets/demo.sh"
build_host_targets example_hot_swap
PATH=$host/bin:$host/targets/linux:$PATH
cd "$host/demo"

compare_scores() { awk -v a="$1" -v b="$2" 'BEGIN { print (a != "" && (a - b) ^ 2 < 0.005 ^ 2 ? "near" : a " is not " b) }'; }

assert_match "the Linux example gives xLearn's prediction" \
  "$(compare_scores "$(example_score xlearn.efm 0:{10,114,184,187,192}:1)" "$(head -n 1 expected.txt)")" near
assert_match "the firmware gives the host's prediction" \
  "$(compare_scores "$(run_example score)" "$(edgefm score clicks.efm request.csv)")" near
assert_match "the firmware gives the host's top ten" \
  "$(run_example top_ten | cut -d, -f1 | sort | xargs)" \
  "$(edgefm rank clicks.efm context.csv --top 10 | tail -n +2 | cut -d, -f3 | sort | xargs)"
assert_match "two slots keep version 1 through four bad images, and version 2 through a restart" \
  "$(run_example two_slots | awk '$1 == "version" { printf "%s", $2 }')" 11111122

cp clicks.efm live.efm
head -c 1000 clicks.efm > cut.efm
run_quietly edgefm convert clicks-f32.efm -o no-items.efm --precision f32
run_quietly edgefm convert clicks-f32.efm -o wider.efm --precision f32 --items app
cp wider.efm next.efm
swaps=$(example_hot_swap live.efm cut.efm xlearn.efm clicks-retrained.efm no-items.efm next.efm)
assert_match "the Linux example swaps only a compatible model, and no request fails" "$swaps" \
  "cut.efm: refused*xlearn.efm: refused*retrained.efm: refused*incompatible*next.efm: serving*served, 0 failed"
cmp live.efm wider.efm

# Each list has ten films that end in 3, and none of the six that the owner has rated.
assert_match "the recommender learns its owner, and replays at first, after a change and after an update" \
  "$(run_example recommender | sed -nE 's/^replaying.*/replay/p; s/^top ten:( 1(0[6-9]|[1-4].)3){10}$/good/p' | xargs)" \
  "replay good good replay good replay good"

list_owner_films() { edgefm rank "$1" owner.csv --exclude-pairs owner.csv | tail -n +2 | cut -d, -f3; }
assert_match "a new user's list equals the host's, before and after a model update" \
  "$(run_example history | cut -d: -f2 | xargs)" \
  "$({ list_owner_films views.efm && list_owner_films views-retrained.efm; } | xargs)"
assert_match "that list starts with the genre of the latest films" "$(list_owner_films views.efm | xargs)" \
  "1??3 1??3 1??3 *"

printf 'user,song\nuser7,7012\n' > play.csv
patched=$(run_example patch_update)
assert_match "version 1 serves through a power cut and a corrupt patch, and version 2 follows" \
  "$(awk '$1 == "version" { printf "%s", $2 }' <<< "$patched")" 11122
assert_match "the patched model gives the host's prediction" \
  "$(compare_scores "${patched##* }" "$(edgefm score plays-retrained.efm play.csv)")" near

external=$(run_example external_flash)
assert_match "a score from SPI flash takes one read for each field" "$external" "*score: 2 reads*"
assert_match "that score is the host's" \
  "$(compare_scores "$(sed -n 's/^probability //p' <<< "$external")" "$(edgefm score plays.efm play.csv)")" near
assert_match "the top ten from SPI flash are the host's" "$(sed -n 's/^top ten: //p' <<< "$external")" \
  "$(edgefm rank plays.efm <(printf 'user\nuser7\n') | tail -n +2 | cut -d, -f3 | xargs)"
