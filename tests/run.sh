#!/bin/bash
# Builds and runs the tests. On Debian or Ubuntu it first installs the packages that it lacks.
#
# usage: tests/run.sh [--all] [--frameworks] [STAGE...]
#   format       clang-format and shellcheck
#   native       CTest
#   python       the Python package and the manual's examples; with --frameworks, TensorFlow too
# Those three run by default. --all adds:
#   threads      the runtime under ThreadSanitizer
#   sse4         on x86, the runtime's tests under qemu, on a processor without AVX; CPU features
#   sanitizers   CTest under ASan and UBSan, built by Clang
#   aarch64      the runtime's tests under qemu, on cores without and with dotprod and i8mm
#   armv7        the same, on cores with and without NEON
#   firmware     Cortex-M and RISC-V images under qemu, against the host's scores and the size budgets
#   wasm         WebAssembly under Node.js: scores, the speed of SIMD128, and the example's module
#   macos        which kernels each compiler target gets; compiles the runtime for macOS
#   windows      the runtime, built by MinGW-w64, under Wine
#   demo         targets/demo.sh, and every example program
#   integration  each way of linking the runtime, from outside the checkout
#   tidy         clang-tidy
# These are large, and run only when named:
#   browser      the WebAssembly example's page, in headless Chromium
#   variants     the firmware tests on Cortex-M7, and on Cortex-M33 without DSP or FPU
#   packages     the sdist, the wheel and the CPack package, in a minimal root file system
# Builds go under build/, or under EDGEFM_HOST_BUILD.
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/../targets/scripts/common.sh"
jobs=$CMAKE_BUILD_PARALLEL_LEVEL

wasm_packages=(clang-22 lld-22 wasi-libc libc++-22-dev-wasm32 libclang-rt-22-dev-wasm32 nodejs)
declare -A packages_of=(
  [format]="clang-format-22 shellcheck"
  [native]="libsimde-dev"
  [threads]=""
  [sse4]="qemu-user"
  [sanitizers]="clang-22 lld-22 libclang-rt-22-dev"
  [aarch64]="g++-aarch64-linux-gnu qemu-user libfmt-dev"
  [armv7]="g++-arm-linux-gnueabihf qemu-user libfmt-dev"
  [firmware]="${cortex_m_packages[*]} ${riscv_packages[*]} python3"
  [variants]="${cortex_m_packages[*]} python3"
  [wasm]="${wasm_packages[*]}"
  [browser]="${wasm_packages[*]} chromium-headless-shell python3"
  [macos]="clang-22 python3-pip"
  [windows]="g++-mingw-w64-x86-64-win32 wine wine64"
  [demo]="${cortex_m_packages[*]}"
  [integration]="pkg-config clang-22 ${cortex_m_packages[*]}"
  [packages]="python3-dev python3-venv debootstrap"
  [python]="python3-dev python3-venv git strace"
  [tidy]="clang-22 clang-tidy-22 libfmt-dev g++-aarch64-linux-gnu python3 ${cortex_m_packages[*]} ${wasm_packages[*]}"
)

run_ctest() {
  ctest --test-dir "$1" --output-on-failure --no-tests=error --timeout 900 -j "$jobs" "${@:2}" |
    grep -Ev '^ +Start |^$'
}

stage_format() {
  local directories=(converter runtime schemas targets tests)
  cd "$root"
  find "${directories[@]}" -regex '.*\.\(c\|cpp\|h\|hpp\)' -print0 |
    xargs -0 -n 50 -P "$jobs" clang-format-22 --dry-run --Werror
  find .ci/run "${directories[@]}" \( -name '*.sh' -o -path .ci/run \) -print0 | xargs -0 shellcheck -x
}

# build_host [TARGET...]
build_host() {
  configure_build "$host" -DEDGEFM_WARNINGS_AS_ERRORS=ON -DBUILD_TESTING=ON
  build_host_targets "$@"
}

stage_native() {
  build_host
  run_ctest "$host"
}

stage_threads() {
  build_host thread_check
  echo "ok: threads share a model under ThreadSanitizer"
}

stage_sse4() {
  [[ $(uname -m) == x86_64 ]] || return 0
  build_host
  find "$host/tests" -maxdepth 1 -name '*runtime_*_test' -print0 |
    xargs -0 -P "$jobs" -I {} qemu-x86_64 -cpu Nehalem {} --minimal
  "$root/tests/platforms/x86_features.sh"
}

