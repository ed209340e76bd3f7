#!/bin/bash
# Links the runtime in each documented way, from a directory outside the checkout.
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/../../targets/scripts/common.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

[[ -f $host/CMakeCache.txt ]] || configure_build "$host"
build_host_targets edgefm bundle
cd "$work"

# Unpacking the package tests relocation to a prefix that the build does not know.
run_quietly flock "$host" cpack --config "$host/CPackConfig.cmake" -B packages
mkdir prefix
tar -xf packages/edgefm-*.tar.gz -C prefix --strip-components=1
PATH=$work/prefix/bin:$PATH

cp -r "$root/tests/integration/consumer" .
for precision in int8 f32; do
  mkdir consumer/$precision
  run_quietly edgefm convert "$root/tests/fixtures/demo/model.bin" -o $precision.efm \
    --precision $precision --normalize false --task classification --self-test 4
  run_quietly edgefm embed $precision.efm -o consumer/$precision/model.c
done
sources=(consumer/main.c consumer/int8/model.c -Iconsumer/int8)
prediction='0.98[78]?' # xLearn's is 0.9882

run_quietly cmake -S consumer -B found -DCMAKE_PREFIX_PATH="$work/prefix"
run_quietly cmake --build found
assert_match "find_package, from a C project" "$(found/score_int8)" "$prediction"

read -ra flags <<< "$(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs edgefm)"
cc -std=c99 -Wall -Wextra -pedantic -Werror "${sources[@]}" "${flags[@]}" -o configured
assert_match "pkg-config, with the C driver" "$(./configured)" "$prediction"
assert_match "no C++ library" "$(readelf --dynamic configured | grep -c 'c++' || true)" 0

read -ra eigen <<< "$(pkg-config --cflags eigen3)"
c++ -x c++ "${eigen[@]}" consumer/host_application.cpp "${sources[@]}" -x none "${flags[@]}" -o host_application
assert_match "beside an application's own Eigen and FlatBuffers" "$(./host_application)" "$prediction"

# A Debug parent is the hard case: nothing is inlined, and assertions are on.
run_quietly cmake -S consumer -B fetched -DEDGEFM_SOURCE="$root" -DCMAKE_BUILD_TYPE=Debug \
  -DEDGEFM_PARTS=fm,int8 -DEDGEFM_MESSAGE_TEXT=OFF -DEDGEFM_UNITY_RUNTIME=ON \
  -DEDGEFM_OMIT_INSTRUCTION_SETS=avx_vnni,avx512 -DCMAKE_CXX_FLAGS=-ffinite-math-only
run_quietly cmake --build fetched
assert_match "FetchContent, with two parts and -ffast-math" "$(fetched/score_int8)" "$prediction"
assert_match "an absent part is named by the status" "$(fetched/score_f32)" 'status 69: ""'
archive=fetched/_deps/edgefm-build/runtime/libedgefm.a
"$root/tests/integration/archive/check.sh" nm readelf $archive
assert_match "omitted instruction sets and their descendants have no kernels" \
  "$(nm --defined-only --demangle $archive 2> /dev/null | grep -cE '::avx(_vnni|512)' || true)" 0

mkdir bundle
tar -xf "$host"/edgefm-runtime-*.tar.gz -C bundle --strip-components=1

