"""A user's names as a backbone sees them."""

import re
import string
from collections.abc import Mapping, Sequence

from vocabscale.backbones.backbone import Backbone
from vocabscale.backbones.templates import TEMPLATE, Templates, general, own_prompts
from vocabscale.errors import InputError, log
from vocabscale.words import distinct, key, plain


def prompt_words(backbone: Backbone, names: Sequence[str]) -> list[str]:
    """What stands for each of a user's names in this backbone's prompts."""
    words = [plain(name) for name in names]
    if not backbone.deletes_punctuation:
        return words
    # It would read "Black-capped" as "blackcapped".
    return [" ".join(re.sub(r"[-/\u2010-\u2015]", " ", name).split()) for name in words]


def open_names(
    backbone: Backbone, targets: Sequence[str], names: Sequence[str], template: Templates = TEMPLATE
) -> list[str]:
    """The names that differ from the targets and from each other, also once they are tokenised.

    Two names with the same tokens would tie on every image. Such targets are an error, and so is
    a target that a map of whole prompts lacks.
    """
    target_words = prompt_words(backbone, targets)
    described = own_prompts(template, target_words)
    if isinstance(template, Mapping) and len(described) < len(targets):
        lacking = [name for i, name in enumerate(targets) if i not in described]
        raise InputError(f"The map of prompts has none for the classes {lacking[:5]}.")
    taken: dict[object, str] = {}
    tokens = backbone.token_keys(target_words, general(template)[0])
    for name, ids in zip(targets, tokens, strict=True):
        if twin := taken.get(ids) or taken.get(key(name)):
            raise InputError(
                f"The classes {twin!r} and {name!r} are the same name to {backbone.name}, or are "
                "in characters that it cannot read. Merge them, or give them other words with "
                "--rename."
            )
        taken[ids] = taken[key(name)] = name
    others = distinct(names, targets)
    words = dict(zip(others, prompt_words(backbone, others), strict=True))
    if backbone.deletes_punctuation:  # nothing would be left of "?"
        words = {name: w for name, w in words.items() if w.strip(string.punctuation + " ")}
    kept: dict[bytes, str] = {}
    tokens = backbone.token_keys(list(words.values()), general(template)[0])
    for name, ids in zip(words, tokens, strict=True):
        if ids not in taken:
            kept.setdefault(ids, name)
    if len(kept) < len(names):
        log.info("Left out %d names that repeat a class or another name.", len(names) - len(kept))
    if not all(name.isascii() for name in targets):
        log.info("Some class names are not plain English; zero-shot may be weak on them.")
    return list(kept.values())
