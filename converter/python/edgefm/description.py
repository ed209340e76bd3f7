"""The framework-independent model description that the framework readers produce.

These classes mirror `FloatModel` in converter/model/float_model.h, member for member. That header
and encoder.h beside it say what each member means.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Pooling: TypeAlias = Literal["sum", "mean", "max"]
Link: TypeAlias = Literal["identity", "logistic", "probit"]
Task: TypeAlias = Literal["regression", "classification"]
Activation: TypeAlias = Literal[
    "identity", "relu", "leaky", "sigmoid", "tanh", "softmax", "dice", "layer_dice"
]


@dataclass
class Encoder:
    kind: Literal["none", "strings", "integers", "buckets", "hash", "scale", "numbers"] = "none"
    strings: list[tuple[str, int]] = field(default_factory=list)
    integers: list[tuple[int, int]] = field(default_factory=list)
    numbers: list[tuple[float, int]] = field(default_factory=list)
    rounds_to_float32: bool = False
    wraps_to_int32: bool = False
    edges: list[float] = field(default_factory=list)
    first_id: int = 0
    hash_masks_zero: bool = False
    hash_takes_integers: bool = False
    scales: list[float] = field(default_factory=list)
    offsets: list[float] = field(default_factory=list)
    clip: tuple[float, float] | None = None

    on_unknown: Literal["skip", "default", "error"] = "skip"
    on_missing: Literal["skip", "default", "error"] = "error"
    missing_id: int = 0
    missing_values: list[float] = field(default_factory=list)
    nan_id: int | None = None
    nan_is_unknown: bool = False
    empty_text_is_unknown: bool = False
    none_is_unknown: bool = False

    max_length: int = 0
    # Keras's pad_sequences drops a long list's first items unless told otherwise.
    keep_last: bool = True
    fill_id: int | None = None
    weight_column: str = ""
    length_column: str = ""
    list_separator: str = ""


@dataclass
class Field:
    name: str
    kind: Literal["category", "list", "dense"]
    size: int

    # Fields share a table by holding the same array object.
    factors: Array | None = None
    linear: Array | None = None

    fm_group: int | None = None
    unknown_id: int | None = None

    pooling: Pooling = "sum"
    linear_pooling: Pooling = "sum"
    padding_id: int | None = None
    uncounted_ids: list[int] = field(default_factory=list)
    softmax_values: bool = False
    assumes_truncation: bool = False  # Python only: `keep_last` is just the framework's default
    has_added_row: bool = False  # Python only: the trainer lacks the last row

    encoder: Encoder = field(default_factory=Encoder)
    # Of each dense column after scaling, if known. They become the training statistics.
    value_ranges: list[tuple[float, float]] = field(default_factory=list)


@dataclass
class Layer:
    weights: Array
    bias: Array
    activation: Activation = "identity"
    slope: list[float] = field(default_factory=list)
    gate_scale: list[float] = field(default_factory=list)
    gate_bias: list[float] = field(default_factory=list)


@dataclass
class Recommender:
    prior: list[float]
    prior_precision: list[float]


@dataclass
class Description:
    source: str
    fields: list[Field]
    bias: float = 0.0
    task: Task = "classification"
    link: Link = "logistic"
    clamp: tuple[float, float] | None = None
    global_ids: bool = False
    ffm_fields: int = 0
    mlp_inputs: list[str] = field(default_factory=list)  # fields, by name
    layers: list[Layer] = field(default_factory=list)
    recommender: Recommender | None = None

    def set_output(self, *, sigmoid: bool) -> None:
        self.task = "classification" if sigmoid else "regression"
        self.link = "logistic" if sigmoid else "identity"


@dataclass
class LiveModel:
    """A description, and the framework's prediction function that it is verified against."""

    description: Description
    # Takes an array for each column: (rows,) for a category or a list's lengths, and otherwise
    # (rows, width), with lists padded.
    predict: Callable[[Mapping[str, Array]], Array]
    # By field: the argument of `convert` that maps its ids to table rows, if it was not given.
    feature_arguments: dict[str, str] = field(default_factory=dict)
    # What the arguments of `convert` leave ambiguous, as messages.
    ambiguities: list[str] = field(default_factory=list)
    # By field: the vocabularies that the model records, which `predict` does not apply.
    encoders: dict[str, Any] = field(default_factory=dict)
