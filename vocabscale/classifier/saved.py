"""The files of a saved classifier: a JSON manifest, and tensors in a file named by their hash."""

import hashlib
import json
import logging
import re
from collections.abc import Iterator, Sequence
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
from vocabscale.classifier.encoder import Encoder
from vocabscale.classifier.images import Images
from vocabscale.classifier.lexicon import Lexicon
from vocabscale.classifier.model import Aim, Classifier
from vocabscale.classifier.request import Request
from vocabscale.data.words import key
from vocabscale.files import InputError, replacing
from vocabscale.methods.adapter import Adapter
from vocabscale.methods.gated import Gated
from vocabscale.methods.probe import Probe
from vocabscale.methods.problem import Linear

VERSION = 4
MANIFEST = "classifier.json"
WEIGHTS = re.compile(r"weights-[0-9a-f]{16}\.safetensors")
SCORERS: dict[str, Any] = {"linear": Linear, "gated": Gated, "probe": Probe, "adapter": Adapter}

log = logging.getLogger("vocabscale")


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


def classes_in(folder: Path) -> list[str]:
    """The classes that a save here would replace. Refuses a place that is not for a classifier."""
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"Cannot save the classifier in {folder}: {existing} is a file.")
    file = folder / MANIFEST
    if not file.exists():
        return []
    with suppress(ValueError, KeyError, TypeError):
        manifest = json.loads(file.read_bytes())
        if WEIGHTS.fullmatch(manifest["weights"]):
            return manifest["names"][: len(manifest["settings"]["words"])]
    raise InputError(f"{file} is not a classifier of vocabscale. Move it, or save elsewhere.")


def refuse_loss(folder: Path, classifier: Classifier, removed: Sequence[str]) -> None:
    lexicon = classifier.lexicon
    kept = set(map(key, [*lexicon.classes, *lexicon.aliases, *removed]))
    if lost := [name for name in classes_in(folder) if key(name) not in kept]:
        raise InputError(
            f"{folder} holds a classifier with {len(lost)} classes that this one lacks, such as "
            f"{lost[0]!r}. Save elsewhere, add to it with `update`, or replace it with --force."
        )


def write(classifier: Classifier, folder: Path) -> None:
    """The tensors get a name of their own, so that replacing the manifest is the one switch."""
    encoder, lexicon, shots = classifier.encoder, classifier.lexicon, classifier.shots
    kind = next(name for name in SCORERS if isinstance(classifier.scorer, SCORERS[name]))
    parts = {name: getattr(classifier.scorer, name) for name in _saved_fields(kind)}
    scorer = {name: part for name, part in parts.items() if not isinstance(part, Tensor)}
    moved = (classifier.scorer.weights != lexicon.text).any(1).nonzero()[:, 0]
    parts |= {"text": lexicon.text[moved], "text_row": moved}
    parts |= {"held_out": classifier.held_out, "probe": encoder.probe}
    parts["veto_shots"] = classifier.veto_shots
    if shots:
        parts |= {"shots": shots.feature, "label": shots.label, "anchor": shots.anchor}
    tensors = {k: v.detach().cpu().contiguous() for k, v in parts.items() if isinstance(v, Tensor)}
    spelled = {key(name): name for name in lexicon.names} if lexicon.aliases else {}
    aliases = {spelled.get(key(a), a): spelled[key(b)] for a, b in lexicon.aliases.items()}
    manifest = {
        "format_version": VERSION,
        "weights": _file_name(tensors),
        "backbone": encoder.name,
        "revision": encoder.revision,
        "scorer": scorer | {"kind": kind},
        "doubtful": lexicon.doubtful,
        "settings": classifier.settings | {"aliases": aliases},
        "report": classifier.report,
        "names": classifier.names,
    }
    text, file = json.dumps(manifest, indent=1), folder / str(manifest["weights"])
    classes_in(folder)
    with locked(folder):
        with replacing(file) as temporary:
            temporary.write_bytes(safetensors.torch.save(tensors))
        with replacing(folder / MANIFEST) as temporary:
            temporary.write_text(text, "utf-8")
        for old in folder.iterdir():
            if WEIGHTS.fullmatch(old.name) and old != file:
                old.unlink()


