"""The commands and their flags. The book's page of commands is generated from this parser."""

import argparse
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, NoReturn

import vocabscale
from vocabscale.backbones.models import BACKBONE

Add = Callable[..., Any]  # a parser's `add_argument`

PHOTOS = "one folder of images per class, with or without train/ and test/"
MORE_NAMES = "open names to add, as a label file or an embeddings file"
MODELS = (
    "one of OpenAI's models, as ViT-B/16; a SigLIP or CLIP of transformers, as ORG/REPO or a "
    "folder; or an open_clip MODEL/TAG, MODEL/CHECKPOINT, hf-hub:ORG/REPO or local-dir:FOLDER "
    f"(default: {BACKBONE})"
)
TEMPLATES = (
    "the prompt, with {} for the name; repeat it for an ensemble; or a JSON file with a list of "
    'templates, or with each class\'s whole prompts (default: "a photo of a {}.")'
)
MOVED = "where the classifier's backbone is now, if it has moved"


def tune(add: Add) -> None:
    """Tune a classifier on your photos that stays accurate among more names."""
    add("folder", metavar="FOLDER", help=f"{PHOTOS}; an embeddings file; or a list of classes")
    add("--out", metavar="DIR", help="where to save it; required unless the method is `all`")
    add("--vocabulary", metavar="FILE", help=MORE_NAMES)
    add("--backbone", help=MODELS)
    _tuning(add, "gated", "25")
    add("--template", action="append", help=TEMPLATES)
    add("--epochs", type=int, help="the number of steps of a method that takes steps")
    add("--lr", type=float, help="their size")
    text = "gtma: fit to purified patches, and not to pooled features (default: no)"
    add("--purify", action=argparse.BooleanOptionalAction, help=text)
    add("--seed", type=int, help="for all random choices (default: 0)")
    _words(add, rename=True)
    _layout(add)
    _scoring(add)


def predict(add: Add) -> None:
    """Name images with a saved classifier."""
    _saved(add)
    add("images", nargs="+", metavar="IMAGE", help="photos, folders of them, or embeddings files")
    add("--top-k", type=int, metavar="K", help="list the K best names")
    text = "give no name where nothing fits, which rejects about this share of the classes' images"
    add("--reject", type=float, metavar="PERCENT", help=text)
    add("--cache", action="store_true", help="keep the images' features in the cache")
    add("--vocabulary", metavar="FILE", help=MORE_NAMES)
    _words(add)
    _scoring(add)


def evaluate(add: Add) -> None:
    """Measure a saved classifier, or an embeddings file's zero-shot."""
    add("file", metavar="DIR_OR_NPZ", help="a saved classifier, or an embeddings file")
    add("images", nargs="?", metavar="FOLDER_OR_NPZ", help="labelled images, for a classifier")
    add("--backbone", help=MOVED)
    add("--vocabulary", metavar="FILE", help=MORE_NAMES)
    _words(add)
    _layout(add)
    _scoring(add)


def check(add: Add) -> None:
    """Measure what more names would cost a saved classifier."""
    _saved(add)
    add("--vocabulary", metavar="FILE", required=True, help=MORE_NAMES)
    text = "exit with status 3 past this cost, or if the images are too few to tell"
    add("--max-drop", type=float, metavar="POINTS", help=text)
    add("--images", metavar="FOLDER", help="labelled images to use, also of open classes")
    _words(add)
    _layout(add)
    _scoring(add)


def audit(add: Add) -> None:
    """List the names that take a classifier's images, and likely synonyms."""
    _saved(add)
    add("--vocabulary", metavar="FILE", help=MORE_NAMES)
    add("--images", metavar="FOLDER", help="labelled images to use, not the saved features")
    add("--csv", metavar="FILE", help="write the result as CSV too")
    add("--html", metavar="FILE", help="write a page too, with the photos that names take")
    _words(add)
    _layout(add)
    _scoring(add)


def update(add: Add) -> None:
    """Add or remove classes and names, and tune again."""
    _saved(add)
    add("--out", required=True, metavar="DIR2", help="where to save the result; it may be DIR")
    add("--add", metavar="FOLDER", help="more classes or photos, in any form that tune takes")
    add("--vocabulary", metavar="FILE", help=MORE_NAMES)
    add("--remove", action="append", metavar="NAME", help="a class or open name; repeatable")
    _tuning(add, "as before", "as before")
    _words(add, rename=True)
    _layout(add)
    _scoring(add)


