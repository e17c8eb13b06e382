"""The sentences that are set around a name: one, an ensemble, or whole prompts for each name."""

from collections.abc import Mapping, Sequence
from typing import Any

from vocabscale.errors import InputError
from vocabscale.words import key, plain

TEMPLATE = "a photo of a {}."
Templates = str | Sequence[str] | Mapping[str, Sequence[str]]


def checked(template: Templates) -> Templates:
    """`template` in the form in which it is recorded and compared. A list of one is that one."""
    if isinstance(template, Mapping):
        return {name: _texts(prompts) for name, prompts in template.items()}
    templates = _texts(template)
    for each in templates:
        if each.count("{}") != 1:
            raise InputError(f"The template {each!r} must hold {{}} once, for the name.")
    return templates if len(templates) > 1 else templates[0]


def _texts(given: object) -> list[str]:
    texts: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if not texts or not all(isinstance(text, str) and text.strip() for text in texts):
        raise InputError(f"Templates and prompts must be text, or lists of it, not {given!r:.80}.")
    return texts


def general(template: Templates) -> list[str]:
    """The templates of a name that has no whole prompts of its own."""
    return [TEMPLATE] if isinstance(template, Mapping) else _texts(template)


def own_prompts(template: Templates, names: Sequence[str]) -> dict[int, Sequence[str]]:
    """The whole prompts that a map gives these names, by each name's number."""
    if not isinstance(template, Mapping):
        return {}
    given = {key(plain(name)): prompts for name, prompts in template.items()}
    return {i: given[key(name)] for i, name in enumerate(names) if key(name) in given}