stage_sanitizers() {
  local build=$host/sanitizers
  local flags="-gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all"
  # ASan covers most of what these find, and they multiply the build time.
  flags+=" -fno-sanitize=null,object-size,pointer-overflow,vptr,function"
  # Long functions, which are the unrolled kernels, compile far sooner with their checks as calls.
  flags+=" -mllvm -asan-instrumentation-with-call-threshold=100 -Wno-unused-command-line-argument"
  configure_build "$build" -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
    -DCMAKE_BUILD_TYPE=Sanitized -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS="$flags" \
    -DEDGEFM_WARNINGS_AS_ERRORS=ON -DEDGEFM_UNITY_RUNTIME=ON -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld \
    -DEDGEFM_OMIT_INSTRUCTION_SETS="$(list_unsupported_instruction_sets)"
  run_quietly cmake --build "$build"
  # The sanitizers add calls and globals of their own to the archive.
  run_ctest "$build" --label-exclude archive
}

# test_arm_linux TOOLCHAIN FULL_CPU MINIMAL_CPU
# FULL_CPU runs every kernel path. MINIMAL_CPU shows that no kernel needs more than its own set.
test_arm_linux() {
  local build=$host/$1
  configure_build "$build" --toolchain "$root/toolchains/$1.cmake" -DEDGEFM_WARNINGS_AS_ERRORS=ON \
    -DEDGEFM_UNITY_RUNTIME=ON
  run_quietly cmake --build "$build"
  echo "On $2:"
  QEMU_CPU=$2 run_ctest "$build"
  echo "On $3:"
  QEMU_CPU=$3 run_ctest "$build" -R '^runtime/(scoring|rank|deployment)$'
}

stage_aarch64() { test_arm_linux aarch64-linux max cortex-a53; }

stage_armv7() { test_arm_linux armv7-linux cortex-a7 cortex-a9,neon=off; }

stage_firmware() { "$root/tests/firmware/run.sh"; }

stage_variants() { "$root/tests/firmware/run.sh" m7 m33-nodsp m33-nofp m33-nodsp-nofp; }

stage_wasm() { "$root/tests/platforms/wasm.sh"; }

stage_browser() { "$root/tests/platforms/wasm.sh" --browser; }

stage_macos() {
  "$root/tests/platforms/compiler_targets.sh"
  "$root/tests/platforms/macos.sh"
}

stage_windows() { "$root/tests/platforms/windows.sh"; }

stage_demo() { "$root/tests/integration/examples.sh"; }

stage_integration() {
  build_host edgefm
  "$root/tests/integration/routes.sh"
}

stage_packages() { "$root/tests/integration/packages.sh"; }

stage_python() { "$root/tests/python/run.sh" "${python_options[@]}"; }

stage_tidy() { "$root/tests/tools/tidy.sh"; }

# Runs those of the given stages that were chosen, and reports each as a whole once it ends.
# A failed stage does not stop the others. Its subshell is no condition, where `set -e` would lapse.
run_lane() {
  local stage status
  set +e
  for stage; do
    [[ " ${stages[*]} " == *" $stage "* ]] || continue
    TIMEFORMAT="==== $stage took %0R s (CPU: %0U s user, %0S s system)"
    { time (set -e; "stage_$stage"); } &> "$logs/$stage.log" < /dev/null
    status=$?
    ((status == 0)) || echo "$stage" >> "$logs/failed"
    flock "$logs" sed "1i ==== $stage" "$logs/$stage.log"
  done
}

stages=() python_options=()
for argument; do
  if [[ $argument == --all ]]; then
    for stage in "${!packages_of[@]}"; do
      [[ $stage =~ ^(browser|variants|packages)$ ]] || stages+=("$stage")
    done
  elif [[ $argument == --frameworks ]]; then
    python_options+=("$argument")
  elif [[ -v packages_of[$argument] ]]; then
    stages+=("$argument")
  else
    usage
  fi
done
((${#stages[@]})) || stages=(format native python)

require_toolchain
packages=("${host_packages[@]}" doctest-dev libbenchmark-dev)
for stage in "${stages[@]}"; do read -ra more <<< "${packages_of[$stage]}" && packages+=("${more[@]}"); done
require_packages "${packages[@]}"

logs=$host/logs
mkdir -p "$logs"
: > "$logs/failed"
echo "Each stage reports when it ends. Until then, its output is in $logs."
# Two lanes of similar cost, so that no core waits for a link or a download. tidy is last, because it
# reads the other builds of its lane and uses every core. As a pipeline, both end at an interrupt.
{ run_lane format sanitizers aarch64 armv7 macos integration packages >&3 |
  run_lane native python threads sse4 firmware variants wasm browser windows demo tidy; } 3>&1

mapfile -t failed < "$logs/failed"
((${#failed[@]} == 0)) || echo "Failed: ${failed[*]}"
echo "stages: $((${#stages[@]} - ${#failed[@]})) passed, ${#failed[@]} failed"
((${#failed[@]} == 0))
