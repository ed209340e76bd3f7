"""scikit-learn estimators over `edgefm.train`."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from edgefm._native import Error
from edgefm.description import Array, Task
from edgefm.model import Model
from edgefm.tables import find_columns
from edgefm.training import Role, train


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """The parameters are those of `edgefm.train`, and `random_state` is its seed.

    X is a table, an array whose columns are named x0, x1 and so on, or a sparse matrix. After
    fitting, `model_` is the `edgefm.Model`, which `edgefm.convert` quantizes.
    """

    _architecture: ClassVar[Literal["fm", "ffm", "deepfm"]]

    def __init__(
        self,
        *,
        factors: int | None = None,
        learning_rate: float | None = None,
        l2: float | None = None,
        epochs: int = 100,
        validation: float = 0.1,
        patience: int = 3,
        refit: bool = True,
        min_count: int = 1,
        roles: Mapping[Any, Role] | None = None,
        hidden: Sequence[int] | None = None,
        dropout: float | None = None,
        warm_start: bool = False,
        random_state: Any = 1,
        verbose: bool = False,
    ) -> None:
        self.factors = factors
        self.learning_rate = learning_rate
        self.l2 = l2
        self.epochs = epochs
        self.validation = validation
        self.patience = patience
        self.refit = refit
        self.min_count = min_count
        self.roles = roles
        self.hidden = hidden
        self.dropout = dropout
        self.warm_start = warm_start
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.string = tags.input_tags.allow_nan = True
        tags.input_tags.categorical = True
        return tags

    def _is_continuing(self) -> bool:
        return self.warm_start and hasattr(self, "model_")

    def _fit_model(self, X: Any, labels: Array, task: Task, sample_weight: Any) -> None:
        check_consistent_length(X, labels, sample_weight)
        options = self.get_params() | {"task": task}
        del options["warm_start"]
        seed = options.pop("random_state")
        is_seed = isinstance(seed, int | np.integer)
        options["seed"] = int(seed if is_seed else check_random_state(seed).randint(2**31))
        options["init_model"] = self.model_ if self._is_continuing() else None
        rows = self._read_rows(X, reset=not self._is_continuing())
        if sparse.issparse(rows):
            if sample_weight is not None:
                raise Error("sample_weight needs a table or a dense array, not a sparse matrix")
            self.model_: Model = self._train_on_matrix(rows, labels, options)
            return
        for option, column in (("label", labels), ("weight_column", sample_weight)):
            if column is None:
                continue
            options[option] = "label" if option == "label" else "sample_weight"
            while options[option] in (name.lower() for name in rows):
                options[option] += "_"
            rows[options[option]] = np.asarray(column, dtype=np.float64)
        self.model_ = train(self._architecture, rows, **options)

    def _train_on_matrix(self, matrix: Any, labels: Array, options: dict[str, Any]) -> Model:
        if not self._is_continuing():
            self.column_fields_: Array = self._infer_column_fields(matrix)
        with tempfile.TemporaryDirectory() as directory:
            path = os.path.join(directory, "X")
            _write_libffm(path, matrix, labels, self.column_fields_)
            return train(self._architecture, path, **options)

    def _infer_column_fields(self, matrix: Any) -> Array:
        """As in libsvm rows, a row's i-th stored value is in field i."""
        fields = np.zeros(matrix.shape[1], np.int64)
        if self._architecture == "fm":
            return fields
        lengths = np.diff(matrix.indptr)
        positions = np.arange(matrix.nnz) - np.repeat(matrix.indptr[:-1], lengths)
        fields[matrix.indices] = positions
        if np.ptp(lengths) != 0 or (fields[matrix.indices] != positions).any():
            raise Error(
                f"{type(self).__name__} needs fields: each row of a sparse X must store one value "
                "for each field, as from OneHotEncoder without `drop`. Otherwise pass a table"
            )
        return fields

    def _read_rows(self, X: Any, *, reset: bool) -> Any:
        """Returns a CSR matrix, or a dict of columns."""
        columns = find_columns(X)
        if columns is None:
            dtype = np.float32 if sparse.issparse(X) else None if hasattr(X, "dtype") else object
            X = check_array(X, accept_sparse="csr", dtype=dtype, ensure_all_finite=False)
        validate_data(self, X, reset=reset, skip_check_array=True)
        if sparse.issparse(X):
            matrix = X.copy()
            matrix.sum_duplicates()
            return matrix
        values = list(X.T if columns is None else columns.values())
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(len(values))])
        return dict(zip(names, values, strict=True))

    def _predict_scores(self, X: Any, *, raw: bool = False) -> Array:
        check_is_fitted(self, "model_")
        rows, fields = self._read_rows(X, reset=False), None
        model = self.model_
        is_sparse_model = model.info.global_ids or not model.fields[0].has_encoder
        if is_sparse_model != sparse.issparse(rows):
            raise Error("X must be a sparse matrix if and only if it was one in fit")
        if model.info.global_ids:
            fields = self.column_fields_
        elif is_sparse_model:
            rows = _offset_columns_by_field(rows, self.column_fields_, model)
        scores = model.predict(rows, raw=raw, fields=fields, on_unknown="ignore")
        return scores.astype(np.float64)


