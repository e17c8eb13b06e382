import statistics
from itertools import permutations

import numpy as np
import pytest
import torch

import vocabscale
from vocablab.data.sources import shipped
from vocablab.fitting.measure import sampled, summarise
from vocabscale.backbones.models import CLIP, CLIP_B32
from vocabscale.metrics.frontier import frontier
from vocabscale.metrics.openness import Groups, openness
from vocabtool.files.embeddings import Embeddings
from vocabtool.scores import every_target

GROUP = torch.tensor([0, 0, 1, 2, 1, 2, 2, 3, 4])  # uneven, and block 4 has no images


def case(seed):
    """Whole-number scores, so that there are ties."""
    generator = torch.Generator().manual_seed(seed)
    label = torch.cat([torch.arange(8), torch.randint(8, (30,), generator=generator)])
    scores = torch.randint(6, (38, 9), generator=generator) + 2 * torch.eye(9)[label]
    return scores, label


def right(scores, label, columns):
    return [
        all(row[y] > row[c] for c in columns if c != y)
        for row, y in zip(scores.tolist(), label.tolist(), strict=True)
    ]


def enumerated(scores, label, target, others, extend):
    """The mean curve over every order, by classifying anew at every step."""

    def step(present):
        columns = [c for c, g in enumerate(GROUP.tolist()) if g in present]
        rows = [GROUP[label] == g for g in (present if extend else [target])]
        return 100 * np.mean([np.mean(right(scores[r], label[r], columns)) for r in rows])

    orders = permutations(g for g in others if g != target)
    return np.mean([[step([target, *o[:t]]) for t in range(len(o) + 1)] for o in orders], axis=0)


@pytest.mark.parametrize("seed", range(4))
def test_closed_forms_equal_enumeration(seed):
    scores, label = case(seed)
    blocks, expected = Groups.of(scores, label, GROUP), []
    for target in range(4):
        stable = enumerated(scores, label, target, range(5), extend=False)
        extended = enumerated(scores, label, target, range(4), extend=True)
        np.testing.assert_allclose(blocks.stability(target), stable)
        np.testing.assert_allclose(blocks.extensibility(target), extended)
        figures = {
            "acc_c": stable[0],
            "acc_e": extended.mean(),
            "acc_s": stable[1:].mean(),
            "acc_s_eq3": stable.mean(),
        }
        measured = openness(scores, label, GROUP, target)
        assert {name: measured[name] for name in figures} == pytest.approx(figures)
        expected.append(list(figures.values()))
    assert list(every_target(blocks).values()) == pytest.approx(np.mean(expected, axis=0))


@pytest.mark.parametrize("extend", [False, True])
def test_sampled_sequences_scatter_around_the_exact_curve(extend):
    blocks = Groups.of(*case(0), GROUP)
    paths = sampled(blocks, 1, 1000, seed=0, extend=extend)
    exact = blocks.extensibility(1) if extend else blocks.stability(1)
    np.testing.assert_allclose(paths.mean(0), exact, atol=1)
    assert paths[:, 1].std() > 1 and paths[:, -1].std() < 1e-9


def test_capture_by_hand():
    scores = torch.tensor([[3.0, 1, 0], [2, 1, 0], [0, 2, 1], [0, 2, 1], [0, 1, 2]])
    figures = openness(scores, torch.tensor([0, 1, 1, 2, 2]), torch.tensor([0, 1, 1]))
    assert (figures["capture"], figures["acc_open"], figures["acc_universe"]) == (25, 50, 100)


@pytest.mark.parametrize("seed", range(3))
def test_the_frontier_equals_measuring_at_each_margin(seed):
    scores, label = case(seed)
    group, curve = (torch.arange(9) >= 3).long(), frontier(scores, label, 3)
    for i, margin in enumerate(curve["margin"]):
        figures = openness(scores - margin * (group == 0), label, group)
        for name in ("acc_universe", "acc_open", "capture"):
            assert float(curve[name][i]) == pytest.approx(figures[name])
    assert summarise(frontier(scores + 7 * (group == 0), label, 3)) == pytest.approx(
        summarise(curve)
    )
    assert summarise(frontier(torch.eye(9)[label], label, 3)) == {"area": 100, "capture_at_drop": 0}


@pytest.mark.parametrize("grouped", [False, True])
def test_chunks_and_row_lengths_change_nothing_and_a_twin_name_ties(tmp_path, monkeypatch, grouped):
    rng, file = np.random.default_rng(0), tmp_path / "e.npz"
    text, label = rng.normal(size=(60, 16)), np.arange(80) % 10
    text[59] = 3 * text[0]
    image = text[label] + rng.normal(size=(80, 16))
    names, group = list(map(str, range(60))), np.arange(60) // 5 if grouped else None
    Embeddings(image, label, text, names, group).save(file)
    whole = vocabscale.evaluate(file), vocabscale.forecast(file, 500)
    best = (image @ (text.T / np.linalg.norm(text, axis=1))).argmax(1)
    assert whole[0]["acc_universe"] == pytest.approx(100 * np.mean((best == label) & (label != 0)))
    monkeypatch.setattr("vocabtool.scores.CHUNK", 512 * 7)
    Embeddings(5 * image, label, text * rng.uniform(1, 9, (60, 1)), names, group).save(file)
    assert vocabscale.evaluate(file) == pytest.approx(whole[0])
    assert vocabscale.forecast(file, 500)["accuracy"] == pytest.approx(
        whole[1]["accuracy"], abs=1e-3
    )


@pytest.mark.parametrize("seed", range(3))
def test_curves_and_base_to_new_equal_classifying_anew(seed):
    scores, label = case(seed)
    found, own = vocabscale.curves(scores, label, 7 * GROUP, 7), GROUP[label] == 1
    np.testing.assert_allclose(found["stability"], enumerated(scores, label, 1, range(5), False))
    np.testing.assert_allclose(found["extensibility"], enumerated(scores, label, 1, range(4), True))
    points = set()
    for margin in np.arange(-9.5, 10):
        shifted = scores - margin * (GROUP == 1)
        captured = (GROUP[shifted[~own].argmax(1)] == 1).tolist()
        kept = right(shifted[own], label[own], range(9))
        points.add((round(100 * np.mean(captured), 6), round(100 * np.mean(kept), 6)))
    assert set(map(tuple, found["frontier"].round(6))) == points

    figures = openness(scores, label, GROUP, 1)
    new = 100 * np.mean(right(scores[~own], label[~own], (GROUP != 1).nonzero()[:, 0]))
    assert figures["acc_new"] == pytest.approx(new)
    assert figures["harmonic"] == pytest.approx(statistics.harmonic_mean([new, figures["acc_c"]]))


@pytest.mark.parametrize(
    ("model", "table_1"), [(CLIP_B32, (78.0, 69.6, 68.9)), (CLIP, (79.7, 72.6, 72.0))]
)
def test_clip_gives_table_1_of_the_scaling_law_paper(model, table_1):
    figures = vocabscale.evaluate(shipped("cifar100", model))
    assert len(Embeddings.load(shipped("cifar100", model)).label) == 10_000
    assert [figures[name] for name in ("acc_c", "acc_e", "acc_s")] == pytest.approx(
        table_1, abs=0.6
    )
