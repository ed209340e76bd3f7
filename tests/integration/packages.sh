#!/bin/bash
# Builds the packages, and runs the wheel and the CPack package in a minimal root file system of this
# Debian or Ubuntu release. It has an older libstdc++, and none of the build's packages.
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/../../targets/scripts/common.sh"
as_root=()
((EUID == 0)) || as_root=(sudo)
work=$(mktemp -d)
trap '"${as_root[@]}" rm -rf --one-file-system "$work"' EXIT

# The root file system has the same Python as /usr/bin.
PYTHON=/usr/bin/python3 "$root/targets/scripts/build_packages.sh" "$work/job/dist"
assert_match "the wheel is a manylinux wheel" "$(ls "$work"/job/dist/*.whl)" '*-manylinux_*.whl'
run_quietly "$host/packages/tools/bin/pip" download --only-binary :all: --dest "$work/job/dist" \
  "$work"/job/dist/*.whl
cp "$root"/tests/fixtures/demo/{model.bin,rows.txt,expected.txt} "$root"/tests/integration/packages/* \
  "$work/job"
awk -v seed=1 -f "$root/targets/demo/random.awk" -f "$root/targets/demo/clicks.awk" > "$work/job/clicks.csv"

system=$work/system
release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
run_quietly "${as_root[@]}" debootstrap --variant=minbase --include=python3 "$release" "$system"
assert_match "the root file system has no compiler, and none of the converter's libraries" \
  "$(find "$system/usr" -name 'g++*' -o -name 'libtbb*' -o -name 'libcsv*' -o -name 'libutf8proc*')" ''
get_libstdcxx_version() { grep -aoE 'GLIBCXX_3\.4\.[0-9]+' "$1" | cut -d. -f3 | sort -n | tail -n 1; }
system_version=$(get_libstdcxx_version "$system"/usr/lib/*/libstdc++.so.6)
build_version=$(get_libstdcxx_version "$("${CXX:-g++}" -print-file-name=libstdc++.so)")
assert_match "its GLIBCXX_3.4.$system_version is older than the compiler's 3.4.$build_version" \
  $((system_version < build_version)) 1

# pip runs from its own wheel, since a minimal system has none.
run_quietly "$host/packages/tools/bin/pip" download --dest "$work/job/pip" pip
"${as_root[@]}" cp -r "$work/job" "$system/job"
# The loader resolves an executable's $ORIGIN through /proc.
"${as_root[@]}" env -i PATH=/usr/sbin:/usr/bin unshare --pid --fork --mount-proc="$system/proc" \
  chroot "$system" bash /job/run_installed.sh
