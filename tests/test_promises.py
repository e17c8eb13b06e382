import numpy as np
import pytest
import torch
from scipy import stats
from sklearn.preprocessing import normalize

from vocablab.data import suite
from vocablab.fitting.promises import halves, measured_drops
from vocablab.parameters import read


@pytest.fixture(scope="module")
def task():
    return suite.main(read({"dataset": "eurosat", "targets": 4, "device": "cpu"}))[0]


def test_halves_share_no_image(task):
    shots, tests = halves(task, 0)
    assert shots.label.bincount().tolist() == tests.label.bincount().tolist() == [33] * 4
    assert torch.cdist(shots.feature, tests.feature, p=1).min() > 0


def test_measured_drops_are_those_of_a_prototype_in_numpy(task):
    shots, tests = halves(task, 0)
    text, x, y = (part.double().numpy() for part in (shots.text, shots.image, shots.label))

    def cosines(image, seen):
        means = normalize([x[seen & (y == c)].sum(0) for c in range(4)])
        return image @ np.vstack([normalize(text[:4] + 33**0.5 * means), text[4:]]).T

    held = np.array([cosines(x[i], np.arange(132) != i) for i in range(132)])
    leads = np.sort(held[:, :4].max(1) - held[:, 4:].max(1))
    scores, truth = cosines(tests.image.numpy(), y >= 0), tests.label.numpy()
    right, lead = scores[:, :4].argmax(1) == truth, scores[:, :4].max(1) - scores[:, 4:].max(1)
    sure = max(k for k in range(1, 133) if stats.beta.cdf(0.2, k, 133 - k) >= 0.999)
    expected = [100 * np.mean(right & (lead < leads[k - 1])) for k in (26, sure)]  # 0.2 * 133
    rows = measured_drops([task], [0.5, 20], 0.999, 1)  # too few shots for half a point
    assert rows[rows.method == "Prototype"].measured.tolist() == pytest.approx(expected, abs=0.01)
    assert expected[0] > expected[1] > 0


def test_the_expected_share_over_the_promise_is_that_of_exchangeable_leads(task):
    leads = torch.rand(20_000, 2, 132, generator=torch.Generator().manual_seed(0))
    lost = leads[:, 1] < leads[:, 0].kthvalue(13, keepdim=True).values  # floor(0.1 * 133) is 13
    over = 100 * (lost.double().mean(1) > 0.1).double().mean()
    assert measured_drops([task], [10], 0.9, 1).expected[0] == pytest.approx(float(over), abs=1)
