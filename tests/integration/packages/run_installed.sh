#!/bin/bash
# Installs the wheel and the CPack package from dist/, and converts, trains, scores and ranks with
# each. packages.sh runs this inside a minimal root file system.
set -euo pipefail
cd "$(dirname "$0")"

python3 -m venv --without-pip wheel
wheel/bin/python "$(echo pip/*.whl)/pip" install --quiet --no-index --find-links dist edgefm
mkdir cpack
tar -xf dist/edgefm-*-Linux-*.tar.gz -C cpack --strip-components=1
printf 'user,place,battery\nuser7,home,0.75\n' > context.csv

for package in cpack wheel; do
  edgefm=$package/bin/edgefm
  # --expect fails unless the scores are xLearn's.
  $edgefm convert model.bin -o xlearn.efm --rows rows.txt --expect expected.txt > /dev/null
  $edgefm train fm clicks.csv -o trained.efm -k 8 --quiet > /dev/null
  $edgefm convert trained.efm -o clicks.efm --precision int8 --items app > /dev/null
  $edgefm score clicks.efm clicks.csv > $package.scores
  $edgefm rank clicks.efm context.csv --top 10 > $package.ranking

  # This exception passes through oneTBB, and so between two copies of libstdc++.
  status=0
  { cat rows.txt && echo "1 malformed"; } | $edgefm score xlearn.efm - > /dev/null 2> error.txt || status=$?
  if ((status != 1)) || ! grep -q malformed error.txt; then
    echo "$package: expected status 1 and an error for a malformed row, but got $status: $(< error.txt)"
    exit 1
  fi
  echo "ok: the command of the $package package converts, trains, scores and ranks"
done
cmp cpack.scores wheel.scores
cmp cpack.ranking wheel.ranking
wheel/bin/python check_module.py &> module.log || { cat module.log && exit 1; }
echo "ok: the wheel's module trains and converts, and scores and ranks as the command does"
