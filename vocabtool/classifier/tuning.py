"""From photos and a name list to a classifier, and from a classifier to one with other names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import torch

from vocabscale.backbones.backbone import Backbone
from vocabscale.backbones.device import choose_device
from vocabscale.backbones.models import BACKBONE
from vocabscale.backbones.names import open_names, prompt_words
from vocabscale.backbones.templates import TEMPLATE, Templates, general
from vocabscale.errors import InputError, log
from vocabscale.methods.problem import USUAL_SCALE, Linear
from vocabscale.photo import StrPath
from vocabscale.tensors import with_gradients
from vocabscale.words import key
from vocabtool.classifier.encoder import Encoder
from vocabtool.classifier.fitting import fit_and_report
from vocabtool.classifier.images import Images, Source, check_size, read_images
from vocabtool.classifier.lexicon import Aliases, Lexicon, read_aliases
from vocabtool.classifier.model import Classifier, loaded
from vocabtool.classifier.request import METHOD, Request
from vocabtool.classifier.trial import respelled
from vocabtool.files.embeddings import Embeddings
from vocabtool.files.folders import check_distinct, class_words
from vocabtool.files.names import Vocabulary, read_names, read_templates


@with_gradients()
def tune(
    folder: Source | Sequence[str],
    vocabulary: Vocabulary | None = None,
    *,
    backbone: str | Backbone | None = None,
    method: str = METHOD,
    share: float | None = None,
    max_drop: float | None = None,
    confidence: float | None = None,
    aliases: Aliases | None = None,
    template: Templates | StrPath | None = None,
    epochs: int | None = None,
    lr: float | None = None,
    purify: bool = False,
    seed: int = 0,
    device: str | None = None,
    column: str | None = None,
    numbers: str | None = None,
    rename: StrPath | None = None,
) -> Classifier:
    """Tune a classifier for your classes that stays accurate among the names of `vocabulary`.

    :param folder: A folder with one folder of images per class, with or without `train/` and
        `test/`; a mapping from class names to paths or PIL images; an embeddings file, whose names
        without training images are open names; or a list or label file of classes, for zero-shot.
    :param vocabulary: Open names: a list, a label file or an embeddings file.
    :param backbone: As for `load_backbone`. By default SigLIP, or an embeddings file's own.
    :param method: `gated`, `prototype`, `probe`, `adapter`, `svft-direct`, `svft`, `gtma` or
        `zero-shot`. `all` compares them in `report["methods"]`, and returns the default.
    :param share: Set the margin that does best if this percentage of the images will be of your
        classes. By default it is 25 for the first four methods, and the others have no margin.
    :param max_drop: Set it instead so that the open names cost your classes at most this many
        points, on average over draws of the training images. 100 sets no margin.
    :param confidence: Keep within `max_drop` with this probability, such as 0.9, instead.
    :param aliases: Names that count as another: a mapping, or a CSV file of `alias,name`.
    :param template: The prompt, with `{}` for the name; a list of them, for an ensemble; a map
        from each class to its whole prompts; or a file with such a list or map. By default it is an
        embeddings file's own, or "a photo of a {}.". With another, the file's names are encoded
        again, which needs its backbone.
    :param epochs: The number of steps of a method that takes steps.
    :param lr: Their size.
    :param purify: For `gtma`: fit to purified anchors, or else to pooled features.
    :param seed: For all random choices.
    :param device: `cpu`, `cuda`, `cuda:1` ...; by default CUDA when there is one.
    :param column: The label file's column, by header or number.
    :param numbers: `keep` or `drop` the numbers in names such as `1 otter`.
    :param rename: A CSV file of `folder,name`, for folders whose names make poor prompts.
    :returns: The classifier.

    >>> classifier = vocabscale.tune("photos", ["kettle", "tractor"])
    >>> classifier.settings["share"], classifier.report["images"]
    (25.0, 12)
    """
    request = Request(epochs=epochs, lr=lr, purify=purify, seed=seed, method=method)
    request = request.amended(None, share=share, max_drop=max_drop, confidence=confidence)
    encoder = Encoder(device=choose_device(device))
    source = encoder.opened(folder)
    prompts = TEMPLATE if template is None else read_templates(template)
    if isinstance(source, Embeddings):
        encoder.name = source.backbone
        encoder.revision = source.revision
        if template is None:
            prompts = source.template or TEMPLATE
        # `--backbone` may say where the file's model is now, under another name.
        source = replace(source, backbone=None, template=source.template or TEMPLATE)
    if backbone or not isinstance(source, Embeddings):
        encoder.use(backbone or BACKBONE)
    nothing = torch.empty(0, device=encoder.device)
    empty = Lexicon(template=prompts, aliases=read_aliases(aliases, {}), text=nothing)
    given = encoder.read(vocabulary, column, numbers)
    lexicon, train, test = _gathered(empty, Images(), encoder, source, given, rename, numbers)
    if isinstance(source, Embeddings):
        scale = source.scale or USUAL_SCALE
    else:
        scale = encoder.backbone.scale
        encoder.load_vision()  # for its signature, which is saved even if there are no photos
    return fit_and_report(_zero_shot(encoder, lexicon, train, scale, request), test)


@with_gradients()
def update(
    classifier: Classifier | StrPath,
    add: Source | Sequence[str] | None = None,
    vocabulary: Vocabulary | None = None,
    remove: str | Sequence[str] = (),
    *,
    method: str | None = None,
    share: float | None = None,
    max_drop: float | None = None,
    confidence: float | None = None,
    aliases: Aliases | None = None,
    column: str | None = None,
    numbers: str | None = None,
    rename: StrPath | None = None,
) -> Classifier:
    """Tune again with more or fewer classes, images and names. The old photos are not needed.

    :param classifier: A classifier, or the folder that it is saved in. It is left as it is.
    :param add: New classes, or more images of its own, in any form that `tune` takes.
    :param vocabulary: Open names to add: a list, a label file or an embeddings file.
    :param remove: Classes and open names that the result is not to have.
    :param method: As for `tune`; by default what was asked for before.
    :param share: As for `tune`; by default what was asked for before.
    :param max_drop: As for `tune`; by default what was asked for before.
    :param confidence: As for `tune`; by default what was asked for before.
    :param aliases: More names that count as another: a mapping, or a CSV file of `alias,name`.
    :param column: The label file's column, by header or number.
    :param numbers: `keep` or `drop` the numbers in names such as `1 otter`.
    :param rename: A CSV file of `folder,name`, for folders whose names make poor prompts.
    :returns: The classifier that `tune` would give for the same images and names.

    >>> vocabscale.update(classifier, vocabulary=["barn owl"], remove="tractor").names[3:]
    ['kettle', 'barn owl']
    """
    old = loaded(classifier)
    old.held_out_logits()  # refuses version 1
    request = old.request.amended(method, share=share, max_drop=max_drop, confidence=confidence)
    encoder = old.encoder
    lexicon = replace(old.lexicon, aliases=read_aliases(aliases, old.lexicon.aliases))
    if lexicon.doubtful:
        text = encoder.names(lexicon.words, lexicon.template)
        lexicon = replace(lexicon, text=text, doubtful=False)
    source = encoder.opened(add)
    given = encoder.read(vocabulary, column, numbers)
    if given and isinstance(given, list):
        encoder.confirm_text(lexicon)
    lexicon, train, test = _gathered(lexicon, old.shots, encoder, source, given, rename, numbers)
    before = lexicon.names
    for name in dict.fromkeys([remove] if isinstance(remove, str) else remove):
        lexicon = lexicon.without(name)
    removed = old.removed.union(map(key, set(before) - set(lexicon.names)))
    train = train.keep([row for row, name in enumerate(train.names) if name in lexicon.tuned])
    start = _zero_shot(encoder, lexicon, train, old.scorer.scale, request)
    return replace(fit_and_report(start, test), removed=removed)


def _gathered(
    old: Lexicon,
    shots: Images,
    encoder: Encoder,
    source: Any,
    given: Embeddings | list[str],
    rename: StrPath | None,
    numbers: str | None,
) -> tuple[Lexicon, Images, Images]:
    """All names, all training images, and the source's test images. Photos are encoded last."""
    is_file = isinstance(source, str | PathLike) and Path(source).is_file()
    if is_file or source is None or (isinstance(source, Sequence) and not isinstance(source, str)):
        folders = read_names(source, None, numbers)
        train = Images()
        test = Images()
    else:
        train, test = read_images(source, encoder)
        folders = list(dict.fromkeys(train.names))
    check_size(shots.names + train.names)
    embedded = isinstance(source, Embeddings)
    if embedded:
        if rename:
            raise InputError("--rename is for photos: an embeddings file's names are encoded.")
        old = encoder.extended(old, source)
        numbers = "keep"
    spelled, classes = _classes(old, folders, rename, numbers)
    if isinstance(old.template, Mapping) and encoder.name:  # refuses a class without prompts
        open_names(encoder.backbone, list(classes.values()), [], old.template)
    imaged = {spelled[name] for name in {*shots.names, *train.names}}
    new = [name for name in classes if name not in old.classes]
    unencoded = [name for name in new if not embedded or key(name) not in old.column]
    lexicon = _with_classes(old, classes, imaged, unencoded, encoder)
    lexicon = encoder.with_aliases(encoder.extended(lexicon, given), lexicon.aliases)
    test = respelled(test, lexicon)
    train = shots.renamed(spelled) + train.renamed(spelled).encoded(encoder)
    return lexicon, train.distinct(), test.encoded(encoder).distinct()