def _write_libffm(path: str, matrix: Any, labels: Array, column_fields: Array) -> None:
    with open(path, "w") as file:
        for label, start, end in zip(labels, matrix.indptr, matrix.indptr[1:], strict=False):
            ids, values = matrix.indices[start:end], matrix.data[start:end]
            entries = zip(column_fields[ids].tolist(), ids.tolist(), values.tolist(), strict=True)
            print(float(label), *(f"{f}:{id_}:{value:.9g}" for f, id_, value in entries), file=file)


def _offset_columns_by_field(matrix: Any, column_fields: Array, model: Model) -> Any:
    """For a DeepFM from sparse rows, each of whose fields spans the ids that training saw."""
    size = model.fields[0].size
    entries = matrix[:, :size].tocoo()
    columns = column_fields[entries.col] * size + entries.col
    shape = (matrix.shape[0], size * len(model.fields))
    return sparse.csr_array((entries.data, (entries.row, columns)), shape=shape)


class _Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        if (kind := type_of_target(y, input_name="y")) != "binary":
            raise Error(f"Only binary classification is supported. The type of y is {kind}")
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) != 2:
            raise Error(f"y has {len(classes)} class, but training needs 2")
        if self._is_continuing() and not np.array_equal(classes, self.classes_):
            raise Error(f"y has the classes {classes}, but the fitted model has {self.classes_}")
        self._fit_model(X, labels, "classification", sample_weight)
        self.classes_: Array = classes
        return self

    def decision_function(self, X: Any) -> Array:
        """Returns the log odds of `classes_[1]`."""
        return self._predict_scores(X, raw=True)

    def predict_proba(self, X: Any) -> Array:
        probabilities = self._predict_scores(X)
        return np.column_stack([1 - probabilities, probabilities])

    def predict(self, X: Any) -> Array:
        indices = (self.decision_function(X) > 0).astype(int)
        return np.take(self.classes_, indices)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class _Regressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        labels = check_array(column_or_1d(y, warn=True), ensure_2d=False, input_name="y")
        self._fit_model(X, labels, "regression", sample_weight)
        return self

    def predict(self, X: Any) -> Array:
        return self._predict_scores(X)


class FMClassifier(_Classifier):
    """A factorization machine for two classes."""

    _architecture = "fm"


class FMRegressor(_Regressor):
    """A factorization machine with squared error."""

    _architecture = "fm"


class FFMClassifier(_Classifier):
    """A field-aware factorization machine for two classes."""

    _architecture = "ffm"


class FFMRegressor(_Regressor):
    """A field-aware factorization machine with squared error."""

    _architecture = "ffm"


class DeepFMClassifier(_Classifier):
    """An FM and an MLP on shared factors, for two classes."""

    _architecture = "deepfm"


class DeepFMRegressor(_Regressor):
    """An FM and an MLP on shared factors, with squared error."""

    _architecture = "deepfm"
