# shellcheck shell=bash
# Functions and settings shared by the demo and the test scripts.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# The host's build directory, which holds the other builds too.
host=$(realpath -m "${EDGEFM_HOST_BUILD:-$root/build}")
export EDGEFM_HOST_BUILD=$host
export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
# Lets ccache cache sources that use a precompiled header.
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime

# Prints the comment at the top of the running script, and fails.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
  exit 2
}

# Prints a command, then runs it.
print_and_run() {
  echo "\$ $*"
  "$@"
}

# assert_match DESCRIPTION TEXT PATTERN: fails unless TEXT matches the glob PATTERN.
assert_match() {
  # shellcheck disable=SC2053
  [[ $2 == $3 ]] || { printf '%s: expected\n%s\nbut got\n%s\n' "$1" "$3" "$2" >&2 && return 1; }
  echo "ok: $1"
}

# Runs a command, and prints its output only if it fails.
run_quietly() {
  local output
  output=$("$@" 2>&1) || {
    grep -v '^\[[0-9]*/[0-9]*\] ' <<< "$output" >&2 || true # all but Ninja's progress
    echo "failed: $*" >&2
    return 1
  }
}

# require_version TOOL MINIMUM: fails unless `TOOL --version` reports at least MINIMUM.
require_version() {
  local version
  version=$("$1" --version 2> /dev/null | head -n 1 | grep -oE '[0-9]+(\.[0-9]+)+' | tail -n 1) || true
  printf '%s\n' "$2" "${version:-0}" | sort --version-sort --check=quiet && return
  echo "edgefm requires $1 $2 or later, but $1 is ${version:+version }${version:-not installed}." \
    "Put a newer one first on PATH; docs/guides/linking.md says where to get it." >&2
  return 1
}

# Distributions' packages of these are often too old, so the scripts do not install them.
require_toolchain() {
  require_version "${CXX:-g++}" 16
  require_version cmake 4.4
}

# configure_build BUILD [CMAKE_OPTION...]: configures this project, with ccache if that is installed.
configure_build() {
  local launcher
  launcher=$(command -v ccache || true)
  mkdir -p "$1"
  run_quietly flock "$1" cmake -S "$root" -B "$@" -DCMAKE_{C,CXX}_COMPILER_LAUNCHER="$launcher"
}

# build_host_targets [TARGET...]: holds the lock on $host, which concurrent test stages share.
build_host_targets() { run_quietly flock "$host" cmake --build "$host" --target "${@:-all}"; }

# Prints the x86 instruction sets that this processor lacks, for EDGEFM_OMIT_INSTRUCTION_SETS.
list_unsupported_instruction_sets() {
  local entry
  for entry in avx_vnni:avx_vnni avx512:avx512bw avx512_vnni:avx512_vnni; do
    grep -qw "${entry#*:}" /proc/cpuinfo || echo "${entry%:*}"
  done | paste -sd,
}

# Writes the models, inputs and expected results of the firmware tests to $host/firmware-cases.
write_firmware_cases() {
  configure_build "$host" -DBUILD_TESTING=ON
  build_host_targets write_firmware_cases
  "$host/tests/firmware/write_firmware_cases" "$host/firmware-cases"
}

# Runs one of the demo's firmware examples on an emulated Cortex-M4.
run_example() {
  "$root/targets/cortex-m/board/run.sh" mps2-an386 \
    "$host/cortex-m4/targets/cortex-m/examples/example_$1.elf"
}

# Debian's and Ubuntu's names for what each kind of build needs.
# shellcheck disable=SC2034
{
  host_packages=(make ninja-build libeigen3-dev libflatbuffers-dev flatbuffers-compiler
    libtbb-dev libcli11-dev nlohmann-json3-dev libfast-float-dev libcsv-dev libutf8proc-dev)
  cortex_m_packages=(gcc-arm-none-eabi libnewlib-arm-none-eabi libstdc++-arm-none-eabi-dev
    qemu-system-arm)
  riscv_packages=(gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf qemu-system-misc)
}

# Prints the packages that are not installed.
list_missing_packages() {
  local package
  for package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2> /dev/null | grep -qx installed ||
      echo "$package"
  done | sort -u
}

# Installs those of the packages that are missing. Without apt, it lists them all and returns.
require_packages() {
  if ! command -v apt-get > /dev/null; then
    echo "This needs your system's equivalents of these Debian packages: $*" >&2
    return
  fi
  [[ -n $(list_missing_packages "$@") ]] || return 0
  local missing as_root=()
  ((EUID == 0)) || as_root=(sudo)
  run_quietly "${as_root[@]}" apt-get update
  mapfile -t missing < <(list_missing_packages "$@")
  echo "Installing ${missing[*]}" >&2
  run_quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "${missing[@]}"
}

# Prints the include directories of the bare-metal ARM compiler that Clang can use: all but its intrinsics.
list_newlib_directories() {
  arm-none-eabi-g++ -x c++ -E -v /dev/null 2>&1 | sed -n '/lib\/gcc\/arm-none-eabi\/[0-9.]*\/include/d; s/^ \(\/[^ ]*\)$/\1/p'
}
