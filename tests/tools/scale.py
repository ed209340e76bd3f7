"""Prints the table of docs/reference/limits.md: time and memory at 1x and 10x a typical size.

usage: scale.py EDGEFM
It needs about 3 GB in the temporary directory.
"""

import os
import random
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

FIELD_COUNT = 39
BLOCK_SIZE = 1000  # features or rows; larger files repeat a block
RANDOM = random.Random(1)


def generate_weights(count: int) -> list[float]:
    return [RANDOM.gauss(0, 0.05) for _ in range(count)]


def write_repeated(path: str, *parts: tuple[bytes, int]) -> None:
    with open(path, "wb") as file:
        for part, repeat_count in parts:
            file.writelines([part] * repeat_count)


def write_libffm(path: str, features: int) -> None:
    block = b"".join(
        struct.pack("8f", *generate_weights(4), 1, 1, 1, 1) for _ in range(BLOCK_SIZE * FIELD_COUNT)
    )
    write_repeated(
        path,
        (struct.pack("3i?", features, FIELD_COUNT, 4, True), 1),
        (block, features // BLOCK_SIZE),
    )


def write_libfm(path: str, features: int) -> None:
    def generate_lines(width: int) -> tuple[bytes, int]:
        text = "".join(
            " ".join(f"{w:g}" for w in generate_weights(width)) + "\n" for _ in range(BLOCK_SIZE)
        )
        return text.encode(), features // BLOCK_SIZE

    start = b"#global bias W0\n0\n#unary interactions Wj\n"
    write_repeated(
        path,
        (start, 1),
        generate_lines(1),
        (b"#pairwise interactions Vj,f\n", 1),
        generate_lines(16),
    )


def write_rows(path: str, rows: int) -> None:
    def generate_row() -> str:
        entries = " ".join(f"{field}:{RANDOM.randrange(120_000)}:1" for field in range(10))
        return f"{RANDOM.randrange(2)} {entries}\n"

    write_repeated(
        path, ("".join(generate_row() for _ in range(BLOCK_SIZE)).encode(), rows // BLOCK_SIZE)
    )


def measure_command(job: str, source: str, *arguments: str) -> None:
    command = [str(EDGEFM), *arguments]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"failed: {command}")
    size, seconds = os.path.getsize(source) / 1e6, usage.ru_utime + usage.ru_stime
    peak = usage.ru_maxrss * 1024 / 1e6
    print(f"| {job} | {size:,.0f} | {seconds:.2f} | {size / seconds:.0f} | {peak:,.0f} |")


EDGEFM = Path(sys.argv[1]).resolve()
with tempfile.TemporaryDirectory() as directory:
    os.chdir(directory)
    print("| Job | Input, MB | CPU, s | MB/s | Peak memory, MB |\n|---|--:|--:|--:|--:|")
    for count in (1_200_000, 120_000):
        write_libffm("source", count)
        for precision in ("f32", "int8"):
            job = f"libffm binary, {count:,} features, to {precision}"
            measure_command(
                job, "source", "convert", "source", "-o", "ffm.efm", "--precision", precision
            )
    write_libfm("source", 1_000_000)
    flags = ("--precision", "int8", "--task", "classification", "--link", "logistic")
    measure_command("libFM text, to int8", "source", "convert", "source", "-o", "fm.efm", *flags)
    for count in (10_000_000, 1_000_000):
        write_rows("source", count)
        for subcommand in ("score", "eval"):
            measure_command(
                f"`{subcommand}`, {count:,} rows", "source", subcommand, "ffm.efm", "source"
            )
