"""What a vocabulary costs a classifier, from the features saved with it: `check` and `audit`."""

import math
from collections import Counter
from typing import Any

from vocabscale.errors import InputError
from vocabscale.metrics.openness import percent
from vocabscale.photo import StrPath
from vocabscale.tensors import without_autocast
from vocabtool.classifier import pages
from vocabtool.classifier.images import Source
from vocabtool.classifier.lexicon import Aliases, Lexicon
from vocabtool.classifier.model import Classifier, loaded
from vocabtool.classifier.trial import Trial
from vocabtool.files.names import Vocabulary
from vocabtool.intervals import interval

SAMPLE = 500  # open names that `check` searches for near-duplicates
UNSEEN = "Without images of open classes (--images), it cannot see what those classes lose."


@without_autocast()
def check(
    classifier: Classifier | StrPath,
    vocabulary: Vocabulary,
    *,
    max_drop: float | None = None,
    images: Source | None = None,
    aliases: Aliases | None = None,
    column: str | None = None,
    numbers: str | None = None,
) -> dict[str, Any]:
    """What would it cost to add these names, without calibrating again?

    :param classifier: A classifier, or the folder that it is saved in.
    :param vocabulary: The names: a list, a label file or an embeddings file. Those that the
        classifier has are passed over.
    :param max_drop: The accepted loss, in points.
    :param images: Labelled images, as for `evaluate`. By default the training images' saved
        features are used, each scored by a fit without it.
    :param aliases: Names that count as another: a mapping, or a CSV file of `alias,name`.
    :param column: The label file's column, by header or number.
    :param numbers: `keep` or `drop` the numbers in names such as `1 otter`.
    :returns: The classes' accuracy among all names `before` and `after`, their difference `drop`,
        whether the names `passed`, which is None without `max_drop`, the `reasons` if they did
        not, and the other keys of the command's JSON.

    >>> result = vocabscale.check(classifier, ["barn owl", "teapot"], max_drop=10)
    >>> result["new_names"], result["open_drop"]
    (2, None)
    """
    if max_drop is not None and not 0 <= max_drop <= 100:
        raise InputError(f"The largest accepted drop must lie between 0 and 100, not {max_drop}.")
    old = loaded(classifier)
    larger = old.with_names(vocabulary, column, numbers)
    trial = Trial.for_names(larger.with_aliases(aliases), images).needing_classes()
    own = trial.own
    names = trial.classifier.names
    before = trial.answers(len(old.names)) == trial.label
    after = trial.answer == trial.label
    lost = before & ~after
    others = ~own & (trial.label >= 0) & (trial.label < len(old.names))
    classes = trial.by_class(before=before, after=after)
    for row, label in zip(classes, trial.label[own].unique(), strict=True):
        takers = Counter(trial.answer[lost & (trial.label == label)].tolist())
        row["taken_by"] = [names[column] for column, _ in takers.most_common()]
    drop = percent(lost[own])
    distinct = int(trial.images.is_distinct[own].sum())
    _, drop_high = interval(drop, distinct, level=0.8)  # one-sided, that is 90%
    doubled, share = _near_duplicates(trial.classifier.lexicon, len(old.names))
    result = {
        "before": percent(before[own]),
        "after": percent(after[own]),
        "intervals": {"before": trial.interval(own, before), "after": trial.interval(own, after)},
        "uncovered": trial.uncovered(),
        "drop": drop,
        "drop_high": drop_high,
        "open_drop": percent(lost[others]) if others.any() else None,
        "images": int(own.sum()),
        "open_images": int(others.sum()),
        "new_names": len(larger.names) - len(old.names),
        "classes": classes,
        "costliest": trial.costliest(lost & own, 10),
        "near_duplicates": doubled,
        "duplicated": share,
        "unseen": None if others.any() else UNSEEN,
    }
    reasons = [] if max_drop is None or larger is old else _reasons(result, max_drop)
    return result | {"passed": None if max_drop is None else not reasons, "reasons": reasons}


