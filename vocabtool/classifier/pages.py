"""An audit as a CSV file, and as a page that needs no other file."""

import base64
import csv
import io
import os
from html import escape
from pathlib import Path
from typing import Any

from vocabscale.errors import InputError
from vocabscale.photo import Photo, StrPath, read_image
from vocabtool import blame
from vocabtool.classifier.trial import Trial
from vocabtool.files.writing import as_text, replacing
from vocabtool.tables import LEAST_COST, not_covered, with_interval

ILLUSTRATED = 100  # names that are shown with photos
PHOTOS = 6  # for each of them
HEADER = ("kind", "name", "points", "classes")
PAGE = Path(__file__).with_name("audit.html").read_text("utf-8")


def check_destination(path: StrPath | None) -> None:
    """Refuse to replace any file but an earlier audit, such as the list that is being audited."""
    if path and Path(path).exists():
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            if file.readline() not in ("", ",".join(HEADER) + "\n", PAGE.splitlines(True)[0]):
                raise InputError(f"{path} exists, and is not an audit. Choose another name.")


def write_csv(path: StrPath, audit: dict[str, Any]) -> None:
    rows = [HEADER]
    for cost in audit["costliest"]:
        classes = "; ".join(cost["takes_from"])
        rows.append(("takes", as_text(cost["name"]), f"{cost['points']:.3f}", as_text(classes)))
    rows += [("synonym", as_text(name), "", as_text(target)) for target, name in audit["synonyms"]]
    with replacing(path) as new, new.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(rows)


def write_html(path: StrPath, audit: dict[str, Any], trial: Trial, vocabulary: object) -> None:
    model = trial.classifier
    lost = trial.images.keep(trial.lost)
    rows = []
    threats = trial.threats(trial.lost) if lost and lost.has_photos else None
    for place, cost in enumerate(c for c in audit["costliest"] if c["points"] >= LEAST_COST):
        photos = ""
        if threats and place < ILLUSTRATED:
            taken = lost.keep(blame.takes(threats, model.names.index(cost["name"])))
            photos = " ".join(map(_thumbnail, taken.names[:PHOTOS], taken.origins))
        cells = escape(cost["name"]), f"{cost['points']:.2f}", escape(", ".join(cost["takes_from"]))
        rows.append(f"\n<tr><td>{'<td>'.join(cells)}<div>{photos}</div>")
    pairs = [f"<li>{escape(a)} and {escape(b)}" for a, b in audit["synonyms"]] or ["<li>None"]
    title = f" {model.folder.resolve().name}" if model.folder else ""
    added = ""
    if isinstance(vocabulary, str | os.PathLike):
        added = f", with those of {Path(vocabulary).name}"
    subject = (
        f"The {model.method} classifier{title}, on {model.encoder.name or 'embeddings'}, has "
        f"{len(model.lexicon.classes):,} classes among {len(model.names):,} names{added}."
    )
    parts = {"subject": escape(subject), "rows": "".join(rows), "pairs": "\n".join(pairs)}
    parts["closed"] = with_interval(audit, "acc_c")
    parts["among_all"] = with_interval(audit, "acc_universe")
    parts["not_covered"] = escape(not_covered(audit))
    with replacing(path) as new:
        new.write_text(PAGE.format(**audit, **parts, least=LEAST_COST), "utf-8")


def _thumbnail(name: str, photo: Photo) -> str:
    image = read_image(photo)
    file = io.BytesIO()
    image.thumbnail((112, 112))
    image.save(file, "JPEG")
    data = base64.b64encode(file.getvalue()).decode()
    name = escape(name)
    return f'<img src="data:image/jpeg;base64,{data}" alt="{name}" title="{name}">'
