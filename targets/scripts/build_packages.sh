#!/bin/bash
# usage: targets/scripts/build_packages.sh [OUTPUT_DIRECTORY]
# Builds the sdist, and from it a manylinux wheel and the CPack package, by default
# into dist/. The wheel is for $PYTHON (default: python3), which needs its headers and venv.
# On Debian or Ubuntu it first installs the libraries that it lacks.
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/common.sh"
[[ $# -le 1 && ${1:-} != -* ]] || usage
output_directory=$(realpath -m "${1:-$root/dist}")
work=$host/packages
source_directory=$work/source build=$work/source/build staging=$work/staging

require_toolchain
require_packages "${host_packages[@]}"
# An sdist's files have a fixed modification time, so an earlier build could not detect changes.
rm -rf "$work"
mkdir -p "$source_directory" "$output_directory"
"${PYTHON:-python3}" -m venv "$work/tools"
PATH=$work/tools/bin:$PATH
run_quietly pip install auditwheel build patchelf

run_quietly python -m build --sdist --outdir "$staging" "$root"
tar -xf "$staging"/*.tar.gz -C "$source_directory" --strip-components=1

echo "Building, which takes a few minutes"
CMAKE_CXX_COMPILER_LAUNCHER=$(command -v ccache || true) \
  run_quietly python -m build --wheel --outdir "$work" -Cbuild-dir="$build" "$source_directory"
# Copies libcsv, oneTBB and utf8proc into the wheel, and tags it with the oldest glibc that it supports.
run_quietly auditwheel repair --wheel-dir "$staging" "$work"/*.whl

run_quietly cpack --config "$build/CPackConfig.cmake" -B "$build"
cp "$build"/edgefm-*.tar.gz "$staging"

cp "$staging"/* "$output_directory"
for package in "$staging"/*; do echo "$output_directory/${package##*/}"; done
