import os
import shutil
import subprocess
import sys
import types

import numpy as np
import pytest

# On import, both DeepCTR packages ask the network for a newer version through this function.
for package in ("deepctr", "deepctr_torch"):
    offline = types.ModuleType(f"{package}.utils")
    offline.check_version = lambda version: None
    sys.modules[offline.__name__] = offline
# This part of FuxiCTR needs Ray, and the tests need neither.
sys.modules["fuxictr.preprocess.build_dataset"] = types.ModuleType("build_dataset")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")


@pytest.fixture
def random():
    return np.random.default_rng(7)


@pytest.fixture
def output_path(tmp_path):
    return tmp_path / "model.efm"


@pytest.fixture
def score_csv(tmp_path):
    """Scores a DataFrame through the `edgefm` command."""

    def score(model_path, frame, *options):
        frame.to_csv(tmp_path / "rows.csv", index=False)
        command = [shutil.which("edgefm"), "score", model_path, tmp_path / "rows.csv", *options]
        return np.array(subprocess.check_output(command).split(), dtype=float)

    return score