def read(folder: Path, backbone: str | None, device: str | None) -> Classifier:
    """`backbone` is where its model is now, if that has moved."""
    chosen = choose_device(device)
    try:
        classifier = replace(_classifier(*_contents(folder), chosen), folder=folder)
    except (OSError, ValueError, LookupError, TypeError, SafetensorError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{folder} is not a usable saved classifier: {cause}.") from error
    encoder = classifier.encoder
    if backbone:
        encoder.name, encoder.revision = backbone, None
        _ = encoder.quick_vision  # refuses another model now
    if wrong := encoder.misread(classifier.lexicon):
        log.warning(
            "%s was saved with wrongly read names, such as %r. It predicts as it did, but needs "
            "tuning again: run `vocabscale update` on it.",
            *(folder, wrong[0]),
        )
    if classifier.scorer.scale is None:  # version 1 left it to the backbone
        return replace(classifier, scorer=replace(classifier.scorer, scale=encoder.backbone.scale))
    return classifier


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
        manifest["doubtful"], settings["lead_weight"] = version == 2, 1.0
        aim = {part.name: settings.get(part.name) for part in fields(Aim)}
        manifest["report"] |= {"method": settings["method"], **aim}
        settings |= aim | {"veto_risk": 0.0, "veto_names": 0}
    if version < 4:
        settings |= {"veto_weight": 0.0, "veto_pooling": 0.0}
    return manifest, tensors


def _classifier(manifest: Any, tensors: dict[str, Tensor], device: torch.device) -> Classifier:
    names, settings, kind = manifest["names"], manifest["settings"], manifest["scorer"]["kind"]
    parts = manifest["scorer"] | {name: tensor.to(device) for name, tensor in tensors.items()}
    text = parts["weights"]
    if len(text) != len(names):
        raise ValueError(f"its weights do not fit its {len(names)} names")
    if len(parts.get("text_row", ())):
        text = text.index_copy(0, parts["text_row"], parts["text"])
    classes = list(zip(names, settings["words"], strict=False))
    labels = [names[i] for i in parts["label"].tolist()] if "label" in parts else []
    shots = Images(labels, [None] * len(labels), parts.get("shots", text[:0]), parts.get("anchor"))
    classifier = Classifier(
        encoder=Encoder(
            device=device,
            name=manifest["backbone"],
            revision=manifest["revision"],
            probe=tensors.get("probe"),
            preprocessing=settings.get("preprocessing"),
            width=text.shape[1],
        ),
        lexicon=Lexicon(
            template=settings["template"],
            tuned=dict(classes[: settings["tuned"]]),
            untuned=dict(classes[settings["tuned"] :]),
            open=names[len(classes) :],
            aliases=settings["aliases"],
            text=text,
            doubtful=manifest["doubtful"],
        ),
        scorer=SCORERS[kind](**{name: parts[name] for name in _saved_fields(kind)}),
        shots=shots,
        held_out=parts.get("held_out"),
        request=Request(**settings["request"]),
        method=settings["method"],
        margin=settings["margin"],
        veto_risk=settings["veto_risk"],
        veto_weight=settings["veto_weight"],
        veto_pooling=settings["veto_pooling"],
        veto_names=settings["veto_names"],
        veto_shots=parts.get("veto_shots"),
        aim=Aim(**{part.name: settings[part.name] for part in fields(Aim)}),
        lead_weight=settings["lead_weight"],
        report=manifest["report"],
    )
    shared = classifier.settings
    return replace(classifier, steps={k: v for k, v in settings.items() if k not in shared})


def _saved_fields(kind: str) -> list[str]:
    return [part.name for part in fields(SCORERS[kind]) if part.name != "left_out"]


def _file_name(tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(tensors[name].numpy().data)
    return f"weights-{digest.hexdigest()[:16]}.safetensors"
