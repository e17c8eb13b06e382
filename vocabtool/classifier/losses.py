"""What would be lost if one classifier were saved over another."""

import torch.nn.functional as F

from vocabscale.words import key
from vocabtool.classifier.state import State
from vocabtool.scores import chunk_width

SAME_PHOTO = 0.9999  # the least cosine of one photo's features when it is encoded again


def losses(old: State, new: State) -> list[str]:
    """A phrase for each kind of thing that only `old` has, apart from what was removed by name."""
    kept = {*map(key, new.names), *map(key, new.lexicon.aliases), *new.removed}
    names = [name for name in old.names if key(name) not in kept]
    aliases = [
        alias
        for alias, name in old.lexicon.aliases.items()
        if key(alias) not in new.lexicon.stands_for
        and new.removed.isdisjoint(map(key, (alias, name)))
    ]
    found = []
    if (name := _class_of_a_lost_photo(old, new)) is not None:
        found.append(f"photos (such as one of {name!r})")
    if names:
        found.append(f"{len(names):,} names (such as {names[0]!r})")
    if aliases:
        found.append(f"{len(aliases):,} aliases (such as {aliases[0]!r})")
    return found


def _class_of_a_lost_photo(old: State, new: State) -> str | None:
    """The class of the first photo of `old` whose feature `new` has in none of its classes."""
    present = {row.tobytes() for row in new.shots.feature.cpu().numpy()}
    features = old.shots.feature.cpu().numpy()
    unmatched = [
        number
        for number, name in enumerate(old.shots.names)
        if key(name) not in new.removed and features[number].tobytes() not in present
    ]
    if unmatched and (not new.shots or new.shots.feature.shape[1] != features.shape[1]):
        return old.shots.names[unmatched[0]]
    step = chunk_width(len(new.shots))
    for start in range(0, len(unmatched), step):
        part = old.shots.keep(unmatched[start : start + step])
        cosines = F.normalize(part.feature) @ F.normalize(new.shots.feature).T
        if lost := part.keep(cosines.amax(1) < SAME_PHOTO):
            return lost.names[0]
    return None
