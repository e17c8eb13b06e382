import numpy as np
import pytest
import torch

from vocabscale import evaluate, load_backbone
from vocabscale.data.benchmarks import SHIPPED, shipped
from vocabscale.data.cache import image_features
from vocabscale.data.embeddings import Embeddings
from vocabscale.data.images import find_images
from vocabscale.data.names import plain
from vocabscale.lab.run import Run

FILES = sorted(SHIPPED.glob("*.npz"))


def test_they_fit_in_40_megabytes_and_name_cifar_well_enough():
    assert len(FILES) == 9 and sum(file.stat().st_size for file in FILES) <= 40e6
    assert evaluate(shipped("cifar100"))["acc_universe"] >= 42


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_encoding_again_gives_the_shipped_rows(source_data, stitched, file):
    data, folder = Embeddings.load(file), source_data / file.name.split(".")[0]
    backbone = stitched if data.backbone == stitched.name else load_backbone(data.backbone, "cpu")
    last = find_images(folder / "test")[-1]
    assert data.names[data.label[-1]] == last.parent.name
    pairs = [(image_features(backbone.vision, [last])[0], data.image)]
    if data.train_image is not None:
        shot = image_features(backbone.vision, find_images(folder / "train")[-1:])
        pairs += zip(shot, (data.train_image, data.train_anchor), strict=True)
        pairs.append((backbone.encode_names([plain(data.names[-1])]), data.text))
    for fresh, stored in pairs:
        assert np.linalg.norm(fresh[0].numpy() - stored[-1]) < 0.04 * fresh.norm()


def test_tasks_put_the_target_first_and_validation_reads_no_test_image(stitched):
    run = Run("book")
    run.backbone = stitched
    (birds,) = run.tasks("birds150", 1)
    assert len(birds.problem.names) == 525 and birds.group.bincount().tolist() == [25] * 21
    assert birds.problem.label.bincount().tolist() == [16] * 25

    data = run.maker("cifar100").benchmark.data
    (task,), (held,) = run.tasks("cifar100", 1), run.tasks("cifar100", 1, validate=True)
    assert [task.problem.names[y] for y in task.label] == [plain(data.names[y]) for y in data.label]
    train = torch.from_numpy(data.train_image)[:, :8].tolist()
    shots, tests = held.problem.feature[:, :8].tolist(), held.feature[:, :8].tolist()
    assert len(shots) == 40 and len(tests) == 800
    assert all(row in train for row in shots + tests) and not any(row in tests for row in shots)
