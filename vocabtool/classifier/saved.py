"""The files of a saved classifier: a JSON manifest, and tensors in a file named by their hash."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from filelock import FileLock
from safetensors import SafetensorError
from torch import Tensor

from vocabscale.backbones.device import choose_device
from vocabscale.backbones.models import SIGLIP, canonical
from vocabscale.errors import InputError
from vocabscale.methods.problem import Linear
from vocabscale.words import key
from vocabtool.baselines.adapter import Adapter
from vocabtool.baselines.probe import Probe
from vocabtool.classifier.encoder import Encoder
from vocabtool.classifier.images import Images
from vocabtool.classifier.lexicon import Lexicon
from vocabtool.classifier.losses import losses
from vocabtool.classifier.request import Request
from vocabtool.classifier.state import Aim, State, among
from vocabtool.files.writing import replacing
from vocabtool.gated.gated import Gated
from vocabtool.gated.margin import Margin
from vocabtool.gated.penalty import Penalty

VERSION = 5
MANIFEST = "classifier.json"
WEIGHTS = re.compile(r"weights-[0-9a-f]{16}\.safetensors")
SCORERS: dict[str, Any] = {"linear": Linear, "gated": Gated, "probe": Probe, "adapter": Adapter}


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait for the folder's other writers. A thread that holds the lock may take it again."""
    with FileLock(folder.resolve() / ".lock", is_singleton=True) as lock:
        try:
            yield
        finally:
            if lock.lock_counter == 1:
                with suppress(OSError):  # Windows removes it on release
                    Path(lock.lock_file).unlink()


def weights_in(folder: Path) -> Path | None:
    """The weights of the classifier that is saved here, if any. Refuses a place unfit for one."""
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"Cannot save the classifier in {folder}: {existing} is a file.")
    file = folder / MANIFEST
    if not file.exists():
        return None
    with suppress(ValueError, KeyError, TypeError):
        name = json.loads(file.read_bytes())["weights"]
        if WEIGHTS.fullmatch(name):
            return folder / name
    raise InputError(f"{file} is not a classifier of vocabscale. Move it, or save elsewhere.")


def write(state: State, folder: Path, force: bool) -> None:
    """Save a classifier. Its tensors get a name of their own, so the manifest is the one switch."""
    manifest, tensors = _as_contents(state)
    file = folder / manifest["weights"]
    weights_in(folder)  # before the lock, which would create the folder
    with locked(folder):
        earlier = weights_in(folder)
        if earlier and not force:
            _refuse_loss(state, folder)
        with replacing(file, like=earlier) as temporary:
            temporary.write_bytes(safetensors.torch.save(tensors))
        with replacing(folder / MANIFEST) as temporary:
            temporary.write_text(json.dumps(manifest, indent=1), "utf-8")
        for old in folder.iterdir():
            if WEIGHTS.fullmatch(old.name) and old != file:
                old.unlink()


def _refuse_loss(state: State, folder: Path) -> None:
    remedy = "Save elsewhere, or replace it with --force (in Python, force=True)."
    try:
        lost = losses(read(folder, state.encoder.device), state)
    except InputError as error:
        raise InputError(f"{error} {remedy}") from error
    if lost:
        raise InputError(
            f"{folder} holds a classifier with {' and '.join(lost)} that this one lacks. To add to "
            f"it as it is now, use `update`. {remedy}"
        )


def _as_contents(state: State) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """A classifier's manifest and tensors."""
    lexicon = state.lexicon
    kind = next(name for name in SCORERS if isinstance(state.scorer, SCORERS[name]))
    parts = {name: getattr(state.scorer, name) for name in _saved_fields(kind)}
    scorer = {name: part for name, part in parts.items() if not isinstance(part, Tensor)}
    moved = (state.scorer.weights != lexicon.text).any(1).nonzero()[:, 0]
    parts |= {"text": lexicon.text[moved], "text_row": moved}
    parts |= {"held_out": state.held_out, "probe": state.encoder.signature}
    if state.margin.penalty:
        parts |= {"veto_shots": state.margin.penalty.rows, "floor": state.margin.floor}
    if state.shots:
        parts |= {"shots": state.shots.feature, "label": state.shots.label}
        parts["anchor"] = state.shots.anchor
    tensors = {k: v.detach().cpu().contiguous() for k, v in parts.items() if isinstance(v, Tensor)}
    spelled = {key(name): name for name in lexicon.names} if lexicon.aliases else {}
    aliases = {spelled.get(key(a), a): spelled[key(b)] for a, b in lexicon.aliases.items()}
    manifest = {
        "format_version": VERSION,
        "weights": _file_name(tensors),
        "backbone": state.encoder.name,
        "revision": state.encoder.revision,
        "scorer": scorer | {"kind": kind},
        "doubtful": lexicon.doubtful,
        "settings": state.settings | {"aliases": aliases},
        "report": state.report,
        "names": state.names,
    }
    return manifest, tensors


