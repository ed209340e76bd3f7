#!/bin/bash
# check.sh enforce|print CASE CORE COMMAND...: runs a firmware test, leaves its figures in
# CASE.figures, and fails if one exceeds its line of budgets.txt.
set -euo pipefail
mode=$1 name=$2 core=$3
shift 3
rm -f "$name.figures"
output=$("$@") || { echo "$output"; exit 1; }
echo "$name $core $(grep '^figures:' <<< "$output" | cut -d: -f2)" | tee "$name.figures"
[[ $mode == enforce ]] || exit 0

awk '
  NR == 1 { count = split($0, figure); next }
  $1 == "case" { split($0, title) }
  $1 == figure[1] && $2 == figure[2] {
    found = 1
    for (i = 3; i <= NF; ++i) {
      if (i > count || figure[i] > $i) { print title[i], figure[i], "exceeds its budget of", $i; failed = 1 }
    }
  }
  END { if (!found) print "budgets.txt has no line for this case"; exit failed || !found }
' "$name.figures" "$(dirname "$0")/budgets.txt"
