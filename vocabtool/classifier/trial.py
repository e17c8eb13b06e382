"""How a classifier does on labelled images, and which names take them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from vocabscale.errors import InputError, log
from vocabscale.metrics.openness import percent
from vocabscale.metrics.threats import Threats
from vocabtool import blame
from vocabtool.classifier.images import Images, Source, read_images
from vocabtool.classifier.lexicon import Lexicon
from vocabtool.classifier.model import Classifier
from vocabtool.files.folders import check_spelling, class_words
from vocabtool.gated.copies import repeated_shots
from vocabtool.gated.held_out import usable_shots
from vocabtool.intervals import interval

ROUNDING = 1e-3  # a held-out shot may tie at the margin, and counts as lost
NARROW = (
    "%d images are of classes whose photos are all nearly alike. They cannot be held out, so new "
    "photos of those classes may lose more."
)


@dataclass(frozen=True, eq=False)
class Trial:
    classifier: Classifier
    images: Images  # their classes are spelled as the classifier spells them
    class_logits: Tensor  # (images, classes), from fits that saw no near-copy of the image

    @classmethod
    def of(cls, classifier: Classifier, source: Source | None) -> "Trial":
        """The trial on a source's test images, or else on the classifier's held-out shots."""
        if source is None:
            trial = cls.held_out(classifier).known()
            problem = (
                "No class has two photos that are not near-copies. Add some with `update --add`."
            )
        else:
            first, test = read_images(source, classifier.encoder)
            images = respelled(test or first, classifier.lexicon).encoded(classifier.encoder)
            trial = cls.on(classifier, images.distinct())
            problem = "All these images were tuned on, and none could be held out."
        if not trial.images:
            raise InputError(problem)
        return trial

    @classmethod
    def unseen(cls, classifier: Classifier, images: Images) -> "Trial":
        """The trial on images that the classifier was not tuned on."""
        feature = images.feature.reshape(len(images), classifier.lexicon.text.shape[1])
        return cls(classifier, images, classifier.class_logits(feature))

    @classmethod
    def held_out(cls, classifier: Classifier) -> "Trial":
        """The trial on the shots. One that could not be held out has logits of NaN."""
        held = classifier.held_out_logits() - classifier.margin.value - ROUNDING
        if classifier.lexicon.untuned:
            plain = cls.unseen(classifier, classifier.shots).class_logits
            held = torch.cat([held, plain[:, held.shape[1] :]], 1)
        return cls(classifier, classifier.shots, held)

    @classmethod
    def for_names(cls, classifier: Classifier, source: Source | None) -> "Trial":
        """The trial that measures what further names cost.

        It is that of `of`, but a class whose shots are all one burst is scored as it was tuned.
        Leaving the class out would hide the names that take its images.
        """
        shots = classifier.shots
        if source is None and shots:
            held = cls.held_out(classifier).class_logits
            narrow = held[:, 0].isnan() & usable_shots(shots.label)
            if narrow.any():
                log.warning(NARROW, narrow.sum())
                logits = classifier.class_logits(shots.feature).where(narrow[:, None], held)
                return cls(classifier, shots, logits).known()
        return cls.of(classifier, source)

    @classmethod
    def on(cls, classifier: Classifier, images: Images) -> "Trial":
        """The trial on any images. A near-copy of a shot is scored by a fit without that shot."""
        trial = cls.unseen(classifier, images)
        count = len(classifier.shots)
        both = classifier.shots + images
        feature, label = both.feature, both.label
        shot = repeated_shots(feature[:count], label[:count], feature[count:], label[count:])
        seen = shot >= 0
        if seen.any():
            log.warning("%d images nearly repeat a training image, and are held out.", seen.sum())
            tuned_on = classifier.class_logits(classifier.shots.feature[shot[seen]])
            trial.class_logits[seen] += cls.held_out(classifier).class_logits[shot[seen]] - tuned_on
        return trial.known()

    def known(self) -> "Trial":
        """The trial without the images that have no logits, since they could not be held out."""
        return self.keep(self.class_logits.isfinite().all(1))

    @cached_property
    def label(self) -> Tensor:
        """(images,): the column of each image's name, or -1 if the classifier lacks it."""
        lexicon = self.classifier.lexicon
        column = dict(zip(lexicon.names, lexicon.owner.tolist(), strict=True))
        return lexicon.owner.new_tensor([column.get(name, -1) for name in self.images.names])

    @cached_property
    def own(self) -> Tensor:
        """Flags the images of the classes."""
        return (self.label >= 0) & (self.label < len(self.classifier.lexicon.classes))

    @cached_property
    def answer(self) -> Tensor:
        """(images,): the column of the best of all names."""
        return self.answers(len(self.classifier.names))

    @cached_property
    def closed(self) -> Tensor:
        """Flags the images that are named rightly among the classes alone."""
        return self.answers(len(self.classifier.lexicon.classes)) == self.label

    @property
    def lost(self) -> Tensor:
        """Flags the classes' images that are right among the classes, and go to an open name."""
        return self.own & self.closed & (self.answer != self.label)

    def needing_classes(self) -> "Trial":
        """The trial itself, if it has an image of one of the classes."""
        if not self.own.any():
            raise InputError(f"No image is of a class, such as {self.classifier.names[0]!r}.")
        return self

    def keep(self, rows: Tensor) -> "Trial":
        return Trial(self.classifier, self.images.keep(rows), self.class_logits[rows])

    def scores(self, among: Tensor | None = None) -> Iterator[Tensor]:
        """The classes' logits, and then in chunks those of the other names that `among` flags."""
        yield self.class_logits
        yield from self.classifier.open_logits(self.images.feature, among)

    def answers(self, count: int) -> Tensor:
        """(images,): the best of the first `count` names, for which their aliases score too."""
        owner = self.classifier.lexicon.owner
        among = self.classifier.lexicon.scoring_for(count)
        start = 0
        bests = []
        places = []
        for part in self.scores(None if among.all() else among):
            best, place = part.max(1)
            bests.append(best)
            places.append(place + start)
            start += part.shape[1]
        chunk = torch.stack(bests).argmax(0, keepdim=True)
        return owner[among][torch.stack(places).gather(0, chunk)[0]]

    def threats(self, rows: Tensor) -> Threats:
        """What the open names do to these images of the classes."""
        trial = self.keep(rows)
        lexicon = self.classifier.lexicon
        is_class = lexicon.owner < len(lexicon.classes)
        among = lexicon.scoring_for(len(lexicon.classes))
        own = lexicon.owner[among] == trial.label[:, None]
        true = torch.cat(list(trial.scores(among)), 1).where(own, -torch.inf).amax(1)
        chunks = without_aliases(trial.scores(), trial.label, lexicon.owner)
        return Threats.of_chunks(chunks, true, trial.label, (~is_class).long())

    def costliest(self, lost: Tensor, count: int = 5) -> list[dict[str, Any]]:
        """The names that take the `lost` images, in points of all the classes' images."""
        if not lost.any():
            return []
        costs = blame.costliest(self.threats(lost), self.classifier.names, count)
        return [cost | {"points": cost["points"] * percent(lost[self.own]) / 100} for cost in costs]

    def flags(self) -> dict[str, Tensor]:
        """For each figure, the images that it is about, and among them those that count."""
        captured = self.answer < len(self.classifier.lexicon.classes)
        return {
            "acc_c": torch.stack([self.own, self.closed]),
            "acc_universe": torch.stack([self.own, self.answer == self.label]),
            "acc_open": torch.stack([~self.own & (self.label >= 0), self.answer == self.label]),
            "capture": torch.stack([~self.own, captured]),
        }

    def interval(self, rows: Tensor, hit: Tensor) -> list[float]:
        """The 90% interval for the percentage of the flagged `rows` that are a `hit`."""
        return interval(percent(hit[rows]), int(self.images.is_distinct[rows].sum()))

    def figures(self) -> dict[str, Any]:
        """Each figure, or None if no image bears on it, and their `intervals`."""
        measured = {name: pair for name, pair in self.flags().items() if pair[0].any()}
        figures: dict[str, Any] = dict.fromkeys(self.flags())
        figures |= {name: percent(hit[rows]) for name, (rows, hit) in measured.items()}
        return figures | {"intervals": {name: self.interval(*p) for name, p in measured.items()}}

    def uncovered(self) -> list[str]:
        """The classes of which the trial has no image."""
        present = set(self.label.tolist())
        owner = self.classifier.lexicon.owner.tolist()
        classes = enumerate(self.classifier.lexicon.classes)
        return [name for column, name in classes if owner[column] not in present]

    def by_class(self, **flags: Tensor) -> list[dict[str, Any]]:
        """Each class's number of images, and the percentage and interval of each flag."""
        found = []
        for column in self.label[self.own].unique().tolist():
            rows = self.label == column
            row = {"name": self.classifier.names[column], "images": int(rows.sum())}
            row |= {title: percent(flag[rows]) for title, flag in flags.items()}
            row["intervals"] = {title: self.interval(rows, flag) for title, flag in flags.items()}
            found.append(row)
        return found

    def confusions(self, count: int = 5) -> list[dict[str, Any]]:
        """The commonest mistakes of each kind that involves a class."""
        names = self.classifier.names
        classes = self.classifier.lexicon.classes
        given = [names[column] for column in self.answer.tolist()]
        totals = Counter(self.images.names)
        pairs = Counter(zip(self.images.names, given, strict=True))
        found: dict[str, list[dict[str, Any]]] = {}
        for (name, answer), images in pairs.most_common():
            if name == answer or not (name in classes or answer in classes):
                continue
            kind = "mixed" if name in classes else "captured"
            if answer not in classes:
                kind = "lost"
            row = {"name": name, "taken_for": answer, "images": images, "of": totals[name]}
            found.setdefault(kind, []).append(row | {"kind": kind})
        return [row for kind in sorted(found) for row in found[kind][:count]]


def without_aliases(chunks: Iterable[Tensor], label: Tensor, owner: Tensor) -> Iterator[Tensor]:
    """Chunks of columns in which neither an image's own name nor its aliases compete."""
    start = 0
    for part in chunks:
        yield part.masked_fill(owner[start : start + part.shape[1]] == label[:, None], -torch.inf)
        start += part.shape[1]


def respelled(images: Images, lexicon: Lexicon) -> Images:
    """The images, with each class called as the classifier calls it, if it knows the class."""
    folders = list(dict.fromkeys(images.names))
    spelled = {folder: lexicon.meant(folder) for folder in folders}
    if not all(spelled.values()):
        for folder, words in zip(folders, class_words(folders, None, "drop"), strict=True):
            spelled[folder] = spelled[folder] or lexicon.meant(words)
    if unknown := [folder for folder in folders if not spelled[folder]]:
        check_spelling(unknown, list(lexicon.classes), lexicon.open)
        log.warning(
            f"The classifier has no name for {len(unknown)} of these classes, such as "
            f"{unknown[0]!r}. Their images count towards capture alone."
        )
    return images.renamed({folder: spelled[folder] or folder for folder in folders})
