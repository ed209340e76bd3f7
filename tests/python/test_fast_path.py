"""The fast path of `predict` and `rank` must be indistinguishable from the general path."""

import concurrent.futures
import inspect
import pickle
import sys
import warnings

import numpy as np
import pytest
from scipy import sparse

import edgefm
import fast_path_inputs as inputs
from edgefm.fast_path import accelerate_predict, accelerate_rank

CASE_COUNT = 600
MODEL_NAMES = ["ids", "values", "mixed", "weighted", "lists", "rfgf", "datetime"]
OPTIONS = {
    "raw": [True, True, False, 1, "no"],
    "encoded": [True, True, False, 0],
    "on_unknown": ["ignore", "ignore", "ignore", "warn", "error", "raise"],
    "threads": [1, 1, 2, None, 0, 2**40, True],
}
# These return None for a call that the fast path declines.
FAST_METHODS = {
    "predict": accelerate_predict(lambda *arguments, **options: None),
    "rank": accelerate_rank(lambda *arguments, **options: None),
}

# The generators cast NaN, infinity and complex numbers to other dtypes.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(scope="module")
def models():
    return inputs.make_field_models()


def describe_array(array):
    contents = array.tolist() if array.dtype == object else array.tobytes()
    return type(array), array.dtype, array.shape, array.flags.writeable, contents


