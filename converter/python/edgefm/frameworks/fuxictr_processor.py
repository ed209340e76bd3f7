"""The encoders in FuxiCTR's FeatureProcessor, or in the feature_vocab.json that it saves."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from edgefm import scikit, scikit_encodings
from edgefm._native import Error
from edgefm.classes import derives_from
from edgefm.description import Field
from edgefm.encoders import Encoding, Scale, Vocabulary

_DEFAULT_SPLITTER = "^"
_RESERVED_KEYS = ("__PAD__", "__OOV__")
# What FeatureProcessor.preprocess gives a null, unless the column sets fill_na.
_DEFAULT_FILLS = {"str": "", "int": 0, "float": 0.0}


@dataclass
class TokenizerVocabulary(Vocabulary):
    """Also sets a sequence's separator and, unless it was given, its truncation."""

    splitter: str = _DEFAULT_SPLITTER
    keep_last: bool | None = None

    def apply(self, field: Field) -> None:
        super().apply(field)
        if field.kind == "list":
            field.encoder.list_separator = self.splitter
            if self.keep_last is not None and field.assumes_truncation:
                field.encoder.keep_last, field.assumes_truncation = self.keep_last, False


def is_processor(value: Any) -> bool:
    return derives_from(value, "fuxictr", "FeatureProcessor")


def is_saved_vocabulary(value: Any) -> bool:
    return isinstance(value, Mapping) and all(key in value for key in _RESERVED_KEYS)


def read_saved_vocabulary(vocabulary: Mapping[Any, int], field: Field) -> TokenizerVocabulary:
    """JSON has turned every key into a string, and does not record the column's dtype."""
    keys = [key for key in vocabulary if key not in _RESERVED_KEYS]
    if field.kind == "list" or not keys:
        return TokenizerVocabulary(vocabulary)
    if all(_is_float_repr(key) for key in keys):
        vocabulary = {
            key if key in _RESERVED_KEYS else float(key): id_ for key, id_ in vocabulary.items()
        }
        has_zero = 0 in vocabulary
    else:
        has_zero = all(str(key).removeprefix("-").isdecimal() for key in keys) and (
            "0" in vocabulary or 0 in vocabulary
        )
    # A null is 0 in a numeric column and out of vocabulary in a string column.
    return TokenizerVocabulary(vocabulary, missing="error" if has_zero else None)


def read_processor(
    processor: Any, fields: Mapping[str, Field]
) -> tuple[dict[str, Encoding | None], dict[str, str]]:
    """Returns the encodings by field name, and the reasons why some of them may be incomplete."""
    if not processor.feature_map.features:
        raise Error(
            "the FeatureProcessor has not been fitted: pass the result of its load_pickle()"
        )
    encodings: dict[str, Encoding | None] = {}
    ambiguities = {}
    for column in processor.feature_cols:
        name = column["name"]
        if name not in fields or name not in processor.feature_map.features:
            continue
        option = next((key for key in ("preprocess", "category_processor") if column.get(key)), "")
        if option:
            ambiguities[name] = (
                f"FuxiCTR's {option}={column[option]!r} of {name!r} does not run on the device. "
                f"Give its encoder too, as in encoders=[processor, {{{name!r}: ENCODER}}]"
            )
        dtype_name = getattr(column["dtype"], "__name__", column["dtype"])
        fill = None
        if dtype_name in _DEFAULT_FILLS:
            fill = column.get("fill_na", _DEFAULT_FILLS[dtype_name])
        tokenizer = processor.processor_dict.get(f"{name}::tokenizer")
        if column["type"] == "numeric":
            normalizer = processor.processor_dict.get(f"{name}::normalizer")
            encodings[name] = replace(_read_normalizer(normalizer, name), missing=fill)
        else:
            encodings[name] = tokenizer and _read_tokenizer(tokenizer, fields[name], fill)
    return encodings, ambiguities


def _read_normalizer(normalizer: Any, name: str) -> Scale:
    if normalizer is None:
        return Scale()
    # It holds a scaler, or that scaler's bound transform method.
    scaler = getattr(normalizer.normalizer, "__self__", normalizer.normalizer)
    if not scikit.is_transformer(scaler):
        raise Error(f"cannot convert the normalizer of {name!r}: it is not a scikit-learn scaler")
    scale = scikit_encodings.build_encoding(scikit.trace_columns(scaler)[0], name)
    assert isinstance(scale, Scale)
    return scale


def _read_tokenizer(tokenizer: Any, field: Field, fill: Any) -> TokenizerVocabulary:
    vocabulary = dict(tokenizer.vocab)
    if max(vocabulary.values()) + 1 != field.size:
        raise Error(
            f"the FeatureProcessor has {max(vocabulary.values()) + 1} ids for {field.name!r}, but "
            f"the model has {field.size}: pass the processor that the model was trained with"
        )
    # FuxiCTR counts each NaN as a new key, and never finds one.
    vocabulary = {key: id_ for key, id_ in vocabulary.items() if key == key}
    unknown_id = vocabulary["__OOV__"]
    if field.kind != "list":
        return TokenizerVocabulary(vocabulary, missing=vocabulary.get(fill, unknown_id))
    # The fill value is padding at any position in a sequence.
    vocabulary[tokenizer._na_value] = vocabulary["__PAD__"]
    vocabulary.setdefault("", unknown_id)
    return TokenizerVocabulary(
        vocabulary,
        missing=vocabulary["__PAD__"],
        splitter=tokenizer._splitter,
        keep_last=tokenizer.padding == "pre",
    )


def _is_float_repr(key: Any) -> bool:
    try:
        return bool(repr(float(key)) == key) and key not in ("nan", "inf")
    except (TypeError, ValueError):
        return False
