from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from scipy import stats
from serving import logits, served, world

import vocabscale
from vocabscale.methods.gated import gated
from vocabscale.methods.margin import with_margin
from vocabscale.methods.veto import POOLING, Veto, leads, risk


def veto_of(problem, weight=1.0, pooling=POOLING):
    return Veto(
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
        chances = veto_of(problem, pooling=pooling).chance(image, target, rival, rival >= 0)
        assert chances.tolist() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("shots", [2, 4, 16])
def test_a_target_is_vetoed_by_one_name_with_at_most_the_stated_risk(shots):
    generator, count = torch.Generator().manual_seed(0), 2000
    text = F.normalize(torch.randn(count + 1, 32, generator=generator))
    label, target = torch.arange(count).repeat(shots), torch.arange(count)
    feature, image = (
        1 + text[y] + 0.1 * torch.randn(len(y), 32, generator=generator) for y in (label, target)
    )
    problem, vetoed = vocabscale.Problem.from_embeddings(text, feature, label), []
    for veto in (veto_of(problem, pooling=0), veto_of(problem)):
        chances = veto.chance(F.normalize(image), target, target * 0 + count, target >= 0)
        vetoed.append(float((chances < risk(25)).double().mean()))
    assert vetoed[0] == pytest.approx(0.025, abs=0.012) and 0 < vetoed[1] < 0.037


def test_without_pooling_every_shots_flag_is_that_of_a_veto_without_it():
    problem = posed(world(200, shots=12))
    held = gated(problem).left_out
    kept = ~held.misfiled
    held = veto_of(problem.keep(kept), pooling=0).on_shots(held, problem.image, kept)
    for i in kept.nonzero()[:, 0].tolist():
        veto = veto_of(problem.keep(kept & (torch.arange(72) != i)), weight=0, pooling=0)
        raised = held.logits[[i]] + 1000
        assert (held.chance[i] < 0.1) == (veto(problem.feature[[i]], raised, 0.1) < raised).all()
    assert (held.chance < 0.1).any()


def test_a_shots_penalty_is_that_of_a_veto_without_it():
    problem = posed(world(200, shots=12))
    fitted = with_margin(gated, problem)
    held, rows = fitted.held_out, fitted.held_out.right & ~fitted.held_out.misfiled
    penalties = held.lead - leads(held, risk=0)[0]
    for i in rows.nonzero()[:, 0].tolist():
        veto = veto_of(problem.keep(~held.misfiled & (torch.arange(72) != i)), fitted.veto.weight)
        raised = held.logits[[i]].double() + 1000
        penalty = (raised - veto(problem.feature[[i]], raised, 0)).mean()
        assert float(penalty) == pytest.approx(float(penalties[i]), abs=0.01)
    assert (penalties[rows] > 1).any()


def test_a_look_alike_keeps_its_images_and_the_choice_among_targets_stays():
    generator, text = torch.Generator().manual_seed(0), torch.eye(16)[:6]
    centre = 0.1 * text + torch.eye(16)[[8, 9, 10, 11, 8, 12]]  # the fifth looks like the first
    label, truth = torch.arange(4).repeat(16), torch.arange(5).repeat(100)
    feature, image = (
        centre[y] + 0.015 * torch.randn(len(y), 16, generator=generator) for y in (label, truth)
    )
    scorer = with_margin(gated, vocabscale.Problem.from_embeddings(text, feature, label))
    scorer = replace(scorer, margin=-50)
    guarded, plain = scorer(image), replace(scorer, veto=None)(image)
    assert (plain.argmax(1)[truth == 4] == 0).all() and (guarded.argmax(1) == truth).all()
    assert torch.equal(guarded[:, :4].argmax(1), plain[:, :4].argmax(1))


@pytest.mark.parametrize("shots", [(20,) * 6, (1, 1, 2, 3, 9, 20)])
@pytest.mark.parametrize("method", ["gated", "prototype"])
def test_a_saved_classifier_vetoes_as_the_formats_page_says(tmp_path, method, shots):
    data = world(200)
    kept = np.arange(120) % 20 < np.repeat(shots, 20)
    data = replace(data, train_image=data.train_image[kept], train_label=data.train_label[kept])
    aliases = {"name 007": "name 000", "name 009": "name 008"}
    vocabscale.tune(data, method=method, share=25, aliases=aliases).save(tmp_path)
    saved = vocabscale.Classifier.load(tmp_path, device="cpu")
    named = logits(saved, data.image).argmax(1)
    np.testing.assert_array_equal(named, served(tmp_path, data.image).argmax(1))
    assert (named != logits(replace(saved, veto_risk=0), data.image).argmax(1)).sum() > 10


def test_the_reports_trade_counts_the_veto_and_a_bounded_drop_has_none():
    data = world(200)
    shots = replace(
        data, image=data.train_image, label=data.train_label, train_image=None, train_label=None
    )
    report = vocabscale.tune(shots, share=50).report
    assert report["trade"][2]["targets"] == pytest.approx(report["tuned"]["acc_universe"])
    assert vocabscale.tune(shots, max_drop=5).settings["veto_risk"] == 0
