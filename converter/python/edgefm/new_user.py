"""RFGF cold start and fold-in, computed by the device runtime."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefm import _native
from edgefm._native import Error
from edgefm.classes import get_class_name
from edgefm.columns import is_collection
from edgefm.errors import translate_errors
from edgefm.inputs import report_unknown


class NewUser:
    """Made by `Model.new_user`. Items are named as in the ratings that trained the model."""

    def __init__(self, model: _native.Model, traits: Mapping[str, Any]) -> None:
        self._model = model
        self._native = _native.NewUser(model)
        for attribute, values in traits.items():
            for text in filter(None, _native.format_ids(values, attribute)):
                self._native.add_trait(attribute, text)

    @translate_errors
    def rate(self, item: Any, rating: float) -> None:
        """Learns from one rating. An item rated twice counts twice."""
        if not self._native.add_rating(_format_item_id(item), float(rating)):
            report_unknown(f"the model has no item {item!r}, so its rating is ignored", "warn")

    @translate_errors
    def predict(self, items: Any) -> NDArray[np.float32]:
        """The predicted rating of one item, or of each of several."""
        item_ids = _native.format_ids(items, "items")
        self._warn_unknown_items(item_ids)
        return self._native.predict(item_ids)

    @translate_errors
    def explain(self, item: Any) -> dict[str, Any]:
        item_id = _format_item_id(item)
        self._warn_unknown_items([item_id])
        explanation: dict[str, Any] = json.loads(self._native.explain(item_id))
        return explanation

    @property
    def rating_count(self) -> int:
        return self._native.rating_count()

    @property
    def vector(self) -> NDArray[np.float32]:
        """k factors, then a bias."""
        return self._native.vector()

    @property
    def state(self) -> bytes:
        """The fold-in state, in the byte format that a device saves. Assign to restore it."""
        return self._native.state()

    @state.setter
    def state(self, saved: bytes) -> None:
        if not isinstance(saved, bytes | bytearray | memoryview):
            raise Error(f"state must be bytes, not a {get_class_name(saved)}")
        self._native.restore(bytes(saved))

    def _warn_unknown_items(self, item_ids: list[str]) -> None:
        unknown = [item_id for item_id in item_ids if not self._native.knows(item_id)]
        if unknown:
            message = f"the model lacks {len(unknown)} of the items, the first being {unknown[0]!r}"
            report_unknown(message, "warn")


def _format_item_id(item: Any) -> str:
    if is_collection(item):
        raise Error(f"item must be one id, not a {get_class_name(item)}")
    return _native.format_ids(item, "item")[0]
