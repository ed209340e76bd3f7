"""Converts, trains and runs factorization models for devices.

>>> edgefm.convert(trained, "model.efm", encoders={"genre": label_encoder})
>>> edgefm.Model("model.efm").predict(rows)
"""

from typing import TYPE_CHECKING, Any

from edgefm import _native
from edgefm._native import Error
from edgefm.conversion import Conversion, convert
from edgefm.encoders import Buckets, Scale, Vocabulary
from edgefm.evaluation import RankingMetrics
from edgefm.frameworks.matrices import Matrices
from edgefm.inputs import UnknownValueWarning
from edgefm.model import FieldInfo, Model, ModelInfo
from edgefm.new_user import NewUser
from edgefm.patches import diff, patch
from edgefm.ranking import Ranking
from edgefm.training import train

if TYPE_CHECKING:
    from edgefm.estimators import DeepFMClassifier as DeepFMClassifier
    from edgefm.estimators import DeepFMRegressor as DeepFMRegressor
    from edgefm.estimators import FFMClassifier as FFMClassifier
    from edgefm.estimators import FFMRegressor as FFMRegressor
    from edgefm.estimators import FMClassifier as FMClassifier
    from edgefm.estimators import FMRegressor as FMRegressor

__version__: str = _native.version

__all__ = [
    "Buckets",
    "Conversion",
    "Error",
    "FieldInfo",
    "Matrices",
    "Model",
    "ModelInfo",
    "NewUser",
    "Ranking",
    "RankingMetrics",
    "Scale",
    "UnknownValueWarning",
    "Vocabulary",
    "convert",
    "diff",
    "patch",
    "train",
]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Imports the estimators on first use, since only they need scikit-learn."""
        if name.endswith(("FMClassifier", "FMRegressor")):
            from edgefm import estimators

            return getattr(estimators, name)
        raise AttributeError(f"module 'edgefm' has no attribute {name!r}")
