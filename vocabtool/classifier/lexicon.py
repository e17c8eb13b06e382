"""A classifier's names, by kind, with their zero-shot embeddings and their aliases."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property

import torch
from torch import Tensor

from vocabscale.backbones.templates import Templates
from vocabscale.errors import InputError
from vocabscale.photo import StrPath
from vocabscale.words import key, plain
from vocabtool.files.names import read_pairs

Aliases = StrPath | Mapping[str, str]

# A name's distance from another is 1 - cosine, as a share of the other's median distance from all
# names, so that one threshold serves every backbone. A name whose last words are the other name,
# or the reverse, may be further. Both were chosen on ImageNet-1k's even-numbered synsets.
NEAR = 0.25
NEAR_IF_ENDS_ALIKE = 0.6


@dataclass(frozen=True, eq=False, kw_only=True)
class Lexicon:
    """The columns of a classifier's scores are `tuned`, `untuned` and `open`, in that order."""

    template: Templates
    tuned: dict[str, str] = field(default_factory=dict)  # the classes with photos, and their words
    untuned: dict[str, str] = field(default_factory=dict)  # the classes without
    open: list[str] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)  # the name that each stands for
    text: Tensor  # (names, d), unit
    doubtful: bool = False  # encoded by a release that misread names for its backbone

    @cached_property
    def classes(self) -> dict[str, str]:
        return self.tuned | self.untuned

    @cached_property
    def names(self) -> list[str]:
        return [*self.classes, *self.open]

    @property
    def words(self) -> list[str]:
        return [*self.classes.values(), *self.open]

    @cached_property
    def column(self) -> dict[str, int]:
        """Each name's column, by the `key` of the name or of a class's words."""
        spellings = [*enumerate(self.classes.values()), *enumerate(self.names)]
        return {key(spelling): column for column, spelling in spellings}

    @cached_property
    def owner(self) -> Tensor:
        """(names,): the column that each name counts as. That is its own, unless it is an alias."""
        return owners(self.names, self.aliases).to(self.text.device)

    @cached_property
    def stands_for(self) -> dict[str, str]:
        """The name that each alias stands for, by the alias's `key`."""
        return {key(alias): name for alias, name in self.aliases.items()}

    def scoring_for(self, count: int) -> Tensor:
        """(names,): flags the first `count` names and their aliases."""
        return (self.owner < count).index_fill(0, torch.arange(count).to(self.owner), True)

    def meant(self, spelling: str) -> str | None:
        """The name that this is a spelling or an alias of."""
        column = self.column.get(key(self.stands_for.get(key(spelling), spelling)))
        return None if column is None else self.names[column]

    def extended(self, names: list[str], text: Tensor) -> "Lexicon":
        """A copy with these further open names."""
        if not names:
            return self
        return replace(self, open=self.open + names, text=torch.cat([self.text, text]))

    def without(self, spelling: str) -> "Lexicon":
        """A copy without one name, and without the aliases that involve it."""
        if key(spelling) not in self.column:
            close = get_close_matches(spelling, self.names, 1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            raise InputError(f"Cannot remove {spelling!r}: the classifier has no such name.{hint}")
        gone = self.names[self.column[key(spelling)]]
        return replace(
            self,
            tuned={name: words for name, words in self.tuned.items() if name != gone},
            untuned={name: words for name, words in self.untuned.items() if name != gone},
            open=[name for name in self.open if name != gone],
            aliases={a: b for a, b in self.aliases.items() if key(gone) not in (key(a), key(b))},
            text=self.text[[name != gone for name in self.names]],
        )

    def synonyms(self, columns: Sequence[int]) -> list[tuple[int, int]]:
        """Pairs of one of these columns and another, which probably mean the same."""
        words = self.words
        stems = dict[str, list[int]]()
        for column, name in enumerate(words):
            stems.setdefault(_stem(name), []).append(column)
        pairs = {(a, b) for a in columns for b in stems[_stem(words[a])]}
        for start in range(0, len(columns), 64):
            part = list(columns[start : start + 64])
            distance = 1 - self.text[part] @ self.text.T
            distance /= distance.median(1, keepdim=True).values
            pairs |= {(part[row], b) for row, b in (distance < NEAR).nonzero().tolist()}
            further = (distance < NEAR_IF_ENDS_ALIKE).nonzero().tolist()
            pairs |= {(part[i], b) for i, b in further if _end_alike(words[part[i]], words[b])}
        owner = self.owner.tolist()
        return sorted((a, b) for a, b in pairs if owner[a] != owner[b])


def read_aliases(aliases: Aliases | None, earlier: Mapping[str, str]) -> dict[str, str]:
    """The name that each alias stands for. A later spelling of an alias replaces an earlier one."""
    if aliases is not None and not isinstance(aliases, Mapping):
        aliases = read_pairs(aliases, "alias", "name", spelled=True)
    given = [*earlier.items(), *(aliases or {}).items()]
    pairs = {key(alias): (alias, name) for alias, name in given if key(alias) != key(name)}
    if chained := [name for _, name in pairs.values() if key(name) in pairs]:
        raise InputError(f"{chained[0]!r} is an alias, so it cannot have aliases of its own.")
    return dict(pairs.values())


def owners(names: Sequence[str], aliases: Mapping[str, str]) -> Tensor:
    """For each name, the number of the name that it counts as."""
    owner = torch.arange(len(names))
    number = {key(name): i for i, name in enumerate(names)} if aliases else {}
    for alias, name in aliases.items():
        if key(name) not in number:
            raise InputError(f"The aliases point to {name!r}, which is not one of the names.")
        if key(alias) in number:
            owner[number[key(alias)]] = number[key(name)]
    return owner


def _stem(name: str) -> str:
    """What an English noun shares with its regular plural."""
    return re.sub(r"(?:ies|y|ie)$", "i", key(name)).removesuffix("s").removesuffix("e")


def _end_alike(first: str, second: str) -> bool:
    short, long = sorted((plain(name).lower().split() for name in (first, second)), key=len)
    return long[-len(short) :] == short
