"""Collapses the scikit-learn steps of one column into an encoding."""

from __future__ import annotations

import copy
import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgefm._native import Error
from edgefm.description import Array, Field
from edgefm.encoders import NAN_KEY, Buckets, Encoding, Scale, Vocabulary, normalize_key
from edgefm.scikit import SCALERS, Step, TracedColumn

# Of a standardized column from its center, in standard deviations or interquartile ranges.
_TYPICAL_DEVIATION = 2.5


@dataclass
class FittedVocabulary(Vocabulary):
    """With `unknown` set, None, NaN and "" are unknown values unless `values` holds them."""

    def apply(self, field: Field) -> None:
        super().apply(field)
        assert isinstance(self.values, dict)
        if self.unknown is not None and self.missing is None:
            encoder = field.encoder
            encoder.none_is_unknown = encoder.kind == "strings" and None not in self.values
            encoder.nan_is_unknown = NAN_KEY not in self.values
            encoder.empty_text_is_unknown = encoder.kind == "strings" and "" not in self.values


@dataclass
class FittedBuckets(Buckets):
    requested_count: int = 0  # n_bins, before the discretizer removed empty bins


@dataclass
class FittedScale(Scale):
    value_ranges: Sequence[tuple[float, float]] = ()  # of the scaled columns, if known

    def apply(self, field: Field) -> None:
        super().apply(field)
        if self.value_ranges:
            field.value_ranges = [*self.value_ranges] * (field.size // len(self.value_ranges))


def build_encoding(column: TracedColumn, field_name: str) -> Encoding | None:
    """Returns None for a column that passes through unchanged."""
    steps = column.steps
    try:
        for index, step in enumerate(steps):
            if step.is_instance("LabelEncoder", "OrdinalEncoder"):
                return _build_vocabulary(steps[:index], step, steps[index + 1 :])
            if step.is_instance("KBinsDiscretizer"):
                return _build_buckets(steps[:index], step, steps[index + 1 :])
        return _build_scale(steps) if steps else None
    except Error as error:
        raise Error(f"cannot convert the encoder of {field_name!r}: {error}") from None


def join_scales(encodings: Sequence[Encoding | None], field_name: str) -> Encoding | None:
    """Returns the scaling of a dense field, from those of its columns."""
    if len(encodings) == 1 or not any(encodings):
        return encodings[0]
    columns = [encoding or FittedScale() for encoding in encodings]
    scales = [column for column in columns if isinstance(column, FittedScale)]
    if len(scales) < len(columns):
        raise Error(f"{field_name!r} is a dense field, but its transformer gives ids")
    if len({scale.clip for scale in scales}) > 1:
        raise Error(f"the columns of {field_name!r} have different clip bounds; a field has one")
    # NaN marks a column that has no imputer, and so still rejects a missing value.
    missing = np.array([scale.missing for scale in scales], dtype=float)
    value_ranges = [bounds for scale in scales for bounds in scale.value_ranges]
    return FittedScale(
        np.array([scale.scale for scale in scales]),
        np.array([scale.offset for scale in scales]),
        scales[0].clip,
        None if np.isnan(missing).all() else missing,
        value_ranges if len(value_ranges) == len(scales) else (),
    )


def _build_scale(steps: Sequence[Step]) -> FittedScale:
    scale, offset = 1.0, 0.0
    low, high = -math.inf, math.inf
    missing = value_range = None
    for step in steps:
        if step.is_instance("SimpleImputer"):
            fill = _get_numeric_fill(step)
            if missing is None:
                if not low <= fill <= high or scale == 0:
                    raise Error(f"the SimpleImputer's {fill} is outside the scaled range")
                missing = (fill - offset) / scale
            continue
        factor, shift, clip = _get_affine_map(step)
        value_range = _get_input_range(step) or value_range
        scale, offset = scale * factor, offset * factor + shift
        low, high = _map_range((low, high), factor, shift)
        value_range = value_range and _map_range(value_range, factor, shift)
        if clip:
            low, high = np.clip([low, high], *clip).tolist()
    bounds = None if scale == 0 or math.isinf(low) else (low, high)
    return FittedScale(scale, offset, bounds, missing, [value_range] if value_range else ())


def _map_range(bounds: tuple[float, float], factor: float, shift: float) -> tuple[float, float]:
    low, high = sorted(bound * factor + shift if factor else shift for bound in bounds)
    return low, high


def _get_affine_map(step: Step) -> tuple[float, float, tuple[float, float] | None]:
    """Returns the factor, the shift and the clip bounds of a scaler or a weight."""
    if step.transformer is None:
        return step.weight, 0.0, None
    scaler, index = step.transformer, step.column_index
    clips = getattr(scaler, "clip", False)
    if step.is_instance("MinMaxScaler"):
        clip = scaler.feature_range if clips else None
        return float(scaler.scale_[index]), float(scaler.min_[index]), clip
    spread = 1.0 if scaler.scale_ is None else float(scaler.scale_[index])
    if step.is_instance("MaxAbsScaler"):
        return 1 / spread, 0.0, (-1.0, 1.0) if clips else None
    if step.is_instance("StandardScaler"):
        center = scaler.mean_[index] if scaler.with_mean else 0.0
    else:
        center = scaler.center_[index] if scaler.with_centering else 0.0
    return 1 / spread, -float(center) / spread, None


def _get_input_range(step: Step) -> tuple[float, float] | None:
    """Returns the range of the values that a scaler was fitted on, if it records enough."""
    scaler, index = step.transformer, step.column_index
    if step.is_instance("MinMaxScaler"):
        return float(scaler.data_min_[index]), float(scaler.data_max_[index])
    if step.is_instance("MaxAbsScaler"):
        return -float(scaler.max_abs_[index]), float(scaler.max_abs_[index])
    centers = getattr(scaler, "mean_", getattr(scaler, "center_", None))
    if centers is None or scaler.scale_ is None:
        return None
    deviation = _TYPICAL_DEVIATION * float(scaler.scale_[index])
    return float(centers[index]) - deviation, float(centers[index]) + deviation


def _get_fill(step: Step) -> Any:
    imputer = step.transformer
    statistics = imputer.statistics_[step.column_index : step.column_index + 1]
    return statistics.astype(getattr(imputer, "_fill_dtype", statistics.dtype))[0]


def _get_numeric_fill(step: Step) -> float:
    marker = normalize_key(step.transformer.missing_values)
    if marker is not None and marker is not NAN_KEY:
        raise Error(f"its SimpleImputer replaces the number {marker!r}; only NaN can be replaced")
    return float(_get_fill(step))


def _build_numeric_function(steps: Sequence[Step]) -> Callable[[Array], Array]:
    """Returns the steps as one function of a vector, with scikit-learn's own rounding."""
    functions: list[Callable[[Array], Array]] = [*map(_build_step_function, steps)]

    def apply_steps(values: Array) -> Array:
        for function in functions:
            values = function(values)
        return values

    return apply_steps


def _build_step_function(step: Step) -> Callable[[Array], Array]:
    if step.transformer is None:
        return lambda values: values * step.weight
    if step.is_instance("SimpleImputer"):
        fill = _get_numeric_fill(step)
        return lambda values: np.where(np.isnan(values), values.dtype.type(fill), values)
    if not step.is_instance(*SCALERS):
        raise Error(f"its {type(step.transformer).__name__} follows another encoder")
    scaler = copy.copy(step.transformer)
    vars(scaler).pop("feature_names_in_", None)
    for name, value in vars(step.transformer).items():
        if isinstance(value, np.ndarray) and value.ndim == 1 and name != "feature_names_in_":
            setattr(scaler, name, value[step.column_index : step.column_index + 1])
    scaler.n_features_in_ = 1
    return lambda values: np.asarray(scaler.transform(values[:, None].copy()))[:, 0]


def _map_codes(codes: Array, steps: Sequence[Step]) -> list[int | None]:
    """Applies the steps after an encoder. NaN and negative codes give None, as they are no ids."""
    codes = _build_numeric_function(steps)(codes)
    if np.any(codes % 1 > 0):
        raise Error("a scaler or transformer_weights turns its ids into fractions")
    return [int(code) if code >= 0 else None for code in codes.tolist()]


def _build_buckets(before: Sequence[Step], step: Step, after: Sequence[Step]) -> FittedBuckets:
    discretizer = step.transformer
    all_edges = discretizer.bin_edges_[step.column_index]
    bins = np.arange(len(all_edges) - 1)
    if _map_codes(bins.astype(float), after) != bins.tolist():
        raise Error("a scaler or transformer_weights renumbers the bins of its KBinsDiscretizer")
    preprocess = _build_numeric_function(before)
    if any(earlier.weight <= 0 for earlier in before):
        raise Error("transformer_weights before a KBinsDiscretizer must be positive")
    input_type = np.float32 if _are_float32(all_edges) else np.float64
    edges = all_edges[1:-1].astype(float)

    def transform_values(values: Array) -> Array:
        with np.errstate(over="ignore"):
            return preprocess(values.astype(input_type)).astype(discretizer.dtype or input_type)

    thresholds = _find_thresholds(transform_values, edges)
    fill = transform_values(np.array([math.nan]))[0]
    missing = None if np.isnan(fill) else int(np.searchsorted(edges, fill, side="right"))
    requested_counts = np.broadcast_to(discretizer.n_bins, discretizer.n_features_in_)
    return FittedBuckets(thresholds, 0, missing, int(requested_counts[step.column_index]))


def _are_float32(edges: Array) -> bool:
    """Whether the edges were computed from float32 values, as 0.30000001192092896 was."""
    if edges.dtype == np.float32:
        return True
    with np.errstate(over="ignore"):
        narrowed = edges.astype(np.float32)
    return bool(
        np.all(narrowed == edges)
        and any(edge % 1 and float(str(edge)) != float(edge) for edge in narrowed)
    )


def _find_thresholds(function: Callable[[Array], Array], edges: Array) -> Array:
    """Returns the smallest float64 that a non-decreasing function maps to at least each edge.

    Comparing a raw value with these gives exactly the bin that scikit-learn gives after scaling and
    rounding. The bisection is over bit patterns, which have the order of the magnitudes.
    """

    def to_numbers(ordinals: Array) -> Array:
        return np.asarray(np.copysign(np.abs(ordinals).view(np.float64), ordinals))

    limit = np.float64(1e30).view(np.int64)  # scaling does not overflow float32 from here
    low, high = np.full(len(edges), -limit), np.full(len(edges), limit)
    while np.any(low < high):
        middle = (low >> 1) + (high >> 1) + (low & high & 1)
        is_reached = function(to_numbers(middle)) >= edges
        low = np.where(is_reached, low, np.minimum(middle + 1, high))
        high = np.where(is_reached, middle, high)
    return to_numbers(high)


def _build_vocabulary(before: Sequence[Step], step: Step, after: Sequence[Step]) -> Vocabulary:
    categories, codes, unknown_code = _read_categories(step)
    *category_ids, unknown = _map_codes(np.append(codes, unknown_code), after)
    if getattr(step.transformer, "handle_unknown", "error") == "error":
        unknown = None
    ids = dict(zip(map(normalize_key, categories), category_ids, strict=True))
    for earlier in reversed(before):
        if not earlier.is_instance("SimpleImputer"):
            raise Error(f"only a SimpleImputer may precede its {type(step.transformer).__name__}")
        marker = earlier.transformer.missing_values
        keys = [None, NAN_KEY] if type(marker).__name__ == "NAType" else [normalize_key(marker)]
        ids |= dict.fromkeys(keys, ids.get(normalize_key(_get_fill(earlier)), unknown))

    # Without a category of their own, None and NaN are unknown values.
    missing = None if None in ids or NAN_KEY in ids else unknown
    if NAN_KEY in ids and ids[NAN_KEY] is None and None not in ids:
        # The encoder passes NaN on, which the model cannot take.
        return Vocabulary(_drop_unmapped(ids, categories), unknown, "error")
    return FittedVocabulary(_drop_unmapped(ids, categories), unknown, missing)


def _drop_unmapped(ids: dict[Any, int | None], categories: Array) -> dict[Any, int]:
    """Also restores the type of float32 keys, which tells the vocabulary to round its input."""
    is_float32 = categories.dtype == np.float32
    return {
        np.float32(key) if is_float32 and key not in (None, NAN_KEY) else key: id_
        for key, id_ in ids.items()
        if id_ is not None
    }


def _read_categories(step: Step) -> tuple[Array, Array, float]:
    """Returns the categories, their codes and the code of an unknown value."""
    encoder, index = step.transformer, step.column_index
    if step.is_instance("LabelEncoder"):
        return encoder.classes_, np.arange(len(encoder.classes_), dtype=float), math.nan
    # Calling transform() covers infrequent categories and its own code for missing values.
    categories = encoder.categories_[index]
    rows = np.empty((len(categories), encoder.n_features_in_), dtype=object)
    rows[:] = [column_categories[0] for column_categories in encoder.categories_]
    rows[:, index] = categories
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*feature names")
        codes = np.asarray(encoder.transform(rows), dtype=float)[:, index]
    return categories, codes, math.nan if encoder.unknown_value is None else encoder.unknown_value
