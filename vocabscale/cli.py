"""The command line. Nothing heavy is imported until a command runs."""

import argparse
import io
import json
import logging
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn

import vocabscale
from vocabscale import tables
from vocabscale.defaults import BACKBONE, METHOD, METHODS
from vocabscale.files import InputError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="vocabscale", description=(vocabscale.__doc__ or "").split("\n")[0])
    parser.add_argument("--version", action="version", version=version("vocabscale"))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str) -> Any:
        return commands.add_parser(
            name, help=text, description=text, argument_default=argparse.SUPPRESS
        ).add_argument

    tune = command("tune", "Tune a classifier on your photos that stays accurate among more names.")
    predict = command("predict", "Name images with a saved classifier.")
    encode = command("encode", "Write the embeddings file of a folder of photos.")
    evaluate = command("evaluate", "Measure stability and extensibility from an embeddings file.")
    forecast = command("forecast", "Forecast accuracy at any vocabulary size.")
    run = command("run", "Execute one of the book's notebooks.")

    for add in (tune, encode):
        add("folder", help="one folder of images per class, with or without train/ and test/")
        add("--vocabulary", metavar="FILE", help="open names: one a line, or a CSV file")
        add(
            "--backbone",
            help="an open_clip MODEL/TAG, hf-hub:ORG/REPO, local-dir:FOLDER, stitched-vit, "
            f"stitched-resnet50 or stitched-resnet18 (default: {BACKBONE})",
        )
        add("--rename", metavar="FILE", help="a CSV file of folder,name: better words for prompts")
    tune("--out", required=True, metavar="DIR", help="where to save the classifier")
    tune("--method", choices=METHODS, type=str.lower, help=f"default: {METHOD}")
    tune(
        "--max-drop",
        type=float,
        metavar="POINTS",
        help="the most accuracy that the open names may cost (default: 5 for prototype, "
        "otherwise 100, which sets no margin)",
    )
    tune("--template", help='default: "a photo of a {}."')
    tune("--epochs", type=int, help="steps of svft or gtma")
    tune("--lr", type=float, help="step size of svft or gtma")
    tune("--no-purify", dest="purify", action="store_false", help="gtma: use pooled features")
    predict("classifier", metavar="DIR", help="a folder written by tune")
    predict("images", nargs="+", metavar="IMAGE", help="image files, or folders of them")
    predict("--top-k", type=int, default=1, metavar="K", help="list the K best names")
    predict("--vocabulary", metavar="FILE", help="more open names, added zero-shot")
    predict("--backbone", help="where the classifier's backbone is now, if it has moved")
    encode("--out", required=True, metavar="FILE.npz", help="the embeddings file to write")
    encode(
        "--groups", metavar="FILE", help="a CSV file of class,group (default: FOLDER/groups.csv)"
    )
    encode("--quantise", action="store_true", help="store image features as int8")
    for add in (evaluate, forecast):
        add("file", metavar="FILE.npz", help="image, label, text, names and, optionally, group")
    forecast("--size", type=int, required=True, metavar="N", help="the number of open names")
    for add in (tune, predict, encode):
        add("--column", help="the vocabulary's CSV column, by header or number")
    for add in (tune, forecast):
        add("--seed", type=int, help="default: 0")
    for add in (tune, predict, evaluate, forecast):
        add("--json", action="store_true", help="print JSON only")
    for add in (tune, predict, encode, evaluate, forecast):
        add("--device", help="cpu, cuda, cuda:1 ... (default: CUDA if there is one)")
    run("notebook", help="its name, such as svft")
    run("-p", nargs=2, action="append", dest="pairs", metavar=("NAME", "VALUE"), help="a parameter")
    run("-f", dest="file", metavar="FILE", help="parameters in a YAML or JSON file")
    run("--out", metavar="FILE.ipynb", help="default: NOTEBOOK.ipynb in the current folder")
    return parser


def _tune(out: str, **options: Any) -> dict[str, Any]:
    existing = next(path for path in (Path(out), *Path(out).parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"Cannot save the classifier in {out}: {existing} is a file.")
    classifier = vocabscale.tune(**options)
    classifier.save(out)
    return {"saved": out, **classifier.report, "max_drop": classifier.settings["max_drop"]}


def _predict(
    classifier: str,
    images: list[str],
    top_k: int,
    vocabulary: str | None = None,
    column: str | None = None,
    **options: Any,
) -> list[dict[str, Any]]:
    model = vocabscale.Classifier.load(classifier, **options)
    return (model.with_names(vocabulary, column) if vocabulary else model).predict(images, top_k)


def _run(**options: Any) -> None:
    for module in ("ipykernel", "jupytext", "myst_nb", "papermill", "seaborn"):
        if not find_spec(module):
            raise InputError(
                f"Running notebooks needs the extra vocabscale[notebooks] ({module} is missing). "
                'Install it from where you installed vocabscale: pip install ".[notebooks]".'
            )
    from vocabscale.lab.execute import execute

    print(f"Wrote {execute(**options)}")


def _dispatch(command: str, as_json: bool, options: dict[str, Any]) -> None:
    if command == "run":
        return _run(**options)
    if command == "encode":
        vocabscale.encode(**options)
        return print(f"Wrote {options['out']}")
    own: dict[str, Any] = {"tune": _tune, "predict": _predict}
    result = (own.get(command) or getattr(vocabscale, command))(**options)
    if as_json:
        print(*map(json.dumps, result if command == "predict" else [result]), sep="\n")
    else:
        print(getattr(tables, command)(result))


def main(arguments: list[str] | None = None) -> None:
    options = vars(_parser().parse_args(arguments))
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a name's characters
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("vocabscale")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    try:
        _dispatch(options.pop("command"), options.pop("json", False), options)
    except (InputError, OSError) as error:
        sys.exit(f"vocabscale: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
