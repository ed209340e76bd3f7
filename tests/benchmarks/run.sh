#!/bin/bash
# Times edgefm in turn with each installed peer, checks that they agree, and prints the ratios.
#
# usage: tests/benchmarks/run.sh [--install] [--ready] [--docs] [PART...]
#   --install  first get the peers: LiteRT, OpenVINO and xLearn from PyPI (xLearn compiles for
#              minutes), and ONNX Runtime from conda-forge if micromamba is here
#   --ready    the programs, rows and models are those of an earlier run: go straight to timing
#   --docs     write the latest results to the tables of docs/reference/performance.md
#   PART       fm, ffm, deepfm, deepfm-large, drawn, cliffs, rank, rank-large, score, convert,
#              train, train-large-fm, train-large-ffm or python; by default all. With `none`,
#              nothing is timed
# Python packages and peers are kept in ~/.cache/edgefm/peers, and results in build/benchmarks.
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/../../targets/scripts/common.sh"
peers=${XDG_CACHE_HOME:-$HOME/.cache}/edgefm/peers
python=$peers/venv/bin/python

install=false ready=false arguments=()
for argument; do
  case $argument in
    --install) install=true ;;
    --ready) ready=true && arguments+=("$argument") ;;
    --help | -h) usage ;;
    *) arguments+=("$argument") ;;
  esac
done

# The peers are optional, so one that has no package for this machine does not stop the run.
install_peers() {
  local package
  # xLearn's build calls make, and declares a CMake version that CMake 4 rejects.
  for package in 'ai-edge-litert>=2.4' openvino xlearn; do
    CMAKE_POLICY_VERSION_MINIMUM=3.5 CMAKE_GENERATOR='Unix Makefiles' \
      run_quietly "$python" -m pip install "$package" || true
  done
  if [[ ! -d $peers/onnxruntime ]] && command -v micromamba > /dev/null; then
    run_quietly micromamba create -y -p "$peers/onnxruntime" -c conda-forge 'onnxruntime-cpp=*=*cpu' || true
  fi
}

if ! $ready; then
  require_toolchain
  require_packages "${host_packages[@]}" doctest-dev libbenchmark-dev python3-dev python3-venv time
  [[ -x $python ]] || python3 -m venv "$peers/venv"
  run_quietly "$python" -m pip install nanobind numpy pandas pyarrow scipy
  ln -sfn "$("$python" -c 'import site; print(site.getsitepackages()[0])')" "$peers/packages"
  if $install; then install_peers; fi
  configure_build "$host" -DBUILD_TESTING=ON -DEDGEFM_PEERS="$peers" -DEDGEFM_BUILD_PYTHON=ON \
    -DPython_EXECUTABLE="$python"
  run_quietly cmake --build "$host" --target edgefm edgefm_python edgefm_benchmarks edgefm_rank_benchmarks
fi
PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$root/tests/benchmarks:$host/python \
  exec "$python" -m report "${arguments[@]}"
