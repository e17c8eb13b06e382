"""The reference pages: their examples run, and nothing public is left out of them."""

import doctest
import inspect
import pkgutil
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
PAGE = (BOOK / "api.md").read_text()


def on_the_page():
    """Each documented object, in the page's order."""
    for name, members in re.findall(r"auto\w+:: ([\w.]+).*(?:\n +:members: (.*))?", PAGE):
        yield (found := pkgutil.resolve_name(name))
        yield from (getattr(found, member) for member in members.split(", ") if member)


PUBLIC = [each for each in on_the_page() if not inspect.isclass(each)]
DECIMAL = re.compile(r"\d+\.\d+")


def test_dir_lists_the_public_names_and_the_page_has_them_all():
    assert sorted(re.findall(r":: vocabscale\.(\w+)(?![.\w])", PAGE)) == dir(vocabscale)


@pytest.mark.parametrize("function", PUBLIC, ids=lambda function: function.__name__)
def test_every_parameter_is_described(function):
    signature = inspect.signature(function)
    parameters = [name for name in signature.parameters if name != "self"]
    assert re.findall(r":param (\w+):", function.__doc__) == parameters
    assert (":returns:" in function.__doc__) == (signature.return_annotation is not None)


def test_the_python_examples_in_the_pages_order_with_only_the_pages_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, folder in enumerate(["photos", "more_photos"]):
        blotted(folder, ["heron", "otter", "robin"], 4, seed)
    shutil.copy("more_photos/otter/0.png", "new.png")
    names = {}
    for text in [PAGE.replace("```", ""), *(each.__doc__ for each in on_the_page())]:
        example = doctest.DocTestParser().get_doctest(text, names, "", None, 0)
        assert not doctest.DocTestRunner().run(example, clear_globs=False).failed, text
        names = example.globs
    assert all(">>>" in function.__doc__ for function in PUBLIC)


def test_the_page_on_your_own_method_works_as_printed(tmp_path, monkeypatch):
    page = (BOOK / "extending.md").read_text("utf-8")
    method, comparison = re.findall(r"(?s)```python\n(.*?)```", page)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("mine.py").write_text(method)
    exec(comparison, scope := {})
    mean = scope["rows"].groupby("method").acc_c.mean()
    assert len(scope["rows"]) == 12 and mean["Mine"] > mean["Zero-shot"]
    main(shlex.split(re.search(r"(?m)^vocabscale (.*)", page)[1]))
    for file in re.findall(r"`(svft-[\w.-]+)`", page):
        assert Path("paper", file).stat().st_size
    assert "Mine" in Path("paper/svft-table-1.tex").read_text("utf-8")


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
