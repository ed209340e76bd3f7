#!/bin/bash
# Usage: tests/python/run.sh [--frameworks] [PYTEST_OPTION...]
# Lints the Python package, builds it in the host's build directory and tests it. Where micromamba
# offers PyTorch's small CPU build, that includes the four PyTorch frameworks.
#   --frameworks  also get PyTorch from PyPI if need be; then install the package with pip from this
#                 repository's HEAD, beside TensorFlow, and test DeepCTR's Keras models there
# Environments are kept in ~/.cache/edgefm/envs.
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/../../targets/scripts/common.sh"
envs=${XDG_CACHE_HOME:-$HOME/.cache}/edgefm/envs
export UV_SYSTEM_CERTS=1 PYTHONDONTWRITEBYTECODE=1

frameworks=false
case ${1:-} in
  --frameworks) frameworks=true && shift ;;
  --help) usage ;;
esac

# install_packages ENVIRONMENT PIP_ARGUMENT...
install_packages() { run_quietly "$envs/tools/bin/uv" pip install --python "$1/bin/python" "${@:2}"; }

if [[ ! -x $envs/tools/bin/uv ]]; then
  python3 -m venv "$envs/tools"
  run_quietly "$envs/tools/bin/pip" install uv
fi

# LightFM 1.17 does not build with current tools; lightfm-next is its maintained release.
packages=(nanobind ruff mypy pytest numpy pandas scipy scikit-learn lightfm-next)
if command -v micromamba > /dev/null; then
  main=$envs/torch
  [[ -x $main/bin/python ]] ||
    run_quietly micromamba create -y --no-pyc -p "$main" -c conda-forge python 'pytorch=*=cpu*'
else
  main=$envs/venv
  [[ -x $main/bin/python ]] || python3 -m venv --without-pip "$main"
  if $frameworks; then packages+=(torch); fi
fi
install_packages "$main" "${packages[@]}" tqdm pyyaml h5py polars pyarrow
# Without their requirements, which include Ray and the CUDA build of PyTorch.
install_packages "$main" --no-deps deepctr-torch torchfm fuxictr torch-rechub
install_packages "$main" implicit scikit-surprise

cd "$root"
"$main/bin/ruff" check --no-cache
"$main/bin/ruff" format --no-cache --check converter targets tests
"$main/bin/mypy" --cache-dir "$host/mypy"

configure_build "$host" -DEDGEFM_BUILD_PYTHON=ON -DPython_EXECUTABLE="$main/bin/python"
build_host_targets edgefm edgefm_python
pytest=(-m pytest -q -rs -p no:cacheprovider --disable-warnings "$@")
PATH=$host/bin:$PATH PYTHONPATH=$host/python "$main/bin/python" "${pytest[@]}"

if $frameworks; then
  keras=$envs/keras
  [[ -x $keras/bin/python ]] || "$main/bin/python" -m venv --without-pip "$keras"
  install_packages "$keras" pip --upgrade tensorflow-cpu tf-keras deepctr pytest pandas scipy scikit-learn
  run_quietly "$keras/bin/python" -m pip install --force-reinstall --no-deps "git+file://$root"
  # DeepCTR is written for Keras 2, which tf-keras provides.
  TF_USE_LEGACY_KERAS=1 PATH=$keras/bin:$PATH "$keras/bin/python" "${pytest[@]}"
fi
