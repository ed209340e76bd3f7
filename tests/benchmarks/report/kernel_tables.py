"""The tables of the C++ programs' results."""

import re

import pandas as pd
from report.kernels import BATCHES, PRECISIONS
from report.table import Table, format_figure, format_ratio

ENGINES = ("ORT", "LiteRT", "OpenVINO")
BATCH = 256


STANDARD_TITLES = {
    "fm-small-k16": "FM small, k=16",
    "fm-small-k64": "FM small, k=64",
    "fm-large-k16": "FM large, k=16",
    "ffm-small-k4": "FFM small, k=4",
    "ffm-small-k8": "FFM small, k=8",
    "ffm-large-k4": "FFM large, k=4",
    "deepfm-small-k8-32-16": "DeepFM small, k=8, 32-16",
    "deepfm-small-k16-256-128": "DeepFM small, k=16, 256-128",
    "deepfm-large-k10-400-400-400": "DeepFM large, k=10, 400-400-400",
}
RANKING_TITLES = {
    "fm-k16": "FM or RFGF, k=16",
    "ffm-k4": "FFM, k=4",
    "deepfm-256-128": "DeepFM, k=16, 256-128",
}
KINDS = {"fm": "FM", "ffm": "FFM", "deepfm": "DeepFM"}


class Workload:
    """The times of one workload's contenders."""

    def __init__(self, name: str, times: pd.DataFrame) -> None:
        self.name, self.times = name, times
        self.is_deep = "deepfm" in name
        self.peers = ENGINES if self.is_deep else ("Eigen", "Eigen block scan", "xLearn")
        self.limit = times[times.library == "limit"].per_row.max()

    def find_fastest(self, libraries, batch: float, variant: str = ".*") -> pd.Series | None:
        """A peer may use any batch size up to `batch`; edgefm uses the largest."""
        times = self.times[self.times.library.isin(libraries)]
        times = times[times.variant.str.fullmatch(variant) & (times.batch <= batch)]
        if "edgefm" in libraries:
            times = times[times.batch == times.batch.max()]
        return None if times.empty else times.loc[times.per_row.idxmin()]

    def find_edgefm(self, batch: float, variant: str = "int8") -> pd.Series | None:
        return self.find_fastest(["edgefm"], batch, variant)

    def compute_ratio(self, batch: float, libraries=None, variant: str = "int8") -> float | None:
        # Only the Eigen loop of FM and FFM can be held to AVX2.
        variant_pattern = ".*avx2" if "avx2" in variant and not self.is_deep else ".*"
        peer, ours = (
            self.find_fastest(libraries or self.peers, batch, variant_pattern),
            self.find_edgefm(batch, variant),
        )
        return None if peer is None or ours is None else peer.per_row / ours.per_row


def group_workloads(records: list[dict]) -> list[Workload]:
    groups = pd.DataFrame(records).groupby("workload", sort=False) if records else []
    return [Workload(name, times) for name, times in groups]


def format_title(name: str) -> str:
    if name in STANDARD_TITLES:
        return STANDARD_TITLES[name]
    kind, fields, k, hidden = re.fullmatch(r"drawn-(\w+)-f(\d+)-k(\d+)-?(.*)", name).groups()
    return f"Drawn: {KINDS[kind]}, {fields} fields, k={k}, {hidden}".removesuffix(", ")


def make_shallow_table(workloads: list[Workload]) -> Table:
    table = Table("Workload", "Rows", "ns a row", "Limit", "Eigen", "xLearn")
    for each in (each for each in workloads if not each.is_deep):
        for batch in (1, BATCH):
            table.add(
                *format_leading_cells(each, batch),
                format_ratio(each.compute_ratio(batch, ["Eigen"])),
                format_ratio(each.compute_ratio(batch, ["xLearn"])),
            )
    return table


def make_deep_table(workloads: list[Workload]) -> Table:
    table = Table("Workload", "Rows", "ns a row", "Limit", "Eigen", *ENGINES)
    for each in (each for each in workloads if each.is_deep):
        for batch in (1, BATCH):
            ratios = [each.compute_ratio(batch, [library]) for library in ("Eigen", *ENGINES)]
            table.add(*format_leading_cells(each, batch), *map(format_ratio, ratios))
    return table


def format_leading_cells(workload: Workload, batch: int) -> list[str]:
    title = format_title(workload.name) if batch == 1 else ""
    return [
        title,
        str(batch),
        format_figure(workload.find_edgefm(batch).per_row),
        format_figure(workload.limit),
    ]


