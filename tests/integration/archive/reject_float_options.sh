#!/bin/bash
# reject_float_options.sh HEADER COMPILER...: checks that strict_float.h stops a foreign build with
# options that change floating-point results, and accepts it once they are overridden.
set -euo pipefail
header=$1
shift
compile=("$@" -std=c++20 -fsyntax-only -include "$header" -x c++ /dev/null)
cases=(-ffast-math -Ofast -ffinite-math-only -funsafe-math-optimizations -freciprocal-math
  "-fassociative-math -fno-signed-zeros -fno-trapping-math")
overrides=(-fno-fast-math)
if [[ $("$@" --version) != *clang* ]]; then
  cases+=(-fsingle-precision-constant)
  overrides+=(-fno-single-precision-constant)
fi

for case in "${cases[@]}"; do
  read -ra options <<< "$case"
  if output=$("${compile[@]}" "${options[@]}" 2>&1) || [[ $output != *"requires IEEE 754"* ]]; then
    echo "$1 $case was not rejected with the remedy: $output" && exit 1
  fi
  "${compile[@]}" "${options[@]}" "${overrides[@]}" -w
done
