"""Runs the manual's shell and Python examples, and compiles its C and C++.

A page's blocks run in order, in one empty directory. `page_inputs.py` and `example_variables.h`
define their inputs. A block that opens with ```sh manual or ```python manual is skipped.
"""

import re
import subprocess
from pathlib import Path

import page_inputs
import pytest

BLOCK = re.compile(r"^( *)```(sh|python|c|cpp)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
PAGES = [page_inputs.ROOT / "README.md", *sorted(page_inputs.ROOT.glob("docs/**/*.md"))]
COMPILERS = {"c": ["cc", "-std=c11", "-xc"], "cpp": ["c++", "-std=c++17", "-xc++"]}


def find_code_blocks(page):
    """Yields each block's language, first line number and code."""
    text = page.read_text()
    for match in BLOCK.finditer(text):
        code = re.sub(f"(?m)^{match[1]}", "", match[3])
        yield match[2], text.count("\n", 0, match.start(3)) + 1, code


def make_translation_unit(code, line_directive, includes):
    """Wraps `code` in a function preceded by `includes`, unless it is a complete source file."""
    if code.startswith("#include"):
        return f"{line_directive}\n{code}"
    function = f"const char* example(void) {{\n{line_directive}\n{code}return 0; }}"
    return f'#include "example_variables.h"\n{includes}\n{function}'


def run_page(page):
    set_up = getattr(page_inputs, "set_up_" + page.stem.lower().replace("-", "_"), dict)
    variables = set_up() or {}
    includes = ""
    for language, line, code in find_code_blocks(page):
        if language == "python":
            exec(compile("\n" * (line - 1) + code, page, "exec"), variables)
        elif language == "sh":
            # Without pipefail, since `head` may close a pipe early.
            subprocess.run(["bash", "-ex", "-c", code], stdin=subprocess.DEVNULL, check=True)
        else:
            directories = [".", Path(__file__).parent, page_inputs.ROOT / "runtime/include"]
            flags = ["-c", "-Wall", "-Wextra", "-Werror", "-Wno-unused", "-o", "example.o"]
            source = make_translation_unit(code, f'#line {line} "{page}"', includes)
            command = [*COMPILERS[language], *flags, *(f"-I{path}" for path in directories), "-"]
            subprocess.run(command, input=source, text=True, check=True)
            includes += "".join(re.findall(r"#include.*\n", code))


@pytest.fixture(autouse=True)
def _use_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(find_code_blocks(page))], ids=lambda page: page.name
)
def test_page(page):
    run_page(page)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("sh", "edgefm inspect absent.efm\ntrue"),
        ("python", "import edgefm\nedgefm.absent()"),
        ("c", "edgefm_open(&model, bytes);"),
        ("cpp", "edgefm::Model().absent();"),
    ],
)
def test_invalid_example_fails(language, code, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"```{language}\n{code}\n```\n")
    error_type = AttributeError if language == "python" else subprocess.CalledProcessError
    with pytest.raises(error_type):
        run_page(page)
