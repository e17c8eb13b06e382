from dataclasses import replace

import open_clip
import pytest
import torch
import torch.nn.functional as F
from plain import one_anchor

from vocablab.rivals.gtma_readings import class_anchors, gtma_per_image, gtma_unlabelled, mlp_guess
from vocablab.rivals.initialiser import initialiser
from vocabscale import InputError, tune
from vocabscale.backbones.templates import TEMPLATE
from vocabscale.backbones.text import Prompts
from vocabscale.methods.grpo import GRPO, grpo
from vocabscale.methods.gtma import gtma

SETTINGS = GRPO(steps=5, eta=0.02, lam=2.0)


@pytest.mark.parametrize(
    "change", [{}, {"adaptive": False}, {"lam": 0.0}, {"gamma": 0.5, "beta": 2.0}]
)
def test_the_batch_equals_a_plain_loop_over_anchors(tiny, problem, change):
    settings, anchor = replace(SETTINGS, **change), problem.feature[::8]
    prompts = Prompts(problem.backbone.text, ["cat", "dog", "fox"])
    start = prompts.words + 0.01
    words = grpo(prompts, start, anchor, settings).words[-1]
    ids = open_clip.tokenize(prompts.texts)
    expected = [one_anchor(tiny()[1], ids[i], 5, start[i], anchor[i], settings) for i in range(3)]
    torch.testing.assert_close(words, torch.stack(expected), atol=1e-5, rtol=1e-3)
    assert not change or not torch.allclose(
        words, grpo(prompts, start, anchor, SETTINGS).words[-1], atol=1e-4
    )


def test_results_do_not_depend_on_the_batch(problem):
    def text(rows):
        prompts = problem.prompts(rows)  # names of one to several tokens
        return grpo(prompts, prompts.words, problem.feature[rows], SETTINGS).text

    torch.testing.assert_close(
        text(list(range(11))), torch.cat([text([i]) for i in range(11)]), atol=1e-4, rtol=0
    )


def test_the_three_modes(problem):
    def match(settings):
        weights = gtma(problem, settings, start=mlp_guess, purified=True).weights
        return (weights[:3] * class_anchors(problem)).sum(1)

    assert (match(replace(SETTINGS, eta=0.003)) > match(replace(SETTINGS, steps=0))).all()
    assert not torch.equal(
        gtma(problem, SETTINGS).weights, gtma(problem, SETTINGS, purified=True).weights
    )
    blind = replace(problem, label=torch.zeros_like(problem.label))
    assert torch.equal(
        gtma_unlabelled(blind, SETTINGS).weights, gtma_unlabelled(problem, SETTINGS).weights
    )
    torch.testing.assert_close(
        gtma_unlabelled(problem, replace(SETTINGS, steps=0)).weights, problem.text
    )
    each = gtma_per_image(blind, SETTINGS)
    torch.testing.assert_close(
        each(blind.anchor[:3])[1:], each(blind.anchor[1:3]), atol=1e-3, rtol=0
    )
    assert not torch.allclose(each(blind.anchor[:1]), each(blind.anchor[-1:]))


def test_a_tower_without_patches_refuses_purification(tiny, photos):
    with pytest.raises(InputError, match="no patch features from .*resnet.*--no-purify"):
        tune(photos, backbone=tiny("resnet")[0], method="gtma", purify=True)


def test_the_initialiser_inverts_the_text_tower(stitched):
    mlp = initialiser(stitched, TEMPLATE)
    guesses = mlp.nearest_words(mlp(mlp.text[::20]), 1)
    assert sum(
        guess == [noun] for guess, noun in zip(guesses, mlp.nouns[::20], strict=True)
    ) > 0.8 * len(guesses)
    assert F.cosine_similarity(mlp(mlp.text), mlp.rows).mean() > 0.7
