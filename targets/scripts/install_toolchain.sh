#!/bin/bash
# usage: targets/scripts/install_toolchain.sh DIRECTORY
# Installs GCC 16 and CMake from conda-forge with micromamba. Put DIRECTORY/bin first on PATH.
# On Debian or Ubuntu it first installs binutils and the C library's headers.
set -euo pipefail
# shellcheck source=targets/scripts/common.sh
source "$(dirname "$0")/common.sh"
[[ $# == 1 && $1 != -* ]] || usage
directory=$(realpath -m "$1")
environment=$directory/conda

require_packages binutils libc6-dev
[[ -d $environment ]] || run_quietly micromamba create -y -p "$environment" -c conda-forge gxx=16 'cmake>=4.4'
mkdir -p "$directory/bin"
ln -sf "$environment"/bin/{cmake,cpack,ctest} "$directory/bin"
# These compilers have a sysroot of their own, which lacks the distribution's libraries.
for compiler in cc gcc c++ g++; do
  printf '#!/bin/bash\nexec %q --sysroot=/ "$@"\n' "$environment/bin/$compiler" > "$directory/bin/$compiler"
  chmod +x "$directory/bin/$compiler"
done
printf 'Installed. Now run: export PATH=%q:%s\n' "$directory/bin" "\$PATH"
