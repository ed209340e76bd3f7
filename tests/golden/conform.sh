#!/bin/bash
# Checks that the schema can read files of a frozen one, and that the check can fail.
#
# usage: conform.sh FLATC FROZEN_DIRECTORY CURRENT_DIRECTORY
set -euo pipefail
flatc=$1 frozen=$2 current=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The migration reads version 1's vocabularies without the generated code.
mkdir "$work/frozen"
cp --no-preserve=mode "$frozen"/*.fbs "$work/frozen"
sed 's/\[Vocabulary\] (required)/[ubyte] (deprecated)/' "$frozen/encoders.fbs" > "$work/frozen/encoders.fbs"

check_conformance() { "$flatc" --conform "$work/frozen/edgefm.fbs" --cpp -o "$work/out" "$1/edgefm.fbs"; }

# conforms_after_edit FILE SED_SCRIPT: whether the schema conforms after this edit.
conforms_after_edit() {
  cp "$current"/*.fbs "$work"
  sed "$2" "$current/$1" > "$work/$1"
  check_conformance "$work" > /dev/null 2>&1
}

assert_rejected() {
  ! conforms_after_edit "$2" "$3" || { echo "not rejected: $1" >&2 && return 1; }
}

check_conformance "$current"
conforms_after_edit edgefm.fbs 's/^  row_counts: .*/& later: uint;/'
assert_rejected "a field inserted" edgefm.fbs 's/^  bias: float;/  earlier: uint; &/'
assert_rejected "a field retyped" edgefm.fbs 's/^  bias: float;/  bias: double;/'
assert_rejected "a default changed" edgefm.fbs 's/^  bias: float;/  bias: float = 1;/'
assert_rejected "an enumeration reordered" edgefm.fbs 's/Logistic, Probit/Probit, Logistic/'
assert_rejected "a section's field inserted" catalogue.fbs 's/^  count: uint;/  earlier: uint; &/'
