"""Rewrites the generated parts of docs/reference/performance.md."""

import os
import re
from importlib import metadata
from pathlib import Path

from report.inputs import BUILD_DIRECTORY, WORK_DIRECTORY
from report.table import Table
from rfgf.common import run

import edgefm

DOCS = Path(__file__).parents[3] / "docs/reference"
PACKAGES = {"ai-edge-litert": "LiteRT", "openvino": "OpenVINO", "xlearn": "xLearn"}


def describe_machine() -> str:
    processor = re.search(r"Model name:\s*(.*)", run("lscpu").out)[1]
    cache = (BUILD_DIRECTORY / "CMakeCache.txt").read_text()
    compiler = re.search(r"^CMAKE_CXX_COMPILER:\w+=(.*)", cache, re.MULTILINE)[1]
    installed = {package.name: package.version for package in metadata.distributions()}
    peers = [f"{title} {installed[name]}" for name, title in PACKAGES.items() if name in installed]
    if runtime := re.search(r"^ONNX_RUNTIME_LIBRARY:\w+=(/.*)", cache, re.MULTILINE):
        versioned = max(Path(runtime[1]).parent.glob("libonnxruntime.so*"))
        peers.insert(0, "ONNX Runtime " + versioned.name.partition(".so.")[2])
    return (
        f"- Processor: {processor}, {os.cpu_count()} cores;"
        f" kernel path `{edgefm.Model(WORK_DIRECTORY / 'fm.efm').info.kernel_path}`\n"
        f"- Compiler: {run(compiler, '--version').out.splitlines()[0]}\n"
        f"- Peers: {', '.join(['the Eigen loop', *peers])}"
    )


def rewrite_page(tables: dict[str, Table]) -> None:
    blocks = {"Machine": describe_machine(), **tables}
    page = DOCS / "performance.md"
    page.write_text(
        re.sub(
            r"<!-- generated: (.*?) -->.*?<!-- end -->",
            lambda old: f"<!-- generated: {old[1]} -->\n\n{blocks[old[1]]}\n\n<!-- end -->",
            page.read_text(),
            flags=re.DOTALL,
        )
    )
