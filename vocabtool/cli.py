"""Running a command. Nothing heavy is imported until it is needed."""

import gc
import io
import json
import logging
import os
import re
import sys
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import vocabscale
from vocabscale.errors import InputError, log
from vocabtool import tables
from vocabtool.arguments import parser

NOT_PASSED = 3  # the exit status of `check`
# torch raises RuntimeError for a failed allocation, in the words of each device's allocator.
NO_MEMORY = re.compile(r"out of memory|allocate memory|not enough memory|alloc_failed|bad_alloc")

Options = dict[str, Any]


def _taken(options: Options, *names: str) -> Options:
    """Remove these options, and return those of them that were given."""
    return {name: options.pop(name) for name in names if name in options}


def _load(folder: str, options: Options) -> Any:
    return vocabscale.Classifier.load(folder, **_taken(options, "backbone", "device"))


def _load_with_names(folder: str, options: Options) -> Any:
    """The saved classifier, with the names and aliases that the options add for this run."""
    saved = _load(folder, options)
    larger = saved.with_names(options.pop("vocabulary", []), **_taken(options, "column", "numbers"))
    if larger.aim.max_drop != saved.aim.max_drop:
        log.info("The margin was set without these names, so it promises nothing: see update.")
    return larger.with_aliases(options.pop("aliases", None))


def _tune(out: str | None = None, force: bool = False, **options: Any) -> dict[str, Any]:
    """Run `tune` or `update`. Updates of one folder take turns, each building on the last."""
    if out is None and options.get("method") != "all":
        raise InputError("Say where to save the classifier, with --out DIR.")
    if out is None:
        return {"saved": None, **vocabscale.tune(**options).report}
    from vocabtool.classifier import saved

    folder = Path(out)
    with saved.locked(folder) if saved.weights_in(folder) else nullcontext():
        if "classifier" in options:
            classifier = vocabscale.update(_load(options.pop("classifier"), options), **options)
        else:
            classifier = vocabscale.tune(**options)
        classifier.save(folder, force=force)
    return {"saved": out, **classifier.report}


def _needs_notebooks() -> None:
    for module in ("ipykernel", "jupytext", "myst_nb", "pandas", "papermill"):
        if not find_spec(module):
            raise InputError(
                f"Running notebooks needs the extra vocabscale[notebooks] ({module} is missing). "
                'Install it from where you installed vocabscale: pip install ".[notebooks]".'
            )


def _result(command: str, options: Options) -> Any:
    """What the command has to show, or None."""
    if layout := _taken(options, "labels", "label_column", "class_folders"):
        folder = next((name for name in ("folder", "add", "images", "path") if name in options), "")
        if not folder:
            raise InputError(
                "--labels, --label-column and --class-folders need a folder of photos."
            )
        options[folder] = vocabscale.Photos(options[folder], **layout)
    pairs = options.get("pairs", [])
    match command:
        case "run":
            _needs_notebooks()
            from vocablab.execute import execute

            out = execute(options["notebook"], pairs, options.get("file"), options.get("out"))
            return print(f"Wrote {out}")
        case "fit":
            _needs_notebooks()
            from vocablab.notebooks import fit_notebooks

            names = options.get("notebooks", [])
            return fit_notebooks(names, pairs, options.get("file"), "dry_run" in options)
        case "names":
            from vocabtool.files.folders import list_names

            return list_names(**options)
        case "encode":
            vocabscale.encode(**options)
            return print(f"Wrote {options['out']}")
        case "tune" | "update":
            return _tune(**options)
        case "predict":
            from tqdm import tqdm

            classifier = _load_with_names(options.pop("classifier"), options)
            results = classifier.predictions(**options)
            return list(tqdm(results, "Naming images", delay=2, leave=False))
        case "check" | "audit":
            options["classifier"] = _load(options["classifier"], options)
        case "forecast" if len(options["file"]) == 1:
            options["file"] = options["file"][0]
        case "evaluate" if Path(options["file"]).is_dir():
            options["file"] = _load_with_names(options["file"], options)
        case "evaluate" if options.keys() & {"backbone", "vocabulary", "column", "numbers"}:
            raise InputError("--backbone and a vocabulary are for a saved classifier.")
    return getattr(vocabscale, command)(**options)


def _show(command: str, result: Any, as_json: bool) -> None:
    if as_json:
        text = "\n".join(map(json.dumps, result if command == "predict" else [result]))
    else:
        text = getattr(tables, command)(result)
    print(text, flush=True)
    if command == "check" and result["passed"] is False:
        sys.exit(NOT_PASSED)
    if command == "predict" and (errors := [row["error"] for row in result if "error" in row]):
        raise InputError(f"{len(errors)} of {len(result)} images have no name. {errors[0]}")


def prepare_process() -> None:
    """Set up the process, and so its kernels. OpenMP reads its settings once, on import."""
    # By default a thread that waits for another spins, on a core that the other may need.
    if not os.environ.keys() & {"OMP_WAIT_POLICY", "GOMP_SPINCOUNT", "KMP_BLOCKTIME"}:
        os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
    gc.set_threshold(100_000)  # at the default, a fifth of the imports' time goes to collecting


def main(arguments: list[str] | None = None) -> None:
    prepare_process()
    options = vars(parser().parse_args(arguments))
    command = options.pop("command")
    as_json = options.pop("json", False)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a name's characters
        sys.stdout.reconfigure(errors="backslashreplace")
    log.handlers = [logging.StreamHandler()]
    log.propagate = False
    log.setLevel(logging.INFO)
    try:
        if (result := _result(command, options)) is not None:
            _show(command, result, as_json)
    except (InputError, OSError) as error:
        sys.exit(f"vocabscale: {error}")
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not NO_MEMORY.search(str(error).lower()):
            raise
        sys.exit(
            "vocabscale: There is not enough memory. Use fewer names or images, "
            "or --device cpu if it was a GPU's that ran out."
        )
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        log.handlers = []
        log.propagate = True
