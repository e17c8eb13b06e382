"""One name: the words that stand for it in a prompt, and what all its spellings share."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

WORDNET = r"n\d{8}"
CAMEL = re.compile(r"(?!(?:Mc|De|Di|La|Le|Wi)[A-Z])(?:[A-Z]|[a-z]{2})[a-z]+(?:[A-Z][a-z]+)+")
PUNCTUATION = str.maketrans("_‘’“”‐‑‒–—―−", " ''\"\"-------", "\u200b\ufeff")
# The sign in `A-` or `-1`, the gap in `1-2`, and the mark in `12"` all tell names apart.
TELLING = r"(?<=\w)-(?!\w)|(?<!\w)-(?=\d)|(?<=\d)[\s-](?=\d)|(?<=\d)['\"](?!\w)"
SPACING = re.compile(rf"({TELLING})|[\s'\"-]")


def plain(name: str) -> str:
    """The words that go into a prompt: `oak_tree` as `oak tree`, `SeaLake` as `Sea Lake`."""
    name = looked_up(name)
    if CAMEL.fullmatch(name):
        name = re.sub(r"(?=[A-Z])", " ", name)
    return " ".join(unicodedata.normalize("NFC", name).replace("_", " ").split())


def key(name: str) -> str:
    """What spellings of one name share: `Granny-Smith`, `granny smith`, `GRANNY_SMITH`."""
    folded = unicodedata.normalize("NFKC", name).casefold().translate(PUNCTUATION)
    return SPACING.sub(lambda match: (match[1] or "").replace(" ", "-"), folded)


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The first spelling of each name that is not already taken."""
    first = dict.fromkeys(["", *map(key, taken)], "")
    for name in names:
        first.setdefault(key(name), name)
    return [name for name in first.values() if name]


def looked_up(name: str) -> str:
    """The name that an ImageNet id such as `n02980441` stands for. Other names stay."""
    if re.fullmatch(WORDNET, name):
        return _lemmas().get(name, name).split(", ")[0]
    return name


def synsets(subset: str = "imagenet21k_goog") -> list[list[str]]:
    """For each class of that part of ImageNet, its name and then its synonyms."""
    return [_lemmas()[number].split(", ") for number in _timm_lines(f"{subset}_synsets.txt")]


@cache
def _lemmas() -> dict[str, str]:
    return dict(line.split("\t") for line in _timm_lines("imagenet_synset_to_lemma.txt"))


def _timm_lines(name: str) -> list[str]:
    """One of timm's tables of WordNet, read as a file, since importing timm takes seconds."""
    file = distribution("timm").locate_file(f"timm/data/_info/{name}")
    return Path(str(file)).read_text("utf-8").splitlines()
