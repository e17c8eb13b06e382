import math
from dataclasses import replace
from functools import partial
from itertools import combinations

import pytest
import torch
import torch.nn.functional as F
from plain import apricot_choice

from vocablab.rivals import select_variants as variants
from vocabscale import InputError, select_names
from vocabscale.methods import select
from vocabscale.methods.select import Objective, Shots, greedy


@pytest.fixture(autouse=True, params=[1, 2**17], ids=["pooled", "whole"])
def _room(request, monkeypatch):
    monkeypatch.setattr(select, "CACHED", request.param)


def logits(seed, shots=6, names=9, scale=3):
    generator = torch.Generator().manual_seed(seed)
    return (scale * torch.randn(shots, 3 + names, generator=generator)).split([3, names], 1)


def objective(seed, names=9, scale=3):
    target, others = logits(seed, names=names, scale=scale)
    bonus = seed % 2 * torch.rand(1, names, generator=torch.Generator().manual_seed(seed))
    return Objective(
        target.double().logsumexp(1)[None], others[None], torch.full((1, 6), 1 / 6).double(), bonus
    )


def value(f, names):
    """F(S) - F({}), from its definition."""
    grown = torch.cat([f.base[0, :, None], f.logits[0][:, list(names)]], 1).logsumexp(1)
    return float(f.weight[0] @ (grown - f.base[0]) + f.bonus[0, list(names)].sum())


def plain_greedy(f, k):
    chosen = []
    for _ in range(k):
        left = [j for j in range(f.bonus.shape[1]) if j not in chosen]
        chosen.append(max(left, key=lambda j: value(f, [*chosen, j])))
    return chosen


def test_the_objective_is_the_rise_in_cross_entropy():
    target, others = logits(0)
    label = torch.zeros(6).long()
    rise = F.cross_entropy(torch.cat([target, others[:, [2, 5]]], 1), label) - F.cross_entropy(
        target, label
    )
    assert value(objective(0), [2, 5]) == pytest.approx(float(rise), rel=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_monotone_submodular_and_within_the_bound(seed):
    f = objective(seed)
    for _ in range(5):
        new, *rest = torch.randperm(9, generator=torch.Generator().manual_seed(seed + _)).tolist()
        gains = [value(f, [*rest[:size], new]) - value(f, rest[:size]) for size in range(9)]
        assert gains[-1] >= 0
        assert all(a >= b - 1e-6 for a, b in zip(gains, gains[1:], strict=False))
    best = max(value(f, names) for names in combinations(range(9), 3))
    assert value(f, greedy(f, 3)[0].tolist()) >= (1 - 1 / math.e) * best


@pytest.mark.parametrize("seed", range(6))
def test_pruning_keeps_the_plain_choice(seed):
    f = objective(seed, names=60, scale=1 + 2 * seed)
    assert greedy(f, 5)[0].tolist() == plain_greedy(f, 5)


@pytest.mark.parametrize("scale", [0.1, 3, 100])
def test_a_name_outside_the_first_pool_is_found(scale):
    f = objective(0, names=300, scale=scale)
    f.logits[0, :3, :200] += 4 * scale  # many names lead at first, all on the same shots
    f.logits[0, 3:, :200] -= 9 * scale
    assert greedy(f, 4)[0].tolist() == select._steps(f, 4)[0][0].tolist()


@pytest.mark.parametrize("scale", [0.01, 1, 10, 60])
@pytest.mark.parametrize("offset", [0, 1e4])
def test_bounds_in_float32_lose_no_winner(scale, offset):
    for seed in range(10):
        f = objective(seed, names=200, scale=scale)
        f = replace(f, base=f.base + offset, logits=f.logits + offset)
        assert torch.equal(greedy(f, 3), select._steps(f, 3)[0])


def test_the_choice_equals_apricots():
    target, others = logits(0, shots=16, names=500)
    assert select_names(target, others, 24).tolist() == apricot_choice(target, others, 24)


@pytest.mark.parametrize("sign", [1, -1])
def test_logits_at_scale_100_neither_overflow_nor_tie(sign):
    others = -sign * torch.tensor([[97.0, 99, 96, 98]])
    chosen = select_names(torch.tensor([[100.0 * sign]]), others, 2)
    assert chosen.tolist() == others[0].argsort(descending=True)[:2].tolist()


@pytest.mark.parametrize("budget", [1, 2**25])
def test_all_classes_at_once_equal_each_alone(monkeypatch, budget):
    monkeypatch.setattr(select, "LOGITS", budget)
    rows = F.normalize(torch.randn(51, 8, generator=torch.Generator().manual_seed(0)))
    image, text, label = rows[:8], rows[8:], torch.tensor([2, 0, 0, 1, 0, 2, 0, 2])
    shots = Shots(image, label, text, 3, 20)
    shots.move(torch.tensor([1, 7, 30]), F.normalize(image[:3] + text[:3]))
    chosen = shots.hard_names(4)
    for y in range(3):
        scores = 20 * image[label == y] @ text.T
        assert torch.equal(chosen[y], select_names(scores[:, :3], scores[:, 3:], 4))
    by_overlap = shots.hard_names(4, lam=1e6)
    assert torch.equal(by_overlap, (text[:3] @ text[3:].T).topk(4).indices)
    shared, scores = (
        Shots(image[1:3], label[:2] // 2, text, 2, 20).hard_names(4, shared=True),
        20 * image[1:3] @ text.T,
    )
    assert shared.tolist() == [select_names(scores[:, :2], scores[:, 2:], 4).tolist()] * 2


def test_other_selectors_keep_to_k_distinct_names_and_beat_random():
    generator, totals = torch.Generator().manual_seed(0), []
    random = partial(variants.random, generator=generator)
    for selector in (greedy, variants.bi_search, variants.top_scores, random):
        totals.append(0)
        for f in (objective(2 * seed, names=40) for seed in range(8)):
            names = [j for j in selector(f, 4)[0].tolist() if j >= 0]
            assert len(set(names)) == len(names) <= 4
            totals[-1] += value(f, names)
    assert totals[0] == max(totals) and totals[-1] == min(totals)


def test_edges_and_bad_input():
    target, others = logits(0)
    assert select_names(target, others, 0).tolist() == []
    assert sorted(select_names(target, others, 9).tolist()) == list(range(9))
    assert select_names(target, torch.zeros(6, 50), 3).tolist() == [0, 1, 2]
    for bad in [(target, others, 10), (target[1:], others, 1), (target, others * math.nan, 1)]:
        with pytest.raises(InputError):
            select_names(*bad)
