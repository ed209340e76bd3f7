"""Times top-10 ranking of trained catalogues against the Eigen block scan, faiss and implicit.

usage: trained_catalogues.py BUILD FRAPPE GOWALLA [CATALOGUE...]
  BUILD      a build with the targets edgefm, edgefm_python and edgefm_catalogue_benchmarks, whose
             python/ directory is on PYTHONPATH. Trained models are kept in its benchmarks/
  FRAPPE     labeled libFM rows of ten entries, the second of which is the item
  GOWALLA    a line for each user: the user's id, and then the ids of the user's items
  CATALOGUE  names from CATALOGUES; by default all

Everything runs on one thread. The Eigen block scan is compared with the C API, one context per
call. faiss and implicit are compared with `Model.rank`, with all contexts in one call.
"""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import faiss
import implicit
import numpy as np
import scipy.sparse
from threadpoolctl import threadpool_limits

import edgefm

CATALOGUES = (
    "frappe-fm-16",
    "frappe-fm-64",
    "frappe-ffm-4",
    "gowalla-als-16",
    "gowalla-als-64",
    "gowalla-bpr-16",
    "gowalla-bpr-64",
    "gowalla-random-16",
    "gowalla-random-64",
    "frappe-options",
)
TOP_COUNT = 10
CONTEXT_COUNT = 1000  # half order the catalogue, and half are timed
ROUND_COUNT = 5
MIN_PEER_RECALL = 0.97

Search = Callable[[], np.ndarray]


def write_rows(path: Path, rows: list[list[str]]) -> Path:
    path.write_text("".join(" ".join(row) + "\n" for row in rows))
    return path


def read_frappe(data: Path) -> tuple[list[str], np.ndarray]:
    lines = [line.split() for line in data.read_text().splitlines()]
    ids = np.array([[int(entry.split(":")[0]) for entry in line[1:]] for line in lines])
    return [line[0] for line in lines], ids


def prepare_frappe(build: Path, data: Path, kind: str, k: str, stem: Path) -> None:
    labels, ids = read_frappe(data)

    def format_entry(field: int, feature: int) -> str:
        return f"{field}:{feature}:1" if kind == "ffm" else f"{feature}:1"

    rows = [
        [label, *map(format_entry, range(10), row)] for label, row in zip(labels, ids, strict=True)
    ]
    items = [[str(item), format_entry(1, item)] for item in np.unique(ids[:, 1])]
    rows_path = write_rows(stem.with_suffix(".rows"), rows)
    items_path = write_rows(stem.with_suffix(".items"), items)
    trained = stem.with_suffix(".trained")
    command = [build / "bin/edgefm", "train", kind, rows_path, "-k", k, "-o", trained]
    subprocess.run(command, check=True, capture_output=True)
    edgefm.convert(trained, stem.with_suffix(".efm"), "f32", items=items_path, verbose=False)
    sample = np.random.default_rng(0).choice(ids, CONTEXT_COUNT, replace=False)
    contexts = [[f"{field}:{row[field]}" for field in range(10) if field != 1] for row in sample]
    write_rows(stem.with_suffix(".contexts"), contexts)


def make_one_hot_rows(ids: np.ndarray, feature_count: int) -> scipy.sparse.csr_matrix:
    return scipy.sparse.identity(feature_count, np.float32, "csr")[ids]


def prepare_gowalla(data: Path, kind: str, k: int, stem: Path) -> None:
    """Writes an FM whose features are the items, and then CONTEXT_COUNT users."""
    lines = [[*map(int, line.split())] for line in data.read_text().splitlines()]
    pairs = np.array([(line[0], item) for line in lines for item in line[1:]])
    clicks = scipy.sparse.csr_matrix((np.ones(len(pairs), np.float32), pairs.T))
    random = np.random.default_rng(0)
    if kind == "random":
        users, items = (random.normal(0, k**-0.25, (count, k)) for count in clicks.shape)
    else:
        # BPR adds a column for the item's bias.
        trainer = (
            implicit.als.AlternatingLeastSquares(k, random_state=0, num_threads=1)
            if kind == "als"
            else implicit.bpr.BayesianPersonalizedRanking(k - 1, random_state=0, num_threads=1)
        )
        trainer.fit(clicks, show_progress=False)
        users, items = trainer.user_factors, trainer.item_factors
    users = users[random.choice(np.unique(pairs[:, 0]), CONTEXT_COUNT, replace=False)]
    factors = np.vstack([items, users]).astype(np.float32)
    np.save(stem.with_suffix(".npy"), factors)
    edgefm.convert(
        (0.0, np.zeros(len(factors)), factors),
        stem.with_suffix(".efm"),
        "f32",
        items=make_one_hot_rows(np.arange(len(items)), len(factors)),
        task="regression",
        verbose=False,
    )
    contexts = [[f"0:{feature}"] for feature in range(len(items), len(factors))]
    write_rows(stem.with_suffix(".contexts"), contexts)


