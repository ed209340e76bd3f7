"""Traces each output column of a fitted scikit-learn transformer back to its input column."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edgefm._native import Error
from edgefm.classes import derives_from, get_class_name

SCALERS = ("MinMaxScaler", "MaxAbsScaler", "StandardScaler", "RobustScaler")


@dataclass(frozen=True)
class Step:
    """One column of a transformer; or, if `transformer` is None, a multiplication by `weight`."""

    transformer: Any
    column_index: int = 0
    weight: float = 1.0

    def is_instance(self, *names: str) -> bool:
        return _is_instance(self.transformer, *names)


@dataclass(frozen=True)
class TracedColumn:
    name: str | None  # of the input column, if the transformer was fitted on named columns
    steps: tuple[Step, ...] = ()

    def append_step(self, step: Step) -> TracedColumn:
        return replace(self, steps=(*self.steps, step))


def is_transformer(value: Any) -> bool:
    return _is_instance(value, "BaseEstimator")


def trace_columns(transformer: Any) -> list[TracedColumn]:
    """Returns the output columns in order."""
    first = _find_first_step(transformer)
    if first is None:
        return [TracedColumn(None)]
    _require_fitted(first)
    names = getattr(first, "feature_names_in_", [None] * getattr(first, "n_features_in_", 1))
    return _trace_transformer(transformer, [TracedColumn(name) for name in names])


def _find_first_step(transformer: Any) -> Any:
    """Returns the transformer that saw the input columns, or None if all pass through."""
    if _is_instance(transformer, "Pipeline"):
        steps = (_find_first_step(step) for _, step in transformer.steps)
        return next((step for step in steps if step is not None), None)
    is_inert = _is_passthrough(transformer) and not hasattr(transformer, "n_features_in_")
    return None if is_inert else transformer


def _trace_transformer(transformer: Any, inputs: list[TracedColumn]) -> list[TracedColumn]:
    if _is_passthrough(transformer):
        return inputs
    if _is_instance(transformer, "Pipeline"):
        for _, step in transformer.steps:
            inputs = _trace_transformer(step, inputs)
        return inputs
    _require_fitted(transformer)
    if _is_instance(transformer, "ColumnTransformer", "FeatureUnion"):
        return _trace_branches(transformer, inputs)

    _require_supported(transformer)
    outputs = [column.append_step(Step(transformer, index)) for index, column in enumerate(inputs)]
    if _is_instance(transformer, "SimpleImputer") and not transformer.keep_empty_features:
        # It drops a column that had no values, whose statistic is NaN.
        statistics = transformer.statistics_
        outputs = [outputs[index] for index in np.flatnonzero(statistics == statistics)]
    return outputs


def _trace_branches(transformer: Any, inputs: list[TracedColumn]) -> list[TracedColumn]:
    if _is_instance(transformer, "FeatureUnion"):
        branches = [(name, branch, inputs) for name, branch in transformer.transformer_list]
    else:
        # This attribute resolves names, masks, slices and callables alike.
        indices = transformer._transformer_to_input_indices
        branches = [
            (name, branch, [inputs[index] for index in indices[name]])
            for name, branch, _ in transformer.transformers_
        ]
    outputs = []
    for name, branch, branch_inputs in branches:
        if branch == "drop" or not branch_inputs:
            continue
        weight = (transformer.transformer_weights or {}).get(name)
        columns = _trace_transformer(branch, branch_inputs)
        weights = np.broadcast_to(1.0 if weight is None else weight, len(columns)).tolist()
        for column, factor in zip(columns, weights, strict=True):
            outputs.append(column if factor == 1 else column.append_step(Step(None, weight=factor)))
    return outputs


def _require_fitted(transformer: Any) -> None:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(transformer)
    except NotFittedError:
        raise Error(f"the {type(transformer).__name__} has not been fitted") from None


def _require_supported(transformer: Any) -> None:
    if _is_instance(transformer, "SimpleImputer"):
        if transformer.add_indicator:
            raise Error("cannot convert a SimpleImputer with add_indicator=True")
    elif not _is_instance(transformer, "LabelEncoder", "OrdinalEncoder", *SCALERS) and not (
        _is_instance(transformer, "KBinsDiscretizer") and transformer.encode == "ordinal"
    ):
        raise Error(
            f"cannot convert {get_class_name(transformer)}. "
            "edgefm reads LabelEncoder, OrdinalEncoder, "
            f"KBinsDiscretizer(encode='ordinal'), {', '.join(SCALERS)} and SimpleImputer, in any "
            "Pipeline, ColumnTransformer or FeatureUnion"
        )
    owner = next(cls for cls in type(transformer).__mro__ if "transform" in vars(cls))
    # scikit-learn wraps the inherited method in each subclass; the wrapper keeps its module.
    if not vars(owner)["transform"].__module__.startswith("sklearn."):
        raise Error(f"cannot convert {get_class_name(transformer)}, which overrides transform")


def _is_passthrough(step: Any) -> bool:
    if step is None or isinstance(step, str):
        return True
    return _is_instance(step, "FunctionTransformer") and step.func is None


def _is_instance(transformer: Any, *names: str) -> bool:
    return derives_from(transformer, "sklearn", *names)