def record_outcome(function, arguments, options):
    """Returns the result or the exception, and the warnings, in a form that can be compared."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*arguments, **options)
        except edgefm.Error as error:
            outcome = (type(error), str(error))
        else:
            if result is None:
                return None
            arrays = result if isinstance(result, tuple) else [result]
            outcome = (type(result), *map(describe_array, arrays))
    return outcome, [(w.category, str(w.message), w.filename, w.lineno) for w in caught]


def assert_paths_agree(name, *arguments, **options):
    """Returns whether the fast path accepted the call."""
    method = getattr(edgefm.Model, name)
    # The fast path is first, since the general path caches flags in a sparse matrix.
    fast_outcome = record_outcome(FAST_METHODS[name], arguments, options)
    actual = fast_outcome or record_outcome(method, arguments, options)
    assert actual == record_outcome(method.__wrapped__, arguments, options), (arguments, options)
    return fast_outcome is not None


def assert_random_calls_agree(name, model, draw_rows, choices, random):
    accepted_count = sum(
        assert_paths_agree(name, model, draw_rows(), **inputs.draw_options(random, choices))
        for _ in range(CASE_COUNT)
    )
    assert 0.05 * CASE_COUNT < accepted_count < 0.95 * CASE_COUNT


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_predict_on_random_tables(models, name, random):
    model, columns = models[name]
    assert_random_calls_agree(
        "predict", model, lambda: inputs.draw_table(random, columns), OPTIONS, random
    )


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_predict_on_each_odd_cell_in_each_column(models, name, random):
    model, columns = models[name]
    accepted_count = 0
    for column in columns:
        for cell in inputs.ODD_CELLS:
            record = {key: draw(random) for key, draw in columns.items()} | {column: cell}
            for rows in (record, [record], list(record.values())):
                accepted_count += assert_paths_agree("predict", model, rows)
                accepted_count += assert_paths_agree("predict", model, rows, encoded=True)
    assert accepted_count > 0


@pytest.mark.parametrize("name", ["ids", "mixed"])
def test_predict_on_random_one_hot_matrices(models, name, random):
    model, _ = models[name]
    width = sum(field.size for field in model.fields)
    assert_random_calls_agree(
        "predict", model, lambda: inputs.draw_sparse_rows(random, width), OPTIONS, random
    )


@pytest.mark.parametrize("ffm_field_count", [0, inputs.FEATURE_COUNT])
def test_predict_on_random_matrices_with_global_ids(ffm_field_count, random):
    def draw_rows():
        if random.random() < 0.5:
            return inputs.draw_dense_rows(random)
        return inputs.draw_sparse_rows(random, inputs.FEATURE_COUNT)

    numbers = [0, 0, 1, 1, 2, 2]
    fields = [numbers, numbers[1:], None, *(np.array(numbers, dtype) for dtype in "blLdO?")]
    fields += [[first, *numbers[1:]] for first in (-1, 9, 2**16, 2**63, True, 1.0)]
    model = inputs.make_global_model(ffm_field_count)
    assert_random_calls_agree("predict", model, draw_rows, OPTIONS | {"fields": fields}, random)


@pytest.mark.parametrize(
    "item_ids", [range(10, 18), [2**63 + index for index in range(8)], inputs.WORDS]
)
@pytest.mark.parametrize("name", ["ids", "weighted"])
def test_rank_on_random_contexts(models, name, item_ids, random, output_path):
    source, columns = models[name]
    items = {"id": item_ids, "x": range(8)}
    edgefm.convert(source, output_path, "int8", items=items, verbose=False)
    first = item_ids[0]
    exclusions = [None, first, [first], {first}, np.array([first]), list(item_ids), [[first]], []]
    exclusions += [[99], [None], [1.5], [True], {0: [first]}, np.array([[first]])]
    choices = OPTIONS | {"top": [1, 3, 100, 0, 2**32, 1.0], "exclude": exclusions}
    context_columns = {key: draw for key, draw in columns.items() if key != "x"}

    def draw_contexts():
        return inputs.draw_table(random, inputs.choose(random, [columns, context_columns]))

    assert_random_calls_agree("rank", edgefm.Model(output_path), draw_contexts, choices, random)


def test_rank_on_bare_user_ids(models):
    model, _ = models["rfgf"]
    model.rank(0)
    for user in (1, [1], (2,), "3", np.array([1]), {"user": 1}):
        assert assert_paths_agree("rank", model, user, 2, exclude=["a"])
    for cell in [*inputs.ODD_CELLS, model.new_user()]:
        for contexts in (cell, [cell], {"user": cell}):
            assert_paths_agree("rank", model, contexts)
    assert not assert_paths_agree("rank", model, 1, 2, top=2)


def test_rank_with_global_ids(random, output_path):
    items = np.eye(inputs.FEATURE_COUNT)[3:]
    edgefm.convert(inputs.make_global_model(0), output_path, "f32", items=items, verbose=False)
    for draw_rows in (
        lambda: inputs.draw_dense_rows(random),
        lambda: inputs.draw_sparse_rows(random, inputs.FEATURE_COUNT),
    ):
        assert_random_calls_agree("rank", edgefm.Model(output_path), draw_rows, OPTIONS, random)


def test_documented_forms_take_the_fast_path(models):
    record = {"x": 1, "y": np.int64(2), "0": 3}
    one_hot = np.eye(3 * inputs.SIZE)[[1, 10, 19]].sum(axis=0, keepdims=True)
    forms = [[1, 2, 3], [[1, 2, 3]], np.array([1, 2, 3]), np.ones((64, 3)), record, [record] * 64]
    forms += [{"x": [1, 2], "y": np.array([2, 3]), "0": 3}]
    forms += [form(one_hot) for form in (sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix)]
    for rows in forms:
        assert assert_paths_agree("predict", models["ids"][0], rows), rows
    record = {"x": 1, "price": None, "pair": [1, 2], "history": np.array([3, 99])}
    assert assert_paths_agree("predict", models["mixed"][0], record)
    for rows in (np.ones(6), [[1] * 6], sparse.csr_array(np.ones((1, 6)))):
        assert assert_paths_agree("predict", inputs.make_global_model(2), rows, fields=[0, 1] * 3)


def test_text_format_is_inferred_for_each_call(models):
    model, _ = models["mixed"]
    for prices in (["2,5", "1,234"], ["1,234"], ["0.25", "1.234"], ["1,234"]):
        rows = [{"x": 1, "price": price, "pair": [1, 2], "history": []} for price in prices]
        assert assert_paths_agree("predict", model, rows) == (len(prices) == 2)


def test_invalid_signatures_raise_the_same_error(models):
    model, _ = models["ids"]
    assert not assert_paths_agree("predict")
    assert not assert_paths_agree("predict", model)
    assert not assert_paths_agree("predict", None, [1, 2, 3])
    assert not assert_paths_agree("predict", model, [1, 2, 3], True)
    assert not assert_paths_agree("predict", model, [1, 2, 3], top=1)


def test_methods_support_introspection_and_pickling(models):
    model, _ = models["ids"]
    assert next(iter(inspect.signature(model.predict).parameters)) == "rows"
    assert model.rank.__doc__.startswith("Returns the `top` best items")
    assert pickle.loads(pickle.dumps(edgefm.Model.predict)) is edgefm.Model.predict
    assert pickle.loads(pickle.dumps(model.predict))([1, 2, 3]) == model.predict([1, 2, 3])


def test_calls_retain_no_references(models):
    model, _ = models["lists"]
    word = "".join(["un", "known"])
    rows = {"genres": [[word]]}
    objects = (model, word, rows, rows["genres"])
    expected = [sys.getrefcount(item) for item in objects]
    scores = FAST_METHODS["predict"](model, rows, on_unknown="ignore")
    assert [sys.getrefcount(item) for item in objects] == expected
    unreferenced = np.empty(1)
    assert sys.getrefcount(scores) == sys.getrefcount(unreferenced)


def test_threads_share_a_model(models, random):
    model, _ = models["rfgf"]
    users = random.integers(4, size=(8, 64))

    def count_mismatches(column):
        rows, user = {"user": column, "item": "a"}, int(column[0])
        expected_scores = edgefm.Model.predict.__wrapped__(model, rows)
        expected_best = edgefm.Model.rank.__wrapped__(model, user)
        return sum(
            not np.array_equal(FAST_METHODS["predict"](model, rows), expected_scores)
            or not np.array_equal(FAST_METHODS["rank"](model, user).scores, expected_best.scores)
            for _ in range(300)
        )

    with concurrent.futures.ThreadPoolExecutor(len(users)) as pool:
        assert sum(pool.map(count_mismatches, users)) == 0
