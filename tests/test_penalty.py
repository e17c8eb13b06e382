from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from scipy import stats
from serving import logits, served, world

import vocabscale
from vocabtool.gated.gated import gated
from vocabtool.gated.margin import Margin, with_margin
from vocabtool.gated.penalty import POOLING, Penalty


def penalty_of(problem, weight=1.0, pooling=POOLING):
    return Penalty(
        rows=torch.arange(len(problem.label)),
        feature=problem.feature,
        label=problem.label,
        text=problem.text,
        is_open=torch.arange(len(problem.text)) >= problem.targets,
        scale=problem.scale,
        weight=weight,
        pooling=pooling,
    )


def posed(data):
    return vocabscale.Problem.from_embeddings(data.text, data.train_image, data.train_label)


def test_the_chances_run_from_scipys_t_test_to_that_of_a_regression():
    data = world(30, shots=5)
    problem, image = posed(data), F.normalize(torch.from_numpy(data.image))
    target, rival = torch.arange(len(image)) % 6, 6 + torch.arange(len(image)) % 24
    alone, together = [], []
    for row, c, j in zip(image, target, rival, strict=True):
        direction = problem.text[j] - problem.text[c]
        gap, gaps = float(row @ direction), (problem.image @ direction).numpy()
        alone.append(stats.ttest_ind([gap], gaps[problem.label == c], alternative="greater").pvalue)
        means, (squares,), *_ = np.linalg.lstsq(np.eye(6)[problem.label], gaps)
        together.append(stats.t.sf(gap, 24, means[c], (squares / 24 * 1.2) ** 0.5))
    for pooling, expected in ((0, alone), (1e6, together)):
        chances = penalty_of(problem, pooling=pooling).chance(image, target, rival, rival >= 0)
        assert chances.tolist() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("shots", [2, 4, 16])
def test_a_targets_own_image_has_a_small_chance_no_more_often_than_that(shots):
    generator, count = torch.Generator().manual_seed(0), 2000
    text = F.normalize(torch.randn(count + 1, 32, generator=generator))
    label, target = torch.arange(count).repeat(shots), torch.arange(count)
    feature, image = (
        1 + text[y] + 0.1 * torch.randn(len(y), 32, generator=generator) for y in (label, target)
    )
    problem, doubted = vocabscale.Problem.from_embeddings(text, feature, label), []
    for penalty in (penalty_of(problem, pooling=0), penalty_of(problem)):
        chances = penalty.chance(F.normalize(image), target, target * 0 + count, target >= 0)
        doubted.append(float((chances < 0.025).double().mean()))
    assert doubted[0] == pytest.approx(0.025, abs=0.012) and 0 < doubted[1] < 0.037


def test_a_shots_chance_is_that_of_a_penalty_without_it():
    problem = posed(world(200, shots=12))
    held = with_margin(gated, problem).held_out
    rows = (held.right & ~held.misfiled).nonzero()[:, 0].tolist()
    for i in rows:
        without = penalty_of(problem.keep(~held.misfiled & (torch.arange(72) != i)))
        expected = without.chances(problem.image[[i]], held.logits[[i]])[0]
        torch.testing.assert_close(held.chance[i], expected, atol=1e-3, rtol=0, equal_nan=True)
    assert (held.chance[rows] < 0.1).any()


def test_a_look_alike_keeps_its_images_and_the_choice_among_targets_stays():
    generator, text = torch.Generator().manual_seed(0), torch.eye(16)[:6]
    centre = 0.1 * text + torch.eye(16)[[8, 9, 10, 11, 8, 12]]  # the fifth looks like the first
    label, truth = torch.arange(4).repeat(16), torch.arange(5).repeat(100)
    feature, image = (
        centre[y] + 0.015 * torch.randn(len(y), 16, generator=generator) for y in (label, truth)
    )
    scorer = with_margin(gated, vocabscale.Problem.from_embeddings(text, feature, label))
    penalty = replace(scorer.margin.penalty, weight=100)
    guarded = replace(scorer, margin=Margin(-50, penalty))(image)
    plain = replace(scorer, margin=Margin(-50))(image)
    assert (plain.argmax(1)[truth == 4] == 0).all() and (guarded.argmax(1) == truth).all()
    assert torch.equal(guarded[:, :4].argmax(1), plain[:, :4].argmax(1))


@pytest.mark.parametrize("shots", [(20,) * 6, (1, 1, 2, 3, 9, 20)])
@pytest.mark.parametrize("method", ["gated", "prototype"])
def test_a_saved_classifier_scores_as_the_formats_page_says(tmp_path, method, shots):
    data = world(200)
    kept = np.arange(120) % 20 < np.repeat(shots, 20)
    data = replace(data, train_image=data.train_image[kept], train_label=data.train_label[kept])
    aliases = {"name 007": "name 000", "name 009": "name 008"}
    vocabscale.tune(data, method=method, share=25, aliases=aliases).save(tmp_path)
    saved = vocabscale.Classifier.load(tmp_path, device="cpu")
    named = logits(saved, data.image).argmax(1)
    np.testing.assert_array_equal(named, served(tmp_path, data.image).argmax(1))
    assert (
        named != logits(replace(saved, margin=Margin(saved.margin.value)), data.image).argmax(1)
    ).sum() > 10


def test_the_book_measures_the_logits_that_a_classifier_gives():
    data = world(200)
    expected = with_margin(gated, posed(data))(torch.from_numpy(data.image))
    torch.testing.assert_close(
        logits(vocabscale.tune(data), data.image), expected, atol=0.01, rtol=0
    )


def test_a_bounded_drop_has_no_penalty():
    assert vocabscale.tune(world(200), max_drop=5).margin.penalty is None