def list_faiss_searches(items: np.ndarray, queries: np.ndarray) -> Iterator[tuple[str, Search]]:
    def search(index: faiss.Index, parameters: faiss.SearchParameters | None) -> np.ndarray:
        return np.asarray(index.search(queries, TOP_COUNT, params=parameters)[1])

    k = items.shape[1]
    for description in ("Flat", "SQ8", f"PQ{k // 2}x4fs,RFlat", f"PQ{k}x4fs,RFlat"):
        index = faiss.index_factory(k, description, faiss.METRIC_INNER_PRODUCT)
        index.train(items)
        index.add(items)
        if "RFlat" not in description:
            yield description, partial(search, index, None)
            continue
        for factor in (2, 4, 8, 16, 32, 64):
            parameters = faiss.IndexRefineSearchParameters(k_factor=factor)
            yield f"{description} x{factor}", partial(search, index, parameters)


def time_in_turn(searches: dict[str, Search]) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in searches}
    for _ in range(ROUND_COUNT):
        for name, search in searches.items():
            start = time.perf_counter()
            search()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(rounds) for name, rounds in times.items()}


def compare_python_peers(stem: Path) -> str:
    factors = np.load(stem.with_suffix(".npy"))
    items, queries = factors[:-CONTEXT_COUNT], factors[-CONTEXT_COUNT // 2 :]
    contexts = make_one_hot_rows(np.arange(len(items), len(factors)), len(factors))
    sample, contexts = contexts[: CONTEXT_COUNT // 2], contexts[CONTEXT_COUNT // 2 :]
    quantized = stem.with_suffix(".int8")
    edgefm.convert(stem.with_suffix(".efm"), quantized, "int8", rows=sample, verbose=False)
    model = edgefm.Model(quantized)
    expected = np.argsort(-queries.astype(np.float64) @ items.T, axis=1)[:, :TOP_COUNT]

    def measure_recall(search: Search) -> float:
        return float((search()[:, :, None] == expected[:, None, :]).any(axis=1).mean())

    searches: dict[str, Search] = {}
    for name, search in list_faiss_searches(items, queries):
        # Each index is timed with the least refinement that reaches the recall.
        is_new = name.split()[0] not in {each.split()[0] for each in searches}
        if is_new and measure_recall(search) >= MIN_PEER_RECALL:
            searches[name] = search
    faiss_names = list(searches)
    searches["implicit"] = lambda: implicit.cpu.topk.topk(items, queries, TOP_COUNT, num_threads=1)[
        0
    ]
    searches["edgefm"] = lambda: model.rank(contexts, TOP_COUNT, threads=1).items
    times = time_in_turn(searches)
    fastest = min(faiss_names, key=times.__getitem__)
    return (
        f"{times['implicit'] / times['edgefm']:.1f}x | {times[fastest] / times['edgefm']:.1f}x | "
        f"{fastest}, {measure_recall(searches[fastest]):.3f}"
    )


def compare_conversions(data: Path, stem: Path) -> None:
    """Prints the size and time of each way to store Frappe's items, and of two threads."""
    labels, ids = read_frappe(data)
    table = {f"field{field}": ids[:, field] for field in range(10)}
    roles = dict.fromkeys(table, "category")
    sample = {name: column[:2000] for name, column in table.items()}
    path = stem.with_suffix(".efm")
    for kind, settings, context_count, variants in (
        ("fm", {}, 50_000, [{"share_item_rows": True}]),
        ("deepfm", {"hidden": [256, 128]}, 200, [{"no_first_layer": True}, {"shortlist": "auto"}]),
    ):
        labeled = {**table, "label": np.array(labels, int)}
        trained = edgefm.train(kind, labeled, label="label", roles=roles, factors=16, **settings)
        contexts = {name: table[name][-context_count:] for name in table if name != "field1"}
        convert = partial(edgefm.convert, trained, path, "int8", rows=sample, verbose=False)
        print(f"{kind} without a catalogue: {convert().figures['size']} bytes")
        for options in [{}, *variants]:
            figures = convert(items="field1", **options).figures
            rank = partial(edgefm.Model(path.read_bytes()).rank, contexts, on_unknown="ignore")
            times = time_in_turn({str(count): partial(rank, threads=count) for count in (1, 2)})
            print(
                f"{kind} {options}: {figures['size']} bytes, "
                f"{times['1'] / context_count * 1e6:.1f} µs a context, "
                f"{times['1'] / times['2']:.2f}x on two threads {figures.get('shortlist', '')}",
                flush=True,
            )


def main(build: Path, frappe: Path, gowalla: Path, names: list[str]) -> None:
    (build / "benchmarks").mkdir(exist_ok=True)
    print("| Catalogue | µs | Recall | Full scan | Eigen | implicit | faiss | Index, recall |")
    for name in names or CATALOGUES:
        stem = build / "benchmarks" / name
        if name == "frappe-options":
            compare_conversions(frappe, stem)
            continue
        data_set, kind, k = name.split("-")
        if not stem.with_suffix(".contexts").exists():
            if data_set == "frappe":
                prepare_frappe(build, frappe, kind, k, stem)
            else:
                prepare_gowalla(gowalla, kind, int(k), stem)
        program = build / "tests/benchmarks/edgefm_catalogue_benchmarks"
        command = [program, stem.with_suffix(".efm"), stem.with_suffix(".contexts")]
        times = json.loads(subprocess.check_output(command))
        ratios = [f"{times[peer] / times['edgefm']:.1f}x" for peer in ("full scan", "Eigen")]
        peers = compare_python_peers(stem) if data_set == "gowalla" else "| |"
        cells = [name, f"{times['edgefm']:.1f}", f"{times['recall']:.3f}", *ratios, peers]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    with threadpool_limits(1):
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:])
