#!/bin/bash
# check.sh NM READELF ARCHIVE: prints each violation of the runtime's linkage guarantees.
set -euo pipefail
nm=$1 readelf=$2 archive=$3

# All that the runtime may need from outside: leaf functions of the C library, and the compiler's.
allowed='^(__)?(mem(cpy|move|set|cmp|chr)|bcmp|str(len|cmp|ncmp))(_chk)?$'
allowed+='|^(sqrt|exp|erfc?|tanh|log|floor|l?rint|l?round|nearbyint|fmax|fmin)f?$|^getauxval$'
allowed+='|^__aeabi_([dfil]|u[il]|mem|c[df])|^__gnu_thumb1_case|^__(clz|ctz|popcount|u?div|u?mod)[sdt]i[23]$'
allowed+='|^__(add|sub|mul|div|eq|ne|[lg][et]|unord)[sd]f[23]$|^__(fix(uns)?[sd]f[sd]i|float(un)?[sd]i[sd]f)$'
allowed+='|^__(extendsfdf2|truncdfsf2|(ashl|ashr|lshr)di3|clrsbsi2|bswap[sd]i2)$'
allowed+='|^__stack_chk_|^_GLOBAL_OFFSET_TABLE_$|^__cpu_(model|features2|indicator_init)$'

violations=$(
  "$nm" --portability --print-file-name "$archive" 2> /dev/null | awk -v allowed="$allowed" '
    { sub(/^.*\[/, ""); object = $1; sub(/\]:$/, "", object); symbol = $2; kind = $3 }
    kind == "U" || kind == "w" { needed[symbol] = object; next }
    kind ~ /[A-Zu]/ { defined[symbol] = 1 }
    kind ~ /[A-Zu]/ && symbol ~ /^_Z[A-Z]*(5Eigen|11flatbuffers)/ {
      print "library symbol:", object, "would clash with an application that has its own:", symbol
    }
    # The linker keeps one copy of a weak function, whichever instruction set it was built for.
    # Each set has the objects scoring_SET and ranking_SET. Where there are several sets, all but
    # the portable one have options of their own.
    object ~ /^scoring_/ && kind == "T" && !sets[substr(object, 9)]++ { ++set_count }
    kind == "W" {
      is_set = object !~ /^ranking_dispatch\./ && sub(/^(scoring|ranking)_/, "", object)
      if (!seen[symbol, object]++) copies[symbol] = copies[symbol] " " object
      if (is_set && object !~ /^portable\./) special[symbol] = 1
    }
    END {
      for (symbol in needed) {
        if (!(symbol in defined) && symbol !~ allowed) print "outside reference:", needed[symbol], symbol
      }
      for (symbol in special) {
        if (set_count > 1 && copies[symbol] ~ / .* /) print "shared weak function:" copies[symbol], symbol
      }
    }'
  "$readelf" --sections --wide "$archive" | awk '
    /^File: / { object = $0; sub(/^.*\(/, "", object); sub(/\)$/, "", object) }
    { sub(/^ *\[ *[0-9]+\] /, "") }
    $5 ~ /^0+$/ { next }
    $1 ~ /^\.(init_array|ctors)/ { print "static constructor:", object }
    $1 ~ /^\.[st]?(data|bss)/ && $1 !~ /^\.data\.rel\.ro/ { print "mutable global:", object, $1 }'
)
[[ -z $violations ]] || { sort <<< "$violations" && exit 1; }
