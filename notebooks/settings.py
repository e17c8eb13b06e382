# %% [markdown]
# # How were the step sizes chosen?

# %% tags=["parameters"]
only = None  # a list of the methods to search, as the table names them; by default all
# shared: preset backbone dataset groups shots seed seeds epochs data device workers scheduler results refit export

# %% tags=["fits"]
import pandas as pd

from vocablab.data import splits, suite
from vocablab.fitting import GTMA_PARTS, measured, read
from vocablab.fitting.experiments import PER_IMAGE, TOGETHER, UNLABELLED
from vocablab.fitting.methods import METHODS
from vocablab.fitting.search import Search, search, token_length
from vocabscale.backbones.models import CLIP, CLIP_B32, SIGLIP, SIGLIP2

given = read(globals(), only=[], smoke={"only": ["Direct SVFT", "Linear probe"]})
known = METHODS | GTMA_PARTS | UNLABELLED | PER_IMAGE
found = []


def choose(tasks, names, low, high, fixed=None, methods=known, **how):
    """Search each of these methods on the tasks, starting on the grid from `low` to `high`."""
    names = [name for name in names if name in given.only or not given.only]
    searches = {name: Search.of(methods[name], low, high, given.epochs, fixed) for name in names}
    if tasks and searches:
        found.append(search(given, tasks, searches, **how))


towers = ["Names", "Names (U)", "SVFT", "CoOp", "CoOp (U)", "FSNL"]
readings = ["GTMA, literal", "No purification", "GTMA, from the name"]
both_sides, one_side = {"metrics": ["acc_c", "open"]}, {"metrics": ["acc_c"]}
choose(suite.search(given), towers, 3e-5, 3e-3)
tower_free = suite.search(given, suite.ALL, orders=0)
choose(tower_free, ["Direct SVFT"], 3e-5, 1e-3)
choose(tower_free, ["CLIP-Adapter", "CLIP-Adapter (U)"], 3e-4, 0.03)
choose(tower_free, ["Linear probe"], 10, 1000)
halves = suite.halves(given, suite.OF_GTMA[:3], shots=8, validate=True)
for tasks in (halves, suite.hard(given, searching=True)):
    choose(tasks, readings, 0.003, 0.1, **both_sides)
    choose(tasks, ["CoOp", "FSNL", "CLIP-Adapter"], 3e-4, 0.01, **both_sides)
choose(list(map(splits.nonsense, halves)), ["CLIP-Adapter"], 3e-4, 0.01, **both_sides)
cifar = suite.search(given, names=["cifar100"])
choose(cifar, ["GTMA, literal", "GTMA, from the name"], 0.003, 0.1)
unlabelled = {"names": ["tiny-entity13"], "shots": 8, "validate": True, "kind": "unlabelled"}
hidden = suite.whole(given, suite.ALL, **unlabelled)
choose(hidden, ["TransCLIP"], 30, 300, **one_side)
choose(suite.whole(given, **unlabelled), ["GTMA, unlabelled"], 0.003, 0.1, **one_side)
choose(hidden, ["FSNL, clusters"], 3e-5, 1e-3, **one_side)
for task in suite.whole(given, names=["cifar100"], kind="anchors"):
    choose([splits.single_images(task, 60)], ["GTMA, per image"], 0.003, 0.1, **one_side)

# %% tags=["fits"]
if given.published:  # the one model for all of Table 1's groups, and the other three backbones
    choose([splits.together(cifar[0])], list(TOGETHER)[:4], 3e-5, 3e-3, methods=TOGETHER)
    small = suite.search(given, [CLIP_B32], ["cifar100"])
    choose(small, ["SVFT", "Direct SVFT", "CLIP-Adapter"], 3e-5, 3e-3)
    choose(small, ["Linear probe"], 10, 1000)
    choose(small, ["GTMA, from the name"], 0.003, 0.1)
    choose(suite.search(given, [SIGLIP, SIGLIP2]), towers, 3e-4, 0.1, widen=False)
    deep = suite.small(given, suite.search(given, [SIGLIP], suite.SPECIES))
    choose(deep, ["MaPLe", "MaPLe (U)"], 1e-4, 0.01, {"epochs": 5, "batch": 4})
    choose(deep, ["CoCoOp"], 1e-4, 0.01, {"epochs": 5, "batch": 1})
    choose(suite.search(given, [SIGLIP, SIGLIP2], ["cifar100"]), readings[2:], 0.1, 1)
    hard = suite.hard(given, [SIGLIP, SIGLIP2], searching=True)
    choose(hard, readings, 0.3, 3, **both_sides)
    choose(hard, ["CoOp", "FSNL", "CLIP-Adapter"], 0.003, 0.03, **both_sides)
    choose(hidden[1:], ["GTMA, unlabelled"], 0.3, 300, **one_side)
    models = [CLIP, CLIP_B32, SIGLIP, SIGLIP2]
    lengths = {model: measured(given, token_length, backbone=model).length[0] for model in models}