def _classes(
    old: Lexicon, folders: list[str], rename: StrPath | None, numbers: str | None
) -> tuple[dict[str, str], ...]:
    """The class that each old class and each folder now belongs to, and each class's words."""
    everything = list(dict.fromkeys([*old.classes, *folders]))
    words = dict(old.classes)
    if len(everything) > len(words):  # ids show only in the whole list
        fresh = class_words(everything, rename, numbers)
        words = dict(zip(everything, fresh, strict=True)) | words
    known = {key(text): name for name in old.classes for text in (words[name], name)}
    given = {key(name): name for name in folders}
    spelled = {}
    for name in everything:
        owner = old.stands_for.get(key(name))
        meant: str | None = name
        if owner is not None:  # the name is an alias
            meant = given.get(key(owner)) or old.meant(owner)
        if meant is None:
            raise InputError(f"The aliases point to {owner!r}, which is not one of the names.")
        # An old class keeps its spelling, whether the folder has its name or its words.
        by_words = known.get(key(words.get(meant, meant)))
        spelled[name] = known.get(key(meant)) or by_words or meant
    order = list(dict.fromkeys(spelled.values()))
    if old.classes and folders:
        order.sort()  # as the classes of one folder are
    return spelled, {name: words.get(name, name) for name in order}


def _with_classes(
    old: Lexicon, classes: dict[str, str], imaged: set[str], unencoded: list[str], encoder: Encoder
) -> Lexicon:
    """The lexicon with these classes. Its other names are open, unless they spell a class."""
    tuned = {name: words for name, words in classes.items() if name in imaged}
    untuned = {name: words for name, words in classes.items() if name not in imaged}
    taken = set(map(key, [*classes, *classes.values()]))
    others = [name for name in old.names if key(name) not in taken]
    text = old.text
    row = dict(old.column)
    if unencoded:
        words = [classes[name] for name in unencoded]
        check_distinct(list(classes), list(classes.values()))
        open_names(encoder.backbone, list(classes.values()), [], old.template)  # refuses twins
        if not isinstance(old.template, Mapping):
            first = general(old.template)[0]
            shown = [first.replace("{}", w) for w in prompt_words(encoder.backbone, words[:3])]
            log.info("Prompts: %s ...", " | ".join(shown))
        row |= {key(name): i for i, name in enumerate(unencoded, len(text))}
        text = torch.cat([text, encoder.names(words, old.template)])
    rows = [row[key(name)] for name in [*tuned, *untuned, *others]]
    return replace(old, tuned=tuned, untuned=untuned, open=others, text=text[rows])


def _zero_shot(
    encoder: Encoder, lexicon: Lexicon, shots: Images, scale: float, request: Request
) -> Classifier:
    """The untuned classifier. Its shots are sorted, so that their order makes no difference."""
    if not lexicon.classes:
        raise InputError("A classifier needs at least one class.")
    number = {name: i for i, name in enumerate(lexicon.tuned)}
    first = shots.feature[:, 0].tolist() if shots else []
    order = sorted(range(len(shots)), key=lambda row: (number[shots.names[row]], first[row]))
    return Classifier(
        encoder=encoder,
        lexicon=lexicon,
        scorer=Linear(lexicon.text, scale),
        shots=shots.keep(order),
        held_out=lexicon.text.new_zeros(0, 0),
        request=request,
    )
