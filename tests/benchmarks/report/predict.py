"""Times the Python package's `predict` on each form of input, and `rank`."""

import timeit
from functools import partial
from statistics import median

import numpy as np
from report.commands import ROUNDS, THREAD_ROUNDS, run_interleaved
from report.inputs import ITEM, ROWS, SMALL, WORK_DIRECTORY, generate_rows, to_categoricals
from scipy import sparse

import edgefm


def time_interleaved(
    calls: dict[str, partial], repeats: int = 1, rounds: int = ROUNDS
) -> dict[str, float]:
    jobs = {name: partial(timeit.timeit, call, number=repeats) for name, call in calls.items()}
    return {name: median(times) / repeats for name, times in run_interleaved(jobs, rounds).items()}


def time_one_and_two_threads(call: partial, scores=lambda result: result) -> list[float]:
    calls = {threads: partial(call, threads=threads) for threads in (1, 2)}
    if not np.array_equal(scores(calls[1]()), scores(calls[2]())):
        raise SystemExit("two threads give other results than one")
    return [*time_interleaved(calls, rounds=THREAD_ROUNDS).values()]


def make_one_hot_row(model: edgefm.Model) -> sparse.csr_array:
    """Selects the last id of each field."""
    ends = np.cumsum([field.size for field in model.fields])
    return sparse.csr_array((np.ones(len(ends)), ends - 1, [0, len(ends)]))


def measure() -> dict:
    all_ids, _ = generate_rows(SMALL, ROWS)
    result = {"nanoseconds": {}, "threads": {}}
    for title, file, count in (("FM", "fm.efm", ROWS), ("DeepFM", "deepfm.efm", ROWS // 5)):
        model = edgefm.Model(WORK_DIRECTORY / file)
        ids = all_ids[:count]
        categoricals = to_categoricals(ids)
        strings = categoricals.astype("string[pyarrow]")
        predict_values = partial(model.predict, threads=1)
        predict_ids = partial(model.predict, threads=1, encoded=True)
        record = strings.iloc[0].to_dict()
        single = {
            "One row: an array of ids": partial(predict_ids, ids[:1]),
            "One row: a list of ids": partial(predict_ids, ids[0].tolist()),
            "One row: a dict of strings": partial(predict_values, record),
            "One row: a list of one dict": partial(predict_values, [record]),
            "One row: a CSR matrix": partial(predict_values, make_one_hot_row(model)),
        }
        whole = {
            "An array of ids": partial(predict_ids, ids),
            "A DataFrame of categoricals": partial(predict_values, categoricals),
            "A DataFrame of Arrow strings": partial(predict_values, strings),
            "A DataFrame of Python strings": partial(predict_values, categoricals.astype(object)),
        }
        if not np.array_equal(predict_values(categoricals[:1000]), predict_values(strings[:1000])):
            raise SystemExit("categoricals and strings give different predictions")
        seconds = time_interleaved(single, 2000)
        seconds |= {name: time / count for name, time in time_interleaved(whole).items()}
        result["nanoseconds"][title] = {name: time * 1e9 for name, time in seconds.items()}
        name = f"Python `predict`, {title}, {count:,} rows"
        result["threads"][name] = time_one_and_two_threads(whole["An array of ids"])

    contexts = to_categoricals(all_ids[:20_000]).drop(columns=ITEM)
    result["threads"]["Python `rank`, FM, 20,000 contexts"] = time_one_and_two_threads(
        partial(edgefm.Model(WORK_DIRECTORY / "fm.efm").rank, contexts), lambda best: best.scores
    )
    return result