def _reasons(result: dict[str, Any], max_drop: float) -> list[str]:
    """Why the names do not pass. A cost that cannot be ruled out counts as one."""
    reasons = []
    ceiling = max(2 * max_drop, 1)
    if result["drop"] > max_drop + 1e-9:
        reasons.append(f"Your classes lose more than {max_drop:g} points.")
    elif result["drop_high"] > ceiling:
        reasons.append(
            f"The images are too few to rule out a loss of {ceiling:g} points. That takes "
            f"{math.ceil(math.log(0.1, 1 - ceiling / 100))} distinct ones if none is lost."
        )
    if result["open_drop"] is None and result["duplicated"] > max_drop:
        reasons.append(
            f"{result['duplicated']:.1f}% of the open names get a near-duplicate, which may take "
            "their images. Declare them with --aliases, or measure it with --images."
        )
    elif (result["open_drop"] or 0) > max_drop + 1e-9:
        reasons.append(f"The open classes lose more than {max_drop:g} points.")
    return reasons


def _near_duplicates(lexicon: Lexicon, known: int) -> tuple[list[list[str]], float]:
    """Pairs of an open name and a new one, and the percentage of the open names that has one."""
    columns = range(len(lexicon.classes), known)
    sample = columns[:: math.ceil(len(columns) / SAMPLE) or 1]
    pairs = [(a, b) for a, b in lexicon.synonyms(sample) if b >= known]
    share = 100 * len({a for a, _ in pairs}) / max(len(sample), 1)
    return [[lexicon.names[a], lexicon.names[b]] for a, b in pairs], share


@without_autocast()
def audit(
    classifier: Classifier | StrPath,
    vocabulary: Vocabulary | None = None,
    *,
    images: Source | None = None,
    aliases: Aliases | None = None,
    csv: StrPath | None = None,
    html: StrPath | None = None,
    column: str | None = None,
    numbers: str | None = None,
) -> dict[str, Any]:
    """Find every open name that takes images from a class, and likely synonyms of the classes.

    :param classifier: A classifier, or the folder that it is saved in.
    :param vocabulary: Further names to audit with its own: a list, a label file or an embeddings
        file.
    :param images: Labelled images to use in place of the saved features, as for `evaluate`.
    :param aliases: Names that count as another: a mapping, or a CSV file of `alias,name`.
    :param csv: Write the result to this CSV file too.
    :param html: Write it to this page too, with the photos of `images` that each name takes.
    :param column: The label file's column, by header or number.
    :param numbers: `keep` or `drop` the numbers in names such as `1 otter`.
    :returns: `acc_c`, `acc_universe` and the number of `images`; `costliest`, each name with the
        `points` that it costs and the classes that it `takes_from`; and `synonyms`, a list of
        pairs of a class and another name.

    >>> vocabscale.audit(classifier, ["otters", "barn owl"])["synonyms"]
    [['otter', 'otters']]
    """
    pages.check_destination(csv)
    pages.check_destination(html)
    model = loaded(classifier).with_names(vocabulary, column, numbers).with_aliases(aliases)
    model.held_out_logits()  # refuses version 1
    trial = Trial.for_names(model, images).needing_classes()
    pairs = model.lexicon.synonyms(range(len(model.lexicon.classes)))
    unordered = sorted({(min(pair), max(pair)) for pair in pairs})
    figures = trial.figures()
    result = {
        "acc_c": figures["acc_c"],
        "acc_universe": figures["acc_universe"],
        "intervals": figures["intervals"],
        "images": int(trial.own.sum()),
        "uncovered": trial.uncovered(),
        "costliest": trial.costliest(trial.lost, len(model.names)),
        "synonyms": [[model.names[a], model.names[b]] for a, b in unordered],
    }
    if csv:
        pages.write_csv(csv, result)
    if html:
        pages.write_html(html, result, trial, vocabulary)
    return result
