"""The embeddings file: an `.npz` without pickle that any model can write."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from vocabscale.backbones.models import canonical
from vocabscale.backbones.templates import Templates, checked
from vocabscale.errors import InputError, log, refuse_torch_data
from vocabscale.photo import StrPath
from vocabscale.words import key
from vocabtool.files.ids import check_names
from vocabtool.files.writing import replacing

VERSION = 1
MAX_BYTES = 16_000_000_000  # unpacked: twice a million names of 2,048 float32 dimensions
REQUIRED = ("image", "label", "text", "names")
FEATURES = ("image", "train_image", "train_anchor")


@dataclass(frozen=True)
class Embeddings:
    """Labelled images and a vocabulary in one space. Rows need not be unit length."""

    image: np.ndarray  # (N, d), the images to evaluate on
    label: np.ndarray  # (N,), row numbers of `text`
    text: np.ndarray  # (C, d)
    names: list[str]  # (C,)
    group: np.ndarray | None = None  # (C,), each name's group
    train_image: np.ndarray | None = None  # (n, d), the images to tune on
    train_label: np.ndarray | None = None  # (n,)
    train_anchor: np.ndarray | None = None  # (n, d), GTMA's purified anchors
    backbone: str | None = None
    revision: str | None = None  # of the backbone's weights
    scale: float | None = None  # what the backbone multiplies cosines by
    template: Templates | None = None  # of the prompts that `text` embeds

    def save(self, path: StrPath, quantise: bool = False) -> None:
        """Write the file. `quantise` keeps image rows as int8 with one scale a row."""
        arrays: dict[str, Any] = {"version": VERSION}
        for field in fields(self):
            if (value := getattr(self, field.name)) is None:
                continue
            if quantise and field.name in FEATURES:
                scale = arrays[f"{field.name}_scale"] = np.abs(value).max(1) / np.float32(127)
                value = np.round(value / scale[:, None]).astype(np.int8)
            elif quantise and field.name == "text":
                value = value.astype(np.float16)
            elif isinstance(value, Mapping):  # rows of a name and one of its whole prompts
                value = [(name, prompt) for name in value for prompt in value[name]]
            arrays[field.name] = value
        with replacing(path) as temporary, temporary.open("wb") as file:
            (np.savez_compressed if quantise else np.savez)(file, **arrays)

    @classmethod
    def load(cls, path: StrPath, images: bool = True) -> "Embeddings":
        """Read and check a file. Without `images`, it needs only `text` and `names`."""
        with _opened(path, REQUIRED if images else ("text", "names")) as arrays:
            arrays = _checked(arrays)
        check_names(arrays["names"], path)
        no_images = {"image": arrays["text"][:0], "label": np.zeros(0, np.int64)}
        return cls(**no_images | _merged(arrays, path))


def load_images(path: StrPath) -> tuple[np.ndarray, str | None]:
    """A file's `image` and `backbone`. It needs no labels and no names."""
    with _opened(path, ("image",)) as arrays:
        image = _matrix("image", arrays["image"], arrays.get("image_scale"))
    return image, canonical(str(arrays["backbone"])) if "backbone" in arrays else None


@contextmanager
def _opened(path: StrPath, required: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    """The file's arrays. What goes wrong in reading or checking them is blamed on the file."""
    refuse_torch_data(path)
    try:
        yield _read(path, required)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not a usable embeddings file: {error}") from error


def _read(path: StrPath, required: tuple[str, ...]) -> dict[str, Any]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MAX_BYTES:,} bytes.")
    known = {f.name for f in fields(Embeddings)} | {f"{k}_scale" for k in FEATURES}
    known |= {"version", "groups"}
    arrays: dict[str, Any] = {}
    with np.load(path, allow_pickle=False) as file:
        if missing := [k for k in required if k not in file]:
            raise ValueError(f"it lacks {', '.join(missing)}; it has {', '.join(file.files)}.")
        if unknown := sorted(set(file.files) - known):
            log.warning("%s: ignoring %s, which the format does not have.", path, unknown[:10])
        for name in sorted(known.intersection(file.files)):
            try:
                arrays.setdefault("group" if name == "groups" else name, np.asarray(file[name]))
            except ValueError as error:
                if "allow_pickle" in str(error):
                    raise ValueError(f"`{name}` must be a plain array, not objects.") from error
                raise ValueError(f"`{name}` is cut short or damaged ({error}).") from error
    if (version := arrays.pop("version", np.array(VERSION)).tolist()) not in (VERSION, "1"):
        raise ValueError(f"its format version is {version!r}; this release reads {VERSION}.")
    return arrays


