"""Decorators that let the extension answer small, plain calls without running Python code.

The decorated function is the general path. It receives every other call, and is `__wrapped__`.
The extension reads the attributes `_fast_path` and `_default_ranker` of the model, and repeats the
defaults of the functions' parameters.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from edgefm import _native
from edgefm.inputs import report_unknown
from edgefm.ranking import Ranking

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def accelerate_predict(predict: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    return _native.wrap_predict(predict, report_unknown)


def accelerate_rank(rank: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    return _native.wrap_rank(rank, Ranking)