def read(folder: Path, device: str | torch.device | None) -> State:
    """The classifier in a folder, of any version. It loads no model."""
    chosen = choose_device(device)
    try:
        return replace(_state(*_contents(folder), chosen), folder=folder)
    except (OSError, ValueError, LookupError, TypeError, SafetensorError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{folder} is not a usable saved classifier: {cause}.") from error


def _contents(folder: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The manifest, with the keys of the present version, and the tensors. It takes no lock."""
    text = (folder / MANIFEST).read_bytes()
    manifest = json.loads(text)
    version = manifest["format_version"]
    if version not in range(1, VERSION + 1):
        raise ValueError(f"its format version is {version!r}; this release reads 1 to {VERSION}")
    file = folder / Path(manifest["weights"]).name
    try:
        tensors = safetensors.torch.load(file.read_bytes())
    except FileNotFoundError:
        if file.exists() or (folder / MANIFEST).read_bytes() != text:  # a save came between
            return _contents(folder)
        raise
    if _file_name({"weights": tensors["weights"]} if version == 1 else tensors) != file.name:
        raise ValueError(f"{file.name} is damaged: it does not have the hash in its name")
    settings = manifest["settings"]
    if version == 1:
        manifest |= {"revision": None, "scorer": {"kind": "linear", "scale": None}}
        settings |= {"tuned": len(settings["words"]), "aliases": {}}
        settings["request"] = {"method": settings["method"], "seed": settings["seed"]}
    if version < 3:
        manifest["doubtful"] = version == 2
        aim = {part.name: settings.get(part.name) for part in fields(Aim)}
        manifest["report"] |= {"method": settings["method"], **aim}
        settings |= aim | {"veto_risk": 0.0, "veto_names": 0, "lead_weight": 1.0}
    if version < 4:
        settings |= {"veto_weight": 0.0, "veto_pooling": 0.0}
    return manifest, tensors


def _state(manifest: Any, tensors: dict[str, Tensor], device: torch.device) -> State:
    """The classifier that a manifest and its tensors describe."""
    names = manifest["names"]
    settings = manifest["settings"]
    backbone = manifest["backbone"] and canonical(manifest["backbone"])
    parts = manifest["scorer"] | {name: tensor.to(device) for name, tensor in tensors.items()}
    text = parts["weights"]
    if len(text) != len(names):
        raise ValueError(f"its weights do not fit its {len(names)} names")
    if len(parts.get("text_row", ())):
        text = text.index_copy(0, parts["text_row"], parts["text"])
    classes = list(zip(names, settings["words"], strict=False))
    # The release that wrote version 2 misread names for every SigLIP but the default one.
    was_misread = "siglip" in str(backbone).lower() and backbone != SIGLIP
    lexicon = Lexicon(
        template=settings["template"],
        tuned=dict(classes[: settings["tuned"]]),
        untuned=dict(classes[settings["tuned"] :]),
        open=names[len(classes) :],
        aliases=settings["aliases"],
        text=text,
        doubtful=manifest["doubtful"] and was_misread,
    )
    labels = [names[i] for i in parts["label"].tolist()] if "label" in parts else []
    features = parts.get("shots", text[:0])
    kind = parts["kind"]
    state = State(
        encoder=Encoder(
            device=device,
            name=backbone,
            revision=manifest["revision"],
            signature=tensors.get("probe"),
            preprocessing=settings.get("preprocessing"),
            width=text.shape[1],
        ),
        lexicon=lexicon,
        scorer=SCORERS[kind](**{name: parts[name] for name in _saved_fields(kind)}),
        shots=Images(labels, [None] * len(labels), features, parts.get("anchor")),
        held_out=parts.get("held_out"),
        request=Request(**settings["request"]),
        method=settings["method"],
        margin=among(_margin(settings, parts), lexicon, settings["veto_names"]),
        aim=Aim(**{part.name: settings[part.name] for part in fields(Aim)}),
        lead_weight=settings["lead_weight"],
        report=manifest["report"],
    )
    shared = state.settings
    return replace(state, steps={k: v for k, v in settings.items() if k not in shared})


def _margin(settings: dict[str, Any], parts: dict[str, Any]) -> Margin:
    """The saved margin. Its penalty has no names yet: `among` gives it those of the lexicon."""
    if "veto_shots" not in parts:
        return Margin(settings["margin"])
    penalty = Penalty(
        feature=parts["shots"],
        label=parts["label"],
        rows=parts["veto_shots"],
        text=torch.empty(0),
        is_open=torch.empty(0),
        scale=parts["scale"],
        weight=settings["veto_weight"],
        pooling=settings["veto_pooling"],
        risk=settings["veto_risk"],
    )
    return Margin(settings["margin"], penalty, parts.get("floor"))


def _saved_fields(kind: str) -> list[str]:
    """The fields that a scorer needs to score, and not those that tell how it was fitted."""
    names = [part.name for part in fields(SCORERS[kind])]
    return [name for name in names if name not in ("held_out", "settings")]


def _file_name(tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(tensors[name].numpy().data)
    return f"weights-{digest.hexdigest()[:16]}.safetensors"