def _merged(arrays: dict[str, Any], path: StrPath) -> dict[str, Any]:
    """A repeated name keeps its first row, which gets the images of all its rows."""
    first: dict[object, int] = {}
    owner = [first.setdefault(key(name) or row, row) for row, name in enumerate(arrays["names"])]
    if len(first) == len(owner):
        return arrays
    log.info("%s: merged %d names that repeat another.", path, len(owner) - len(first))
    kept, number = np.unique(owner, return_inverse=True)
    merged = {name: arrays[name][kept] for name in arrays.keys() & {"text", "group"}}
    merged |= {name: number[arrays[name]] for name in arrays.keys() & {"label", "train_label"}}
    return arrays | merged | {"names": [arrays["names"][row] for row in kept]}


def _checked(arrays: dict[str, Any]) -> dict[str, Any]:
    for name in ("text", *FEATURES):
        scale = arrays.pop(f"{name}_scale", None)
        if name in arrays:
            arrays[name] = _matrix(name, arrays[name], scale)
            if (width := arrays[name].shape[1]) != arrays["text"].shape[1]:
                raise ValueError(f"`{name}` has {width} columns, `text` {arrays['text'].shape[1]}.")
    for prefix in ("", "train_"):
        if (f"{prefix}image" in arrays) != (f"{prefix}label" in arrays):
            raise ValueError(f"`{prefix}image` and `{prefix}label` must come together.")
    rows = {"label": "image", "train_label": "train_image", "names": "text", "group": "text"}
    for name, matrix in rows.items():
        if name not in arrays:
            continue
        values = arrays[name]
        size = len(arrays[matrix])
        if values.shape != (size,):
            raise ValueError(f"`{name}` has shape {values.shape}, but `{matrix}` has {size} rows.")
        if name == "names":
            arrays[name] = [n.decode() if isinstance(n, bytes) else str(n) for n in values.tolist()]
            continue
        if values.dtype.kind not in "iuf" or not np.isfinite(values).all() or (values % 1).any():
            raise ValueError(f"`{name}` must hold whole numbers.")
        arrays[name] = values.astype(np.int64)
        if name != "group" and not 0 <= values.min() <= values.max() < len(arrays["text"]):
            raise ValueError(
                f"`{name}` is out of range: it runs from {values.min()} to {values.max()}, "
                f"and the rows of `text` from 0 to {len(arrays['text']) - 1}."
            )
    shots = len(arrays.get("train_image", ()))
    if "train_anchor" in arrays and len(arrays["train_anchor"]) != shots:
        raise ValueError("`train_anchor` needs one row for each row of `train_image`.")
    if "backbone" in arrays:
        arrays["backbone"] = canonical(str(arrays["backbone"]))
    if "revision" in arrays:
        arrays["revision"] = str(arrays["revision"])
    if "template" in arrays:
        arrays["template"] = _template(arrays["template"])
    if (scale := arrays.get("scale")) is not None:
        if scale.size != 1 or scale.dtype.kind not in "iuf" or not 0 < scale.item() < np.inf:
            raise ValueError("`scale` must be one positive number.")
        arrays["scale"] = float(scale.item())
    return arrays


def _template(stored: np.ndarray) -> Templates:
    """One template, a list of them, or a map from rows of a name and a whole prompt."""
    if stored.ndim != 2:
        return checked(stored.tolist())
    prompts: dict[str, list[str]] = {}
    for name, prompt in stored.tolist():
        prompts.setdefault(name, []).append(prompt)
    return checked(prompts)


def _matrix(name: str, values: np.ndarray, scale: np.ndarray | None) -> np.ndarray:
    if values.ndim != 2 or not values.size or values.dtype.kind not in "iuf":
        raise ValueError(f"`{name}` must be a matrix of numbers; its shape is {values.shape}.")
    if scale is not None:
        if scale.shape != (len(values),):
            raise ValueError(f"`{name}_scale` needs one number for each row of `{name}`.")
        values = values.astype(np.float32) * scale.astype(np.float32)[:, None]
    values = values.astype(np.result_type(values, np.float32), copy=False)
    largest = np.maximum(values.max(1), -values.min(1))  # no copy of what may be gigabytes
    if not np.isfinite(largest).all():
        raise ValueError(f"row {np.isfinite(largest).argmin()} of `{name}` holds NaN or infinity.")
    if not largest.all():
        raise ValueError(f"row {largest.argmin()} of `{name}` is all zeros, so has no direction.")
    extreme = (largest < 1e-6) | (largest > 1e6)  # float32 could lose such a row's length
    values[extreme] /= largest[extreme, None]
    return values.astype(np.float32, copy=False)
