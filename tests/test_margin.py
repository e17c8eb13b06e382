from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from vocabscale import InputError
from vocabscale.metrics.openness import accuracy
from vocabtool.gated.held_out import HeldOut, by_refits, folds
from vocabtool.gated.margin import (
    NAMED,
    least_drop,
    margin_for_drop,
    margin_for_share,
    rank,
    with_margin,
)
from vocabtool.gated.prototype import prototype


def test_the_margin_is_the_conformal_order_statistic(problem):
    held = prototype(problem).held_out
    leads = torch.randperm(24, generator=torch.Generator().manual_seed(0)) - 3.0
    held = replace(held, best_open=held.logits.amax(1) - leads, like=torch.ones(24))
    margins = [margin_for_drop(held, drop) for drop in (4, 7.9, 8, 40)]
    assert margins == pytest.approx([-3, -3, -2, 6], abs=1e-4)
    with pytest.raises(InputError, match="takes 19 distinct.*there are 18.*a drop of 5.3"):
        rank(18, 5)


def test_nearer_counts_the_open_names_before_the_first_wrong_target(problem):
    order = (problem.image @ problem.text.T).argsort(1, descending=True).tolist()
    wrong = [[j for j in row if j != y] for row, y in zip(order, problem.label, strict=True)]
    expected = [[j < problem.targets for j in row].index(True) for row in wrong]
    assert HeldOut.untuned(problem).nearer.tolist() == expected and any(expected)


def test_the_margin_for_a_share_rises_as_open_names_crowd_in(problem):
    held = prototype(problem).held_out
    held = replace(held, as_open=held.logits.amax(1) - 3, plain_open=held.plain_open + 1000)
    crowds = (torch.full((24,), nearer) for nearer in (0.0, 1.0, 50.0))
    margins = [margin_for_share(replace(held, nearer=nearer), 25) for nearer in crowds]
    assert margins[0] < margins[1] < margins[2]


def test_the_margin_for_a_share_is_where_the_weighted_densities_cross(problem):
    held, generator = prototype(problem).held_out, torch.Generator().manual_seed(0)
    inside, outside = (torch.randn(24, generator=generator) for _ in range(2))
    inside, outside = ((each - each.mean()) / each.std() for each in (inside, outside))
    held = replace(
        held,
        logits=F.one_hot(held.label) * (1002 + inside[:, None]),
        as_open=999 + outside,
        best_open=torch.full((24,), 1000.0),
        plain_open=torch.full((24,), 1000.0),
        nearer=torch.full((24,), 1e6),
        like=torch.ones(24),
    )
    for share in (10, 25, 50):  # for unit normal laws at 2 and -1
        expected = 0.5 + np.log(NAMED * (100 - share) / share) / 3
        assert margin_for_share(held, share) == pytest.approx(expected, abs=0.03)


def test_leave_one_out_equals_refitting(problem):
    held = prototype(problem).held_out
    for i in range(24):
        scores = prototype(problem.keep(torch.arange(24) != i), 8**0.5)(problem.feature[[i]])[0]
        torch.testing.assert_close(held.logits[i], scores[:3])
        torch.testing.assert_close(held.best_open[i], scores[3:].max())


def test_cross_fitting_never_scores_a_shot_or_its_near_copy_that_it_was_fitted_on(problem):
    def memorising(seen):
        return lambda x: (torch.cdist(x, seen.feature, p=1).amin(1, True) == 0) * torch.ones(11)

    assert not by_refits(memorising, problem, 0).logits.any()
    assert by_refits(memorising, problem, 0, one_fold=True).known.equal(folds(problem, 4, 0) == 0)
    pairs = torch.arange(24) // 2 * 2
    doubled = replace(problem, feature=problem.feature[pairs])
    assert by_refits(memorising, doubled, 0).logits.any()
    held = by_refits(memorising, replace(doubled, burst=pairs), 0)
    assert len(held.label) == 12 and not held.logits.any()
    fold = folds(problem.keep(torch.arange(24) % 8 < torch.tensor([8, 2, 1])[problem.label]), 4, 0)
    assert fold[:8].bincount().tolist() == [2] * 4 and fold[8] != fold[9] and fold[10] == -1


@pytest.mark.parametrize(
    "method", [prototype, lambda p: prototype(p).__call__], ids=["left out", "cross-fitted"]
)
def test_the_mean_drop_keeps_the_promise_and_uses_it(problem, method):
    generator, drops, label = torch.Generator().manual_seed(0), [], torch.arange(360) % 3
    for _ in range(100):
        text = F.normalize(torch.randn(60, 32, generator=generator))
        feature = text[label] + 0.2 * torch.randn(360, 32, generator=generator)
        drawn = replace(
            problem,
            names=["x"] * 60,
            text=text,
            feature=feature[:60],
            label=label[:60],
            anchor=None,
            photos=(),
        )
        scores = with_margin(method, drawn, max_drop=10)(feature[60:])
        drops.append(accuracy(scores[:, :3], label[60:]) - accuracy(scores, label[60:]))
    assert 7 < np.mean(drops) <= 10.5  # the mean's standard error is 0.4


def test_a_drop_that_the_shots_cannot_promise_is_refused_whatever_its_value(problem):
    few = problem.keep(torch.arange(24) % 8 < 3)
    for drop in (4, 5, 6):
        with pytest.raises(InputError, match="accept a drop of 10"):
            with_margin(prototype, few, max_drop=drop)
    assert with_margin(prototype, few, max_drop=10).max_drop == 10


@pytest.mark.parametrize("shots, drop, confidence", [(45, 5, 0.9), (400, 5, 0.9), (80, 20, 0.99)])
def test_a_confident_rank_is_the_largest_that_holds_so_often(shots, drop, confidence):
    # Of uniform gaps, the k-th smallest is itself the share of new gaps below it.
    lost = np.sort(np.random.default_rng(0).random((20_000, shots)), axis=1)
    holds = (lost <= drop / 100).mean(0)
    k = rank(shots, drop, confidence)
    assert holds[k - 1] >= confidence - 0.005 and holds[k] < confidence


def test_confidence_needs_more_shots(problem):
    with pytest.raises(InputError, match="probability 0.9: that takes 45 .*there are 44.* 5.1"):
        rank(44, 5, 0.9)
    with pytest.raises(InputError, match="between 0 and 1"):
        with_margin(prototype, problem, max_drop=5, confidence=90)
    assert all(rank(n, least_drop(n, 0.95), 0.95) >= 1 for n in range(2, 500))
    sure, usual = (with_margin(prototype, problem, max_drop=30, confidence=c) for c in (0.9, None))
    assert sure.margin.value < usual.margin.value
