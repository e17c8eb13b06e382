# %% [markdown]
# # Explore the law
#
# This figure classifies real test images as you move its controls. Choose five classes as the {term}`targets <target>`, and add names to the vocabulary: first the other classes of CIFAR-100, a group at a time, and then the nouns of the dictionary WordNet. The page's address keeps your choices, so you can share a view.

# %% tags=["parameters"]
backbone = None  # a backbone's name
names = None  # how many of WordNet's names to add, at most
# shared: preset data seed

# %% tags=["fits"]
import base64
import html
import json
import random
from dataclasses import replace

import numpy as np
import pandas as pd
from IPython.display import HTML
from myst_nb import glue

from vocablab.data.datasets import Dataset
from vocablab.data.splits import wordnet_names
from vocablab.data.tasks import Task
from vocablab.fitting import model_title, read
from vocabscale.methods.zero_shot import zero_shot
from vocabscale.metrics.openness import openness
from vocabtool.gated.gated import gated
from vocabtool.gated.margin import Margin, with_margin
from vocabtool.gated.prototype import prototype

given = read(globals(), names=21843, smoke={"names": 200})
cifar = Dataset("cifar100", given.backbone[0], given.data, further=wordnet_names(given.names))
rng = random.Random(given.seed)

# The groups in the order in which they join: CIFAR-100's, then ever larger parts of the dictionary.
own = cifar.embeddings.group
classes = [np.flatnonzero(own == number).tolist() for number in np.unique(own)]
rng.shuffle(classes)
rest = rng.sample(range(len(own), len(cifar.names)), len(cifar.names) - len(own))
cuts = np.geomspace(len(own), len(cifar.names), 13)[1:-1].astype(int) - len(own)
groups = classes + [part.tolist() for part in np.split(np.array(rest), cuts) if len(part)]


def load(target):
    others = [group for group in groups if group != target]
    return Task(cifar, [target, *others], "explore", given.seed, tests=40).load()


# Names are numbered in the order of `groups`. For each image, the figure needs only the winner of
# each group and its score, in hundredths.
problem, tests = load(groups[0])
starts = np.cumsum([0, *map(len, groups)]).tolist()
winners = set(range(len(own)))  # only these names are ever shown
arrays = {}  # each different array is stored once, and known by its number


def packed(numbers):
    assert numbers.abs().max() < 2**15
    text = base64.b64encode(numbers.cpu().numpy().astype("<i2").tobytes()).decode()
    return arrays.setdefault(text, len(arrays))


def best(scorer, columns, first_name):
    scores = replace(scorer, weights=scorer.weights[columns])(tests.feature)
    score, column = scores.max(dim=1)
    winners.update((first_name + column).tolist())
    return {"name": packed(first_name + column), "score": packed((100 * score).round())}


shown_groups = [
    {
        "size": len(group),
        "classes": list(range(start, start + len(group))) if group in classes else [],
        "best": best(zero_shot(problem), slice(start, start + len(group)), start),
    }
    for group, start in zip(groups, starts, strict=False)
]

# Each method is fitted for each target group. The figure starts zero-shot with no margin, and the
# others with the calibrated one.
methods = {"Zero-shot": zero_shot, "Prototype": prototype, "Gated": gated}
fits, first_fits = {name: [] for name in methods}, {}
for target, start in zip(classes, starts, strict=False):
    posed, _ = load(target)
    for name, method in methods.items():
        fit = with_margin(method, posed, seed=given.seed)
        usual = 0 if method is zero_shot else round(fit.margin.value, 2)
        margins = {"calibrated": round(fit.margin.value, 2), "usual": usual}
        fits[name].append(margins | {"best": best(fit.scorer, slice(len(target)), start)})
        first_fits.setdefault(name, replace(fit, margin=Margin(usual)))

# book/_static/explore.js turns this into the figure.
shown = {
    "names": {number: problem.names[number] for number in sorted(winners)},
    "label": packed(tests.label),
    "groups": shown_groups,
    "methods": [{"name": name, "targets": targets} for name, targets in fits.items()],
    "arrays": list(arrays),
}
script = json.dumps(shown, separators=(",", ":")).replace("<", "\\u003c")
caption = (
    f"The scores are those of {model_title(cifar.backbone)} on {len(tests.label):,} test images of CIFAR-100, "
    f"which is {len(tests.label) // len(classes)} for each choice of targets. The shots, "
    f"{len(problem.label) // problem.targets} a class, and the order of the names are one draw, "
    f"with seed {given.seed}, so a difference of a few points can be chance."
)
figure = f"""<div class="explore"><script type="application/json">{script}</script>
<p>This figure needs the built book and JavaScript.</p></div>
<p class="caption">{html.escape(caption)}</p>"""

# %% tags=["remove-input", "nbval-ignore-output"]
glue("explore", HTML(figure))

# %% [markdown]
# text: explore

# %% tags=["remove-input"]
columns = {"acc_c": "Among the targets", "acc_universe": "Among all names", "capture": "Capture"}
rows = {
    name: openness(scorer(tests.feature), tests.label, tests.group)
    for name, scorer in first_fits.items()
}
table = pd.DataFrame(rows).T[list(columns)].rename(columns=columns)
note = f"Percentages for the targets {', '.join(problem.names[: problem.targets])}, among {len(problem.names):,} names. The images are from CIFAR-100 (Krizhevsky 2009), and the nouns are WordNet's."
cells = table.to_html(float_format="{:.1f}".format, table_id="from-the-package")
HTML(f'<p class="table-note">{html.escape(note)}</p>{cells}')
