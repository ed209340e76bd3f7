"""Renders the parts' results as tables, named as in docs/reference/performance.md."""

from report import kernel_tables as kernel
from report.table import Table, format_figure, format_ratio


def make_commands_table(score: dict, convert: dict) -> Table:
    table = Table("Command", "Measured")
    if score:
        ours, extra = score["cpu_seconds"], score["extra_mebibytes"]
        table.add("`score`, 1,000,000 libffm rows, FFM: CPU time", f"{format_figure(ours)} s")
        if xlearn_seconds := score.get("xlearn_cpu_seconds"):
            ratio = format_ratio(xlearn_seconds / ours)
            table.add(f"Over xLearn's {format_figure(xlearn_seconds)} s", ratio)
        memory = f"{format_figure(extra)} MiB"
        table.add("Peak memory, less the model", memory)
    for form, result in convert.items():
        rate = result["megabytes_a_second"]
        cell = f"{format_figure(rate)} MB/s"
        table.add(f"`convert`, a {form} source, by CPU time", cell)
        memory_ratio = result["memory_over_weights"]
        cell = f"{format_figure(memory_ratio)}x"
        table.add("Peak memory, over the float32 weights", cell)
    return table


def make_training_table(results: list[dict]) -> Table:
    table = Table("Model and rows", "ms an epoch", "xLearn", "Whole command", "xLearn")
    for result in results:
        title = f"{kernel.KINDS[result['model']]}, {result['rows']}"
        epoch, whole = (
            times["xLearn"] / times["edgefm"] if "xLearn" in times else None
            for times in (result["epoch"], result["whole"])
        )
        table.add(
            title,
            format_figure(result["epoch"]["edgefm"] * 1e3),
            format_ratio(epoch),
            f"{format_figure(result['whole']['edgefm'])} s, {result['epochs']} epochs",
            format_ratio(whole),
        )
    return table


def make_python_table(nanoseconds: dict[str, dict[str, float]]) -> Table:
    table = Table("Input", *nanoseconds)
    for form in next(iter(nanoseconds.values()), ()):
        table.add(form, *(format_figure(times[form]) for times in nanoseconds.values()))
    return table


def make_threads_table(seconds: dict[str, list[float]]) -> Table:
    table = Table("Job", "One thread, s", "Two threads, s", "Ratio")
    for name, (one, two) in seconds.items():
        ratio = format_ratio(one / two)
        table.add(name, format_figure(one), format_figure(two), ratio)
    return table


def render_tables(results: dict) -> dict[str, Table]:
    def join_records(*parts: str) -> list[dict]:
        return [record for part in parts for record in results.get(part, [])]

    standard = kernel.group_workloads(join_records("fm", "ffm", "deepfm", "deepfm-large"))
    others = kernel.group_workloads(join_records("drawn"))
    drawn = [each for each in others if each.name != "encoding"]
    score, package = results.get("score", {}), results.get("python", {})
    tables = {
        "FM and FFM": kernel.make_shallow_table(standard + drawn),
        "DeepFM": kernel.make_deep_table(standard + drawn),
        "Batches": kernel.make_batches_table(standard),
        "Precisions": kernel.make_precisions_table(standard),
        "Single calls": kernel.make_single_calls_table(standard),
        "Other shapes": kernel.make_cliffs_table(join_records("cliffs")),
        "Ranking": kernel.make_ranking_table(
            kernel.group_workloads(join_records("rank", "rank-large"))
        ),
        "Opening": kernel.make_opening_table(standard),
        "Encoding": kernel.make_encoding_table([each for each in others if each not in drawn]),
        "Commands": make_commands_table(score, results.get("convert", {})),
        "Training": make_training_table(join_records("train", "train-large-fm", "train-large-ffm")),
        "Python": make_python_table(package.get("nanoseconds", {})),
        "Two threads": make_threads_table(score.get("threads", {}) | package.get("threads", {})),
    }
    return {name: table for name, table in tables.items() if table.rows}