trials = pd.concat(found, ignore_index=True)

# %% tags=["remove-input"]
import numpy as np

from vocablab.fitting import about, model_title
from vocablab.showing import Page, span
from vocabscale.methods import gtma, svft

page, lines = Page(given, "settings"), []
for (model, kind, name), tried in trials.groupby(["model", "kind", "method"], sort=False):
    best, values = tried[tried.chosen].iloc[0], tried.value
    line = {"Model": model, "Tasks": kind, "Method": name, "Chosen": f"{best.value:g}"}
    line |= {"Tried": f"{values.min():g} to {values.max():g}", "Score": best.score}
    lines.append(line | {"Inside": "yes" if values.min() < best.value < values.max() else "no"})
table = pd.DataFrame(lines)
page.answer(
    f"Each method on this page had one setting chosen by the same search, which reads no test image. In {(table.Inside == 'yes').sum()} of the {len(table)} searches, the best value lay inside the range that was tried."
)

# %% [markdown]
# ## The suite
#
# Experiments that go beyond the papers' own data draw on one list of tasks, *the suite*. A dataset's classes are cut into *sets* that do not overlap. Each set is used in turn: every class in it is a {term}`target`, and all the dataset's other names are open. Some sets are kept back for the search for step sizes. Our version of the scaling-law paper's Table 1 reports all 20 groups of CIFAR-100, as the paper does. That table therefore includes four groups whose training images were used in the search.

# %% tags=["remove-input"]
sets = pd.DataFrame(about(task) | {"kind": task.kind} for task in suite.main(given))
kept = [task.dataset.source.title for task in suite.search(given)]
sizes = {"Names": ("vocabulary", "max"), "Targets": ("targets", span)}
sizes |= {"Sets": ("target", "nunique"), "Tasks": ("kind", "first")}
sets = sets.groupby("dataset", sort=False).agg(**sizes)
sets.insert(3, "Sets for the search", list(map(kept.count, sets.index)))
caption = "The suite. 'Names' is the size of the whole vocabulary, and 'Targets' is the number of classes in one set. The last column says which search gives a dataset its step sizes: 'openness' is for everyday classes, and 'fine' for fine-grained ones."
page.show(sets.reset_index(names="Dataset"), caption)

# %% [markdown]
# text: search

# %% tags=["remove-input"]
is_gtma = ~table.Tasks.isin(["openness", "fine", "together"]) | table.Method.str.startswith("GTMA")
for model, part in table[~is_gtma].groupby("Model", sort=False):
    caption = f"The searches on {model}. A score is a mean over the tasks, with seed {given.seed}."
    page.show(part.drop(columns="Model"), caption)

# %% [markdown]
# text: search_gtma

# %% tags=["remove-input"]
if is_gtma.any():
    page.show(table[is_gtma], f"The searches for GTMA and its rivals, with seed {given.seed}.")

# %% [markdown]
# ## A model that has no search
#
# The package ships the values that were chosen on the `openness` tasks as its defaults. For a model that has had no search, a rule computes the step size from the mean length (norm) $L$ of the model's token embeddings. The steps of SVFT and of GTMA are both in proportion to $L$, because a longer vector must move further to change its direction by as much. A fit's `step` then says "not searched". The two constants of proportion, one for each method, were set from the four models in the table. So the table checks the rule's form, and does not test the rule on a new model.

# %% tags=["remove-input"]
if given.published:
    lines = []
    for model, length in lengths.items():
        title = model_title(model)
        rules = {"SVFT": svft.unsearched(length)["lr"], readings[2]: gtma.unsearched(length)["eta"]}
        for name, step in rules.items():
            tried = trials.query("model == @title and kind == 'openness' and method == @name")
            nearest = tried.iloc[abs(np.log(tried.value / step)).argmin()]
            steps = (f"{value:g}" for value in (tried.value[tried.chosen].item(), step))
            lost = tried.score.max() - nearest.score
            lines.append((title, f"{length:.2f}", name, *steps, lost))
    columns = ["Model", "L", "Method", "Searched", "By the rule", "Score lost"]
    caption = "The step size that the search chose, beside the one that the rule gives. 'Score lost' is the search's best score minus its score at the tried step size that is nearest to the rule's, in points."
    page.show(pd.DataFrame(lines, columns=columns), caption)
page.credits()

# %% [markdown]
# With the parameter `results`, this page writes the chosen values to a file for each model in that folder, and the other pages read that file.