# Parsing library headers is most of a source's compile time. The Makefile's routes therefore build a
# copy of the bundle in which one file includes all sources of each optimization level.
# The route with one set of options compiles every source on its own.
cp -r bundle merged
for source in merged/src/edgefm/private/*/*.cpp; do
  level=$(grep -m 1 -oE 'optimize_for_size|pragma GCC optimize' "$source" || echo default)
  mv "$source" "$source.inc"
  echo "#include \"${source#merged/src/}.inc\"" >> "merged/src/unity_${level// /_}.cpp"
done

run_quietly make -C merged -j "$CMAKE_BUILD_PARALLEL_LEVEL" CXX=clang++-22 PARTS=fm,int8 \
  CXXFLAGS="-O2 -fPIC -ffast-math -flto"
clang-22 -ffast-math "${sources[@]}" -Ibundle/include merged/build/libedgefm.a -lm -o bundled
assert_match "the source bundle, with Clang and -ffast-math" "$(./bundled)" "$prediction"
"$root/tests/integration/archive/reject_float_options.sh" bundle/src/edgefm/private/base/strict_float.h clang++-22
"$root/tests/integration/archive/check.sh" nm readelf merged/build/libedgefm.a

# The bare-metal compiler cannot see this machine's headers, so the bundle must hold them all.
board=$root/targets/cortex-m/board
unsafe=(-Ofast -ffp-contract=fast -fsingle-precision-constant -flto)
# link_firmware OPTION_OR_OBJECT...
link_firmware() {
  arm-none-eabi-gcc "${sources[@]}" "$board"/*.c -DBOARD -I"$board" -Ibundle/include "$@" -lm \
    -nostartfiles --specs=nano.specs -Wl,--gc-sections -L"$board" -o bundled.elf
}

m4=(-mthumb -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard)
run_quietly make -C merged -j "$CMAKE_BUILD_PARALLEL_LEVEL" BUILD=m4 PARTS=fm,int8 \
  CROSS_COMPILE=arm-none-eabi- TARGET_FLAGS="${m4[*]}" CXXFLAGS="${unsafe[*]}" MESSAGE_TEXT=0
link_firmware "${m4[@]}" "${unsafe[@]}" merged/m4/libedgefm.a -Tmps2.ld
assert_match "the source bundle with -Ofast, on a Cortex-M4" \
  "$("$board/run.sh" mps2-an386 bundled.elf)" "$prediction"
assert_match "the self-test of an FM-only build links no encoders or ranking" \
  "$(arm-none-eabi-nm bundled.elf | grep -cE 'edgefm_(encode|rank|prepare)' || true)" 0

# Clang reserves more registers than GCC, and the inline assembly must fit those that remain.
mapfile -t newlib < <(list_newlib_directories)
for core_and_set in m4:dsp m55:helium; do
  clang++-22 --target=arm-none-eabi -mcpu="cortex-${core_and_set%:*}" -mfloat-abi=hard -std=gnu++20 -O2 \
    -fno-omit-frame-pointer -fno-exceptions "${newlib[@]/#/-isystem}" -Ibundle/src \
    '-DEDGEFM_OMIT_PARTS=~(0U|EDGEFM_PART_MLP|EDGEFM_PART_INT8)' \
    -S "bundle/src/edgefm/private/scoring_${core_and_set#*:}.cpp" -o clang.s
  assert_match "Clang compiles the ${core_and_set#*:} kernels" "$(grep -cE 'smlad|vmlava' clang.s)" "[1-9]*"
done

# As an IDE's debug build does: one set of options, one include directory, and parts from config.h.
m0=(-mthumb -mcpu=cortex-m0plus)
compile=(arm-none-eabi-g++ "${m0[@]}" -std=gnu++20 -DARDUINO=10819 -ffunction-sections -I"$work/bundle/src" -c)
sed -i -E 's|^/\* (#define EDGEFM_OMIT_PARTS.*) \*/|\1|' bundle/src/edgefm/config.h
mkdir objects
(cd objects && find ../bundle/src -name '*.cpp' -print0 |
  xargs -0 -n 4 -P "$CMAKE_BUILD_PARALLEL_LEVEL" "${compile[@]}" -Og -fno-exceptions -Wno-psabi)
link_firmware "${m0[@]}" objects/*.o -Tmicrobit.ld
assert_match "the source bundle with one set of options, on a Cortex-M0+" \
  "$("$board/run.sh" microbit bundled.elf)" "$prediction"
assert_match "its kernels are optimized" \
  "$(arm-none-eabi-size objects/scoring_fixed_point.o | awk 'NR == 2 { print ($1 < 20000 ? "small" : $1) }')" small
assert_match "its kernels reject -O0" \
  "$("${compile[@]}" -O0 -E bundle/src/edgefm/private/scoring_fixed_point.cpp 2>&1 > /dev/null || true)" \
  "*must be optimized*"

# Zephyr and ESP-IDF set a CMake variable for each Kconfig option.
run_quietly cmake -S consumer/sdk -B sdk -DBUNDLE="$work/bundle" -DCMAKE_CXX_FLAGS="-O0 -ffast-math" \
  -DCONFIG_EDGEFM_PART_{FFM,INT4}=y -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
assert_match "the ESP-IDF component applies Kconfig, and overrides the SDK's options" \
  "$(grep -m 1 'command.*scoring_portable' sdk/compile_commands.json)" \
  "*MESSAGE_TEXT=0*(0U|EDGEFM_PART_FFM|EDGEFM_PART_INT4)*-O0 -ffast-math*-O2*-fno-fast-math*"
for kconfig in Kconfig zephyr/Kconfig; do
  assert_match "$kconfig has every part" "$(grep -c '^config EDGEFM_PART_' bundle/$kconfig)" \
    "$(sed -n 's/^ *EDGEFM_PART_COUNT = \([0-9]*\).*/\1/p' bundle/include/edgefm/model.h)"
done
