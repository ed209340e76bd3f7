"""Delta updates: the equivalents of `edgefm diff` and `edgefm patch`."""

from __future__ import annotations

import os

from edgefm import _native
from edgefm.errors import require_path, translate_errors
from edgefm.inputs import Path


def _require_input_path(name: str, value: Path) -> str:
    path = require_path(name, value)
    os.stat(path)  # raises the standard FileNotFoundError
    return path


@translate_errors
def diff(old: Path, new: Path, path: Path) -> int:
    """Writes to `path` the patch that turns the model `old` into `new`, and returns its size."""
    return _native.write_patch(
        _require_input_path("old", old), _require_input_path("new", new), require_path("path", path)
    )


@translate_errors
def patch(old: Path, patch: Path, path: Path) -> int:
    """Applies `patch` to the model `old`, writes the result to `path`, and returns its size."""
    return _native.write_patched_model(
        _require_input_path("old", old),
        _require_input_path("patch", patch),
        require_path("path", path),
    )
