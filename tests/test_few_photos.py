"""The default classifier on few and uneven photos, drawn from the suite's training images."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from serving import world

import vocabscale
from vocablab.data.sources import shipped
from vocabscale.backbones.models import CLIP, SIGLIP
from vocabscale.methods.zero_shot import zero_shot
from vocabtool import tables
from vocabtool.files.embeddings import Embeddings
from vocabtool.gated.gated import gated
from vocabtool.gated.margin import with_margin

SHAPES = [(2, 1, 1, 1, 1), (3, 1, 1, 1, 1), (2, 2), (16, 1), "any"]
DRAWS = 40


@pytest.fixture(scope="module", params=[SIGLIP, CLIP])
def flowers(request):
    return Embeddings.load(shipped("flowers102", request.param))


def draw(data, shape, rng):
    """A problem with so many shots of random classes, and those classes' other training images."""
    classes = rng.choice(np.unique(data.train_label), len(shape), replace=False).tolist()
    order = classes + [i for i in range(len(data.text)) if i not in classes]
    label = np.argsort(order)[data.train_label]
    shots, tests = [], []
    for number, count in enumerate(shape):
        rows = rng.permutation(np.flatnonzero(label == number)).tolist()
        shots += rows[: min(count, len(rows) - 4)]
        tests += rows[min(count, len(rows) - 4) :]
    problem = vocabscale.Problem.from_embeddings(
        data.text[order], data.train_image[shots], label[shots], scale=data.scale
    )
    return problem, torch.tensor(data.train_image[tests]), torch.tensor(label[tests])


def by_class(scorer, image, label):
    right = scorer(image).argmax(1) == label
    return 100 * label.bincount(right.double()) / label.bincount()


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_at_most_3_percent_of_draws_are_ten_points_below_zero_shot(flowers, shape):
    rng, wrecked = np.random.default_rng(0), 0
    for _ in range(DRAWS):
        counts = rng.integers(1, 17, rng.integers(2, 7)) if shape == "any" else shape
        problem, *tests = draw(flowers, counts, rng)
        gain = by_class(with_margin(gated, problem), *tests) - by_class(zero_shot(problem), *tests)
        wrecked += gain.mean() <= -10
    assert wrecked <= 0.03 * DRAWS


def test_a_class_with_one_photo_is_seldom_worse_off_than_with_none(flowers):
    rng, worse = np.random.default_rng(0), 0
    for _ in range(DRAWS):
        problem, *tests = draw(flowers, (16, 16, 16, 16, 1), rng)
        without = replace(problem.keep(problem.label < 4), targets=4)
        after, before = (by_class(with_margin(gated, p), *tests)[4] for p in (problem, without))
        worse += after <= before - 10
    assert worse <= 0.1 * DRAWS


def test_a_report_on_two_images_has_intervals_and_names_the_classes_that_it_lacks():
    data, rows = world(30), [0, 1, 20, 40]
    image, label = data.train_image[rows], data.train_label[rows]
    report = vocabscale.tune(Embeddings(image, label, data.text, data.names)).report
    assert report["images"] == 2 and report["uncovered"] == ["name 001", "name 002"]
    low, high = report["tuned"]["intervals"]["acc_universe"]
    assert high - low > 70
    text = " ".join(tables.tune({"saved": None} | report).split())
    assert "name 001" in text and f"{low:.1f} to {high:.1f}" in text and "not measured" in text
