"""The reference pages: their examples run, and nothing public is left out of them."""

import doctest
import inspect
import re
import shlex
import shutil
from pathlib import Path

import pytest
from serving import blotted

import vocabscale
from vocabtool.arguments import parser
from vocabtool.cli import main

BOOK = Path(__file__).parents[1] / "book"
PUBLIC = [vocabscale.Problem.from_embeddings, vocabscale.Problem.from_photos]
PUBLIC += [getattr(vocabscale, name) for name in vocabscale.__all__ if name.islower()]
PUBLIC += [
    getattr(vocabscale.Classifier, name) for name in ("predict", "with_names", "save", "load")
]
DECIMAL = re.compile(r"\d+\.\d+")


def test_dir_lists_the_public_names_and_the_page_has_them_all():
    page = (BOOK / "api.md").read_text()
    assert sorted(re.findall(r":: vocabscale\.(\w+)", page)) == dir(vocabscale)


@pytest.mark.parametrize("function", PUBLIC, ids=lambda function: function.__name__)
def test_every_parameter_is_described(function):
    signature = inspect.signature(function)
    parameters = [name for name in signature.parameters if name != "self"]
    assert re.findall(r":param (\w+):", function.__doc__) == parameters
    assert (":returns:" in function.__doc__) == (signature.return_annotation is not None)


def test_the_python_examples(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("vocabtool.classifier.tuning.BACKBONE", tiny()[0])
    monkeypatch.setitem(vocabscale.encode.__kwdefaults__, "backbone", tiny()[0])
    for seed, folder in enumerate(["photos", "more_photos"]):
        blotted(folder, ["heron", "otter", "robin"], 8, seed)
    shutil.copy("more_photos/otter/0.png", "new.png")
    names = {"vocabscale": vocabscale, "backbone": tiny()[0]}
    for documented in [vocabscale.Classifier, *PUBLIC]:
        example = doctest.DocTestParser().get_doctest(documented.__doc__, names, "", None, 0)
        result = doctest.DocTestRunner().run(example, clear_globs=False)
        assert result.attempted and not result.failed, documented
        names = example.globs


def examples():
    """Each command on the page of commands, and the output that is shown for it."""
    page = (BOOK / "commands.md").read_text()
    return re.findall(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", page, re.MULTILINE)


def test_every_command_has_its_flags_and_an_example():
    commands = list(parser()._subparsers._group_actions[0].choices)
    assert re.findall(r":path: (\w+)", (BOOK / "commands.md").read_text()) == commands
    lines = [shlex.split(line)[1:] for line, _ in examples() if line.startswith("vocabscale")]
    assert {parser().parse_args(line).command for line in lines} == set(commands)


def flowers(source, folder):
    """The files that the page of commands starts from."""
    for place, split, classes, count in [
        ("photos", "train", ["sunflower", "oxeye daisy", "barbeton daisy"], 8),
        ("more_photos", "train", ["rose"], 4),
        ("test_photos", "test", ["sunflower", "oxeye daisy", "barbeton daisy", "gazania"], 3),
    ]:
        for name in classes:
            (folder / place / name).mkdir(parents=True)
            for file in sorted((source / "flowers102" / split / name).iterdir())[:count]:
                shutil.copy(file, folder / place / name)
    for name, kind in [("flower", "flowers102/test/sunflower"), ("bird", "birds150/test/FLAMINGO")]:
        shutil.copy(sorted((source / kind).iterdir())[-1], folder / f"{name}.webp")


def outputs(capsys):
    """What each command prints, for those that are quick; `cat` writes the file that it shows."""
    for line, shown in examples():
        program, *arguments = shlex.split(line)
        if program == "cat":
            Path(arguments[0]).write_text(shown)
        elif arguments[0] not in ("run", "fit"):
            try:
                main(arguments)
            except SystemExit as stop:
                assert stop.code == 3
            yield line, shown, capsys.readouterr().out


def test_the_commands_print_what_the_page_shows(source_data, tmp_path, monkeypatch, capsys):
    flowers(source_data, tmp_path)
    monkeypatch.chdir(tmp_path)
    for line, shown, printed in outputs(capsys):
        assert DECIMAL.sub("", printed).split() == DECIMAL.sub("", shown).split(), line
        new, old = ([float(x) for x in DECIMAL.findall(text)] for text in (printed, shown))
        assert new == pytest.approx(old, rel=0.05, abs=0.05), line