def make_batches_table(standard: list[Workload]) -> Table:
    table = Table("Workload", *(f"{batch:,}" for batch in BATCHES))
    for each in standard:
        ratios = (format_ratio(each.compute_ratio(batch)) or "no peer" for batch in BATCHES)
        times = (format_figure(each.find_edgefm(batch).per_row) for batch in BATCHES)
        table.add(format_title(each.name), *map("{} ({})".format, times, ratios))
    return table


def make_precisions_table(standard: list[Workload]) -> Table:
    variants = (*PRECISIONS[1:], "int8 avx2", "f32 avx2")
    table = Table("Workload", *(variant.replace(" avx2", ", AVX2") for variant in variants))
    for each in standard:
        cells = []
        for variant in variants:
            ratios = (format_ratio(each.compute_ratio(n, variant=variant)) for n in (1, BATCH))
            cells.append(" / ".join(filter(None, ratios)))
        table.add(format_title(each.name), *cells)
    return table


def make_single_calls_table(standard: list[Workload]) -> Table:
    table = Table("Workload", "Median", "99th", "Fastest peer", "Median", "99th")
    for each in standard:
        ours, peer = each.find_edgefm(1), each.find_fastest(("Eigen", *each.peers), 1)
        cells = [
            [format_figure(one["median"]), format_figure(one.percentile_99)] for one in (ours, peer)
        ]
        table.add(format_title(each.name), *cells[0], peer.library, *cells[1])
    return table


def make_opening_table(standard: list[Workload]) -> Table:
    table = Table("Workload", "edgefm", *ENGINES)
    for each in (each for each in standard if each.is_deep):
        fastest = each.times[each.times.batch == 1].groupby("library").first_score.min() / 1e6
        ours = each.find_edgefm(1).first_score / 1e6
        peers = (format_figure(fastest[engine]) if engine in fastest else "" for engine in ENGINES)
        table.add(format_title(each.name), format_figure(ours), *peers)
    return table


def make_encoding_table(workloads: list[Workload]) -> Table:
    titles = {
        "int8": "edgefm",
        "int8 with text": "edgefm, with `--keep-vocabulary-text`",
        "f32": "`std::unordered_map` and the Eigen loop",
    }
    table = Table("Ten strings to a prediction", "ns a row")
    for each in workloads:
        for contender in each.times.itertuples():
            table.add(titles[contender.variant], format_figure(contender.per_row))
    return table


def make_cliffs_table(records: list[dict]) -> Table:
    table = Table("Change", *KINDS.values())
    rows: dict[str, dict[str, list[str]]] = {}
    for record in records:
        pattern = r"(between|drawn)-(\w+)-f(\d+)-k(\d+)[-\d]*([-a-z]*)"
        origin, kind, fields, k, entries = re.fullmatch(pattern, record["workload"]).groups()
        change = entries.replace("-", " ").capitalize() or f"k={k}"
        if origin == "drawn" or fields != "10":
            change = "The drawn shape" if origin == "drawn" else f"{fields} fields"
        cell = format_figure(record["cliff"])
        rows.setdefault(change, {}).setdefault(kind, []).append(cell)
    for change, cells in rows.items():
        table.add(change, *(" / ".join(cells[kind]) for kind in KINDS))
    return table


def make_ranking_table(workloads: list[Workload]) -> Table:
    headings = ("Items", "ms a context", "ns an item", "Limit", "Peer", "Ratio", "AVX2")
    table = Table("Model", *headings, "Over ORT")
    for model, title in RANKING_TITLES.items():
        for each in (each for each in workloads if each.name.startswith(model)):
            ours, peer = each.find_edgefm(float("inf")), each.find_fastest(each.peers, float("inf"))
            omits_first_layer = each.name.endswith("no-first-layer")
            table.add(
                "The same with `--no-first-layer`" if omits_first_layer else title,
                f"{ours.batch:,}",
                *map(format_figure, (ours.per_row * ours.batch / 1e6, ours.per_row, each.limit)),
                "" if peer is None else peer.library,
                format_ratio(each.compute_ratio(ours.batch)),
                format_ratio(each.compute_ratio(ours.batch, variant="int8 avx2")),
                format_ratio(each.compute_ratio(ours.batch, ["ORT"])),
            )
    return table
