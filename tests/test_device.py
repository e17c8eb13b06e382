"""The device is chosen once. These tests catch a tensor made anywhere else."""

import os
from functools import partial

import pytest
import torch

from vocablab.data.sources import shipped
from vocablab.fitting.measure import sampled
from vocablab.rivals.cocoop import cocoop
from vocablab.rivals.coop import coop
from vocablab.rivals.fsnl import fsnl, fsnl_from_clusters
from vocablab.rivals.gtma_readings import gtma_unlabelled
from vocablab.rivals.maple import maple
from vocablab.rivals.names import tune_names
from vocablab.rivals.transclip import transclip
from vocabscale import InputError, evaluate, forecast, load_backbone, select_names
from vocabscale.backbones.device import choose_precision
from vocabscale.backbones.image import image_features
from vocabscale.backbones.models import CLIP, SIGLIP
from vocabscale.methods.descent import Recipe
from vocabscale.methods.grpo import PAPERS_GRPO
from vocabscale.methods.gtma import gtma
from vocabscale.methods.svft import svft
from vocabscale.metrics.frontier import frontier
from vocabscale.metrics.openness import Groups, openness
from vocabscale.metrics.threats import Threats
from vocabtool.baselines.adapter import clip_adapter
from vocabtool.baselines.probe import linear_probe
from vocabtool.cli import prepare_process
from vocabtool.extrapolation import curve
from vocabtool.files.images import find_images
from vocabtool.gated.gated import gated
from vocabtool.gated.margin import with_margin
from vocabtool.gated.prototype import prototype
from vocabtool.scores import every_target

cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
RECIPE = Recipe(lr=0.01, epochs=2, optimiser="sgd")
METHODS = {
    "names": partial(tune_names, recipe=RECIPE, universe=True, lam=1),
    "svft": partial(svft, recipe=RECIPE, lam=1, k=8),
    "coop": partial(coop, recipe=RECIPE, length=4),
    "fsnl": partial(fsnl, recipe=RECIPE),
    "probe": linear_probe,
    "margin": partial(with_margin, prototype),
    "gated": partial(with_margin, gated),
    "cross-fitted": partial(with_margin, partial(linear_probe, iterations=2)),
    "unlabelled": partial(gtma_unlabelled, settings=PAPERS_GRPO),
    "cocoop": partial(cocoop, recipe=RECIPE),
    "adapter": partial(clip_adapter, recipe=RECIPE),
    "maple": partial(maple, recipe=RECIPE),
    "clusters": partial(fsnl_from_clusters, recipe=RECIPE),
    "transclip": lambda problem: partial(transclip, text=problem.text),
    "gtma": partial(gtma, settings=PAPERS_GRPO),
}


def scores(name, problem):
    return METHODS[name](problem)(problem.photos if name == "maple" else problem.feature)


@pytest.mark.parametrize("name", METHODS)
def test_methods_make_no_tensor_on_the_default_device(problem, name):
    with torch.device("meta"):  # a tensor made without a device has no values, and cannot be used
        result = scores(name, problem)
    torch.testing.assert_close(result, scores(name, problem))


def test_metrics_make_no_tensor_on_the_default_device():
    logits, label = (
        torch.randn(30, 40, generator=torch.Generator().manual_seed(0)),
        torch.arange(30),
    )
    group = torch.arange(40) // 5

    def measure():
        blocks = Groups.of(logits, label, group)
        tensors = (
            sampled(blocks, 0, 2, 0),
            frontier(logits, label, 5)["capture"],
            select_names(logits[:, :5], logits[:, 5:], 3),
        )
        figures = (
            openness(logits, label, group),
            every_target(blocks),
            curve(Threats.of(logits, label, group), [1, 99]),
        )
        return figures, [tensor.tolist() for tensor in tensors]

    expected = measure()
    with torch.device("meta"):
        assert measure() == expected


def test_an_absent_device_is_refused():
    with pytest.raises(InputError, match="Cannot use the device 'cuda:99'"):
        load_backbone("stitched-vit", "cuda:99")


@pytest.mark.parametrize(("capability", "precision"), [((7, 5), "fp32"), ((8, 0), "bf16")])
def test_bf16_is_used_only_where_the_hardware_has_it(monkeypatch, capability, precision):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    assert choose_precision(torch.device("cuda")) == precision
    assert choose_precision(torch.device("cpu")) == "fp32"


@cuda
@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("library", ["open_clip", "transformers"])
def test_cuda_repeats_itself_and_agrees_with_the_cpu(
    monkeypatch, tiny, tiny_hub, make_problem, library, name
):
    monkeypatch.setenv("VOCABSCALE_PRECISION", "fp32")
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    model, _ = tiny() if library == "open_clip" else tiny_hub()
    on_cpu, on_cuda = (make_problem(load_backbone(model, device)) for device in ("cpu", "cuda"))
    result = scores(name, on_cuda)
    assert result.is_cuda and torch.equal(result, scores(name, on_cuda))
    # TransCLIP's logits pass 1,000 here, and move by 0.01 when the features move by a millionth.
    rtol = 1e-4 if name == "transclip" else 0
    torch.testing.assert_close(result.cpu(), scores(name, on_cpu), atol=0.01, rtol=rtol)


@cuda
@pytest.mark.parametrize("model", [CLIP, SIGLIP])
def test_bf16_towers_agree_with_the_cpu_on_the_real_model(model, photos):
    fast, exact = (load_backbone(model, device) for device in ("cuda", "cpu"))
    names, files = ["cat", "oak tree"], find_images(photos)
    pairs = [(fast.encode_names(names), exact.encode_names(names))]
    pairs.append([image_features(b.vision, files[:2])[0] for b in (fast, exact)])
    for ours, expected in pairs:
        assert torch.cosine_similarity(ours.cpu(), expected).min() > 0.999


@cuda
def test_cuda_metrics_agree_with_the_cpu():
    file = shipped("cifar100")
    assert evaluate(file, device="cuda") == pytest.approx(evaluate(file, device="cpu"), abs=0.05)
    accuracies = [forecast(file, 500, device=device)["accuracy"] for device in ("cuda", "cpu")]
    assert accuracies[0] == pytest.approx(accuracies[1], abs=0.05)


@pytest.mark.parametrize(
    ("own", "policy"),
    [({}, "PASSIVE"), ({"OMP_WAIT_POLICY": "ACTIVE"}, "ACTIVE"), ({"GOMP_SPINCOUNT": "9"}, None)],
)
def test_waiting_threads_sleep_unless_the_user_says_otherwise(monkeypatch, own, policy):
    monkeypatch.setattr(os, "environ", dict(own))
    prepare_process()
    assert os.environ.get("OMP_WAIT_POLICY") == policy
