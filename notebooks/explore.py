# %% [markdown]
# # Explore the law
#
# This figure classifies real test images as you move its controls. Choose five classes as the [targets](../book/metrics.md#targets-open-names-and-groups), and add names to the vocabulary: first the other classes of CIFAR-100, a group at a time, and then a dictionary of nouns.

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
names = None  # how many of ImageNet-21k's names to add, at most

# %% tags=["fits"]
import base64
import html
import json
import random
from dataclasses import replace

import numpy as np
import pandas as pd
from IPython.display import HTML, Markdown
from myst_nb import glue

from vocabscale.lab.run import Run
from vocabscale.lab.splits import SHIPPED_NAMES, wordnet_names
from vocabscale.lab.tasks import Task
from vocabscale.methods.gated import gated
from vocabscale.methods.margin import WithMargin, best_promise
from vocabscale.methods.prototype import prototype
from vocabscale.methods.zero_shot import zero_shot
from vocabscale.metrics.openness import openness

run = Run(globals())
nouns = wordnet_names(run.choose("names", names, SHIPPED_NAMES, smoke=200))
dataset, rng = run.dataset("cifar100", further=nouns), random.Random(run.seed)

# %% tags=["fits"]
# The groups in the order in which they join: CIFAR-100's, then ever larger parts of the dictionary.
own = dataset.embeddings.group
classes = [np.flatnonzero(own == number).tolist() for number in np.unique(own)]
rng.shuffle(classes)
rest = rng.sample(range(len(own), len(dataset.names)), len(dataset.names) - len(own))
cuts = np.geomspace(len(own), len(dataset.names), 13)[1:-1].astype(int) - len(own)
groups = classes + [part.tolist() for part in np.split(np.array(rest), cuts) if len(part)]


def load(target):
    others = [group for group in groups if group != target]
    return Task(dataset, [target, *others], "explore", run.seed).load()


# %% tags=["fits"]
# Names are numbered in the order of `groups`. For each image, the figure needs only the winner of
# each group and its score, in hundredths.
problem, tests = load(groups[0])
starts = np.cumsum([0, *map(len, groups)]).tolist()
arrays = {}  # each different array is stored once, and known by its number


def packed(numbers):
    assert numbers.abs().max() < 2**15
    text = base64.b64encode(numbers.cpu().numpy().astype("<i2").tobytes()).decode()
    return arrays.setdefault(text, len(arrays))


def best(scorer, columns, first_name):
    scores = replace(scorer, weights=scorer.weights[columns])(tests.feature)
    score, column = scores.max(dim=1)
    return {"name": packed(first_name + column), "score": packed((100 * score).round())}


shown_groups = [
    {
        "size": len(group),
        "classes": list(range(start, start + len(group))) if group in classes else [],
        "best": best(zero_shot(problem), slice(start, start + len(group)), start),
    }
    for group, start in zip(groups, starts, strict=False)
]

# %% tags=["fits"]
# Each method is fitted for each target group, with the calibrated margin for a drop of 5 points.
# The figure starts at the margin that the method usually has.
methods = {
    "Zero-shot": (zero_shot, lambda calibrated: 0.0),
    "Prototype": (prototype, lambda calibrated: calibrated),
    "Gated": (gated, lambda calibrated: min(calibrated, 0.0)),
}
fits, first_fits = {name: [] for name in methods}, {}
for target, start in zip(classes, starts, strict=False):
    posed, _ = load(target)
    for name, (method, usual) in methods.items():
        fit, _ = best_promise(method, posed, 5.0, run.seed)
        margins = {"calibrated": round(fit.margin, 2), "usual": round(usual(fit.margin), 2)}
        fits[name].append(margins | {"best": best(fit.scorer, slice(len(target)), start)})
        first_fits.setdefault(name, WithMargin(fit.scorer, len(target), margins["usual"]))

# %% tags=["fits"]
# book/_static/explore.js turns this into the figure.
shown = {
    "names": list(problem.names),
    "label": packed(tests.label),
    "groups": shown_groups,
    "methods": [{"name": name, "targets": targets} for name, targets in fits.items()],
    "arrays": list(arrays),
}
script = json.dumps(shown, separators=(",", ":")).replace("<", "\\u003c")
caption = (
    f"The scores are those of {run.backbone} on {len(tests.label):,} test images of CIFAR-100, "
    f"which is {len(tests.label) // len(classes)} for each choice of targets. The shots, "
    f"{len(problem.label) // problem.targets} a class, and the order of the names are one draw, "
    f"with seed {run.seed}, so a difference of a few points can be chance."
)
figure = f"""<div class="explore"><script type="application/json">{script}</script>
<p>This figure needs the built book and JavaScript.</p></div>
<p class="caption">{html.escape(caption)}</p>"""

# %% tags=["remove-input", "nbval-ignore-output"]
glue("explore", HTML(figure))

# %% [markdown]
# ## Things to try
#
# **Add names.** The first chart is a stability curve, and it can only fall. The table says which names take each class's images. Some are real mistakes, and some are synonyms or kinds of the true class, which count as wrong all the same.
#
# **Move the margin.** The margin is subtracted from every target's score. Lower it, and the curve flattens, because fewer open names can win. But capture rises with it: more images of the other CIFAR-100 classes that have joined are given a target's name. The second chart shows this trade for every margin, and a method is better only if its curve there is nearer the top left corner.
#
# **Switch the method.** Zero-shot uses the names alone. The [prototype](../book/baselines.md#prototype) and [gated](../book/baselines.md#gated) methods also learn from the shots, and were fitted against the whole vocabulary. Take the prototype's margin away to see a classifier that is perfectly stable and useless. SVFT and GTMA take too long to fit for every choice of targets, so [the frontier](frontier.ipynb) compares them instead.
#
# **Calibrate.** The [calibrated margin](../book/baselines.md#the-calibrated-margin) is chosen from the shots alone, so that the whole vocabulary should cost about five points at most, on average over draws of the shots. It can be negative. The gated method starts at that margin or at zero, whichever is lower.
#
# ## The same figures from the package
#
# The figure keeps only each group's winner, with a rounded score. As a check, this table is computed from the package's own scores for every name. It shows the first choice of targets at each method's starting margin, with the slider of names at its end.

# %% tags=["remove-input"]
columns = {"acc_c": "Among the targets", "acc_universe": "Among all names", "capture": "Capture"}
rows = {
    name: openness(scorer(tests.feature), tests.label, tests.group)
    for name, scorer in first_fits.items()
}
table = pd.DataFrame(rows).T[list(columns)].rename(columns=columns)
HTML(table.to_html(float_format="{:.1f}".format, table_id="from-the-package"))

# %% tags=["remove-input"]
Markdown(
    f"The figures are percentages, for the targets {', '.join(problem.names[: problem.targets])} "
    f"among {len(problem.names):,} names. The images are from CIFAR-100 (Krizhevsky 2009), and the "
    "nouns are WordNet's, as ImageNet-21k lists them."
)
