"""An FM or FFM with global ids, given as its weights."""

from __future__ import annotations

from typing import Any

import numpy as np

from edgefm._native import Error
from edgefm.description import Description, Field, Link, Task


def read_arrays(weights: tuple[Any, ...], task: Task | None, link: Link | None) -> Description:
    if len(weights) != 3:
        raise Error(f"plain weights are (w0, w, V), but the tuple has {len(weights)} items")
    bias, linear, factors = (np.asarray(part, dtype=np.float32) for part in weights)
    if bias.size != 1 or linear.size != max(linear.shape, default=0):
        raise Error(
            f"w0 must be a number and w a vector, not of shapes {bias.shape}, {linear.shape}"
        )
    feature_count = linear.size
    if factors.ndim == 2 and len(factors) != feature_count:
        factors = factors.T  # fastFM and pyFM store (k, features)
    if factors.ndim not in (2, 3) or len(factors) != feature_count:
        raise Error(
            f"V has the shape {np.shape(weights[2])}, but w has {feature_count} features. "
            "V is (features, k), or for an FFM (features, fields, k)"
        )
    if task is None and link is None:
        raise Error(
            "plain weights do not say what they predict: pass task='regression', "
            "link='logistic' or link='probit'"
        )

    field = Field("", "category", feature_count, linear=linear.reshape(feature_count, 1))
    description = Description("plain arrays", [field], bias=bias.item(), global_ids=True)
    description.set_output(sigmoid=task == "classification" or link in ("logistic", "probit"))
    description.link = link or description.link
    if factors.size:
        field.factors = factors.reshape(feature_count, -1)
        if factors.ndim == 3:
            description.ffm_fields = factors.shape[1]
        else:
            field.fm_group = 0
    return description