def forecast(add: Add) -> None:
    """Fit the scaling law, and forecast accuracy at any vocabulary size."""
    add("file", nargs="+", metavar="DIR_OR_NPZ", help="saved classifiers, or embeddings files")
    add("--size", type=int, metavar="N", help="the number of open names to forecast for")
    add("--plot", metavar="FILE", help="draw the curves in one .pdf, .svg or .png file")
    add("--seed", type=int, help="for the draws behind the interval (default: 0)")
    _scoring(add)


def names(add: Add) -> None:
    """Show how a label file or a folder of photos is read."""
    add("path", metavar="PATH", help="a label file, or a folder of photos")
    _words(add, rename=True)
    _layout(add)
    add("--json", action="store_true", help="print JSON only")


def encode(add: Add) -> None:
    """Write the embeddings file of a folder of photos."""
    add("folder", metavar="FOLDER", help=PHOTOS)
    add("--out", required=True, metavar="FILE.npz", help="the embeddings file to write")
    add("--vocabulary", metavar="FILE", help="open names, as a label file")
    add("--backbone", help=MODELS)
    add("--template", action="append", help=TEMPLATES)
    add("--groups", metavar="FILE", help="a CSV file of class,group (default: FOLDER/groups.csv)")
    add("--quantise", action="store_true", help="store image features as int8")
    _words(add, rename=True)
    _layout(add)
    add("--device", help="cpu, cuda, cuda:1 ... (default: CUDA if there is one)")


def run(add: Add) -> None:
    """Execute one of the book's notebooks."""
    add("notebook", metavar="NOTEBOOK", help="its name, or the path of a .py or .ipynb file")
    add("--out", metavar="FILE.ipynb", help="default: NOTEBOOK.ipynb in the current folder")
    _parameters(add)


def fit(add: Add) -> None:
    """Compute the fits that the book's notebooks lack, without showing them."""
    add("notebooks", nargs="*", metavar="NOTEBOOK", help="their names (default: all)")
    text = "only say how many fits are missing, and about how long they take"
    add("--dry-run", action="store_true", help=text)
    _parameters(add)


def _saved(add: Add) -> None:
    add("classifier", metavar="DIR", help="a folder written by tune or update")
    add("--backbone", help=MOVED)


def _tuning(add: Add, method: str, share: str) -> None:
    text = "gated, prototype, probe, adapter, svft-direct, svft, gtma or zero-shot; all compares"
    add("--method", type=str.lower, metavar="M", help=f"{text} them (default: {method})")
    text = f"set the margin for traffic of which your classes are this share (default: {share})"
    add("--share", type=float, metavar="PERCENT", help=text)
    text = "set it instead so that open names cost your classes at most this; 100 sets none"
    add("--max-drop", type=float, metavar="POINTS", help=text)
    text = "keep within that drop with this probability, such as 0.9, and not on average"
    add("--confidence", type=float, metavar="P", help=text)
    add("--force", action="store_true", help="replace a classifier even if something of it is lost")


def _words(add: Add, rename: bool = False) -> None:
    add("--column", help="the label file's column, by header or number, or its JSON or YAML key")
    text = "whether the numbers in names such as '1 otter' are kept, or dropped as ids"
    add("--numbers", choices=("keep", "drop"), help=text)
    if rename:
        add("--rename", metavar="FILE", help="a CSV file of folder,name: better words for prompts")


def _layout(add: Add) -> None:
    add("--labels", metavar="TABLE", help="a table of each photo's class, or CoOp's file of splits")
    add("--label-column", metavar="COLUMN", help="its column of classes, by header or number")
    text = "which level of folders holds the classes; no table is then read"
    add("--class-folders", choices=("top", "inner"), help=text)


def _scoring(add: Add) -> None:
    add("--aliases", metavar="FILE", help="a CSV file of alias,name: names that count as one")
    add("--device", help="cpu, cuda, cuda:1 ... (default: CUDA if there is one)")
    add("--json", action="store_true", help="print JSON only")


def _parameters(add: Add) -> None:
    add("-p", nargs=2, action="append", dest="pairs", metavar=("NAME", "VALUE"), help="a parameter")
    add("-f", dest="file", metavar="FILE", help="parameters in a YAML or JSON file")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def parser() -> argparse.ArgumentParser:
    main = _Parser(prog="vocabscale", description=(vocabscale.__doc__ or "").split("\n")[0])
    main.add_argument("--version", action="version", version=version("vocabscale"))
    commands = main.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for each in (tune, predict, evaluate, check, audit, update, forecast, names, encode, run, fit):
        about: dict[str, Any] = {"help": each.__doc__, "description": each.__doc__}
        command = commands.add_parser(each.__name__, **about, argument_default=argparse.SUPPRESS)
        each(command.add_argument)
    return main
