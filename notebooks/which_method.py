# %% [markdown]
# # Which method should you use, and what does it cost?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
seeds = None  # how many seeds, counted up from `seed`
epochs = None  # of every tuned method
lr = None  # of every tuned method
shots = None  # training images for each class, except where the page varies them
datasets = None  # a list of names, folders or embeddings files
groups = None  # how many target groups
draws = None  # how many target groups, where the groups are drawn at random
clip = None  # a file of real CLIP embeddings; by default clip-vit-b32.npz in `data`, if it is there
siglip = None  # a folder with another model's cifar100.npz and birds150.npz, to compare on too
methods = None  # your own, as FILE.py:FUNCTION
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
from dataclasses import replace
from functools import partial

import pandas as pd

from vocabscale.lab.promises import estimated
from vocabscale.lab.report import short
from vocabscale.lab.run import Run
from vocabscale.lab.search import Search, search
from vocabscale.lab.splits import each_group, wordnet_names
from vocabscale.methods.adapter import clip_adapter
from vocabscale.methods.gated import gated
from vocabscale.methods.gaussian import gaussian
from vocabscale.methods.margin import guarded
from vocabscale.methods.names import tune_names
from vocabscale.methods.probe import linear_probe
from vocabscale.methods.prototype import prototype
from vocabscale.methods.svft import svft
from vocabscale.methods.tip_adapter import tip_adapter
from vocabscale.methods.zero_shot import zero_shot
from vocabscale.settings import configured

DESIGN = ["cifar100", "birds150"]
OTHERS = ["butterflies100", "flowers102", "dtd", "eurosat", "tiny-entity13"]
CLIP = "CLIP ViT-B/32"

run = Run(globals())
datasets = run.choose(
    "datasets",
    datasets,
    DESIGN + OTHERS,
    paper=["cifar100", "birds525", "flowers102", "dtd"],
    smoke=["eurosat"],
)
groups, draws = run.count("groups", groups, 16, paper=20), run.count("draws", draws, 4)
main, stand_in = short(run.dataset(datasets[0]).backbone), run.stand_in()
runs = {short(each.dataset(datasets[0]).backbone): each for each in (run, stand_in)}
models = {model: [each.dataset(name) for name in datasets] for model, each in runs.items()}
clip = run.external(clip, "clip-vit-b32.npz")
if siglip:
    files = [run.dataset(f"{siglip}/{name}.npz") for name in DESIGN]
    models["Your files"] = [replace(each, backbone=None) for each in files]


def tasks_of(model):
    if model == CLIP:
        return run.tasks(replace(run.dataset(clip), backbone=None), groups)
    tasks = []
    for each in models[model]:
        tasks += run.tasks(each, draws if each.embeddings.group is None else groups)
    return tasks


def fit(tasks, methods, own=False, **changes):
    """Without curves, which this page does not draw."""
    return run.fit([replace(task, orders=0, **changes) for task in tasks], methods, own)


default = partial(guarded, gated, ceiling=0)  # as `vocabscale tune` fits it
with_margin = {"Gated": default, "Prototype": partial(guarded, prototype)}

# %% tags=["fits"]
# Every method, on the same tasks.
untrained = {"Zero-shot": zero_shot, "Tip-Adapter": tip_adapter, "Gaussian discriminant": gaussian}
searches = {
    "Linear probe": Search(linear_probe, "c", 1),
    "CLIP-Adapter": Search(clip_adapter, "lr", 0.001, {"epochs": run.usual(50, smoke=2)}),
}


def searched(model):
    """The search of the page `settings`, on the last groups of the first two datasets."""
    last = [each_group(each, run.seed)[-n:] for each, n in zip(models[model], (4, 1), strict=False)]
    shots = 4 if model == "Your files" else 8
    last = run.repeated(sum(last, []), shots=shots, validate=True)
    trials = search(run, last, searches, ["acc_c", "acc_s", "acc_e"])
    values = trials[trials.chosen].set_index("method").value
    return {name: configured(s.function, s.values(values[name])) for name, s in searches.items()}


contests = {}
for model in models:
    tasks = tasks_of(model)
    parts = [fit(tasks, with_margin | untrained, own=True), fit(tasks, searched(model))]
    if on := runs.get(model):
        # The book shows the stored fits of the methods that run the text tower; other presets fit them.
        tasks = [replace(task, optional=task.optional or run.preset == "book") for task in tasks]
        slow = {"Names (U)": on.tuned(tune_names, universe=True), "SVFT": on.tuned(svft)}
        parts += [run.fit(tasks, {name: each}, False) for name, each in slow.items()]
    contests[model] = pd.concat(parts, ignore_index=True).assign(backbone=model)

# %% tags=["fits"]
# From one shot to sixteen, against zero-shot. The files have too few images for sixteen.
parts = []
for model in [*models, CLIP] if clip else models:
    tasks = tasks_of(model)
    counts = {"Your files": (1, 2, 4, 8), CLIP: (1, 2, 3)}.get(model, (1, 2, 4, 8, 16))
    for count in [1, counts] if run.preset == "smoke" else [*counts, counts]:
        methods = with_margin | {"Zero-shot, with a margin": partial(guarded, zero_shot)}
        # A file's test images are those that are not shots, so zero-shot is measured each time.
        same = count if tasks[0].dataset.embeddings.train_image is None else 16
        rows = [fit(tasks, methods, shots=count), fit(tasks, {"Zero-shot": zero_shot}, shots=same)]
        label = "unequal" if isinstance(count, tuple) else str(count)
        parts.append(pd.concat(rows).assign(model=model, shots=label))
sweep = pd.concat(parts, ignore_index=True)

# %% tags=["fits"]
# What drives the cost, and how well `tune` foresees it.
further = wordnet_names(run.usual(1000, smoke=50))
estimates = {
    "Gated": partial(estimated, gated, ceiling=0),
    "Prototype": partial(estimated, prototype, refit=False),
}
drivers, foreseen = [], []
for model, (plain, *_) in models.items():
    settings = {
        "A group of the dataset's own": run.tasks(plain, groups),
        "5 random classes": run.tasks(plain, groups, 5),
        "20 random classes": run.tasks(plain, groups, 20),
        "50 random classes": run.tasks(plain, groups, 50),
    }
    if plain.backbone:  # further names need a text tower
        larger = replace(plain, further=further)
        settings[f"50, and {len(further):,} more names"] = run.tasks(larger, groups, 50)
    for setting, tasks in settings.items():
        drivers.append(fit(tasks, with_margin).assign(backbone=model, targets=setting))
    foreseen.append(fit(tasks_of(model), estimates).assign(backbone=model))
drivers, foreseen = pd.concat(drivers, ignore_index=True), pd.concat(foreseen, ignore_index=True)

# %% tags=["remove-input"]
from vocabscale.lab import plots
from vocabscale.lab.report import Page, quote, source
from vocabscale.lab.summary import gain, gains, means
from vocabscale.lab.verdicts import claim, interval


def unseen(rows):
    """The rows of the datasets that the method was not designed on, or all if there are none."""
    others = rows[~rows.dataset.isin(DESIGN)]
    return others if len(others) else rows


def difference(rows, rival, metric):
    mean, half = interval(gain(rows, "Gated", rival, metric))
    return f"{mean:+.1f} ± {half:.1f}"


page, sentences = Page(run), []
for model in models:
    rows = unseen(contests[model])
    ours, untuned = (means(rows).loc[name] for name in ("Gated", "Zero-shot"))
    sentences.append(
        f"On {quote(model)}, with {ours.shots:.0f} shots, it scores {ours.acc_c:.1f} among the targets and {ours.acc_universe:.1f} among all names, "
        f"and gives a target's name to {ours.capture:.1f}% of other classes' images; zero-shot has {untuned.acc_c:.1f}, {untuned.acc_universe:.1f} and {untuned.capture:.1f}%."
    )
page.answer(f"Use the gated classifier, and read its capture. {' '.join(sentences)}")

# %% [markdown]
# A classifier with open names has two jobs. It must decide whether an image shows one of its targets at all, and if so, which. It can fail at the first in two ways: an open name takes a target's image, which is the *drop*, or a target's name takes an image of an open class, which is *capture*. [A margin](frontier.ipynb) trades one for the other, so an accuracy means little without the capture beside it.
#
# ## The gated classifier
#
# The default of `vocabscale tune` has one score for each job. Let $t_c$ be an image's cosine with the name of target $c$. Let $v_c$ be its *likeness* to that target's shots: its cosine with their mean, after shrinking the directions in which the shots of one class differ from each other, less half of the mean of that over all targets. With the model's logit scale $\kappa$,
#
# $$
# \text{gate} = \kappa\,\big(\max_c t_c + \beta \max_c v_c - \text{offset}\big), \qquad \text{which}_c = a\,(t_c - \bar t_c) + b\, v_c .
# $$
#
# Here $\bar t_c$ is the name's mean cosine with the shots of all targets, shrunk where these are few; it corrects a name that is near every image. The target with the highest *which* gets the gate as its logit, and the others lie as far below it as their *which* does. Open names keep their zero-shot logits. All four weights are chosen by leaving out one shot at a time. The weights $a$ and $b$ minimise the cross-entropy, so good names are trusted and poor ones are not. For $\beta$, each shot also plays an image of an open class, for which its own class keeps its name and loses its shots. Last comes [the margin](guarantee.ipynb) for a drop of five points on average. By default it is never positive, so that the classifier does not spend five points where zero-shot loses one. With one shot a class, nothing can be left out: $b$ is then a constant, $\beta$ is $b / a$, and there is no promise.
#
# ````{dropdown} The source: methods/gated.py
# ```{literalinclude} ../vocabscale/methods/gated.py
# ```
# ````
#
# **It was designed on CIFAR-100 and Birds**, as SigLIP and the stitched model see them. Its choices were made on their training images, but a sample of their test images prompted the search that found the term $\bar t_c$, so the rows marked *Design* may flatter it. The answer, the figure and the verdicts are therefore on five other datasets, and on a file of real CLIP embeddings, none of which had a part in the design. That file is not shipped, so its rows need the parameter `clip`.
#
# ## Every method, at an equal drop
#
# Acc-C is the accuracy among the targets. *Capture at a drop of 5* is the least capture at which a method loses no more than five points to the open names. That margin is chosen in hindsight for every method alike, ours too, so no method gains from its own. Read it beside Acc-C, since a method that is seldom right can turn most images away within five points. Tip-Adapter and the Gaussian discriminant choose their weights exactly as the gated classifier does, and the trained [baselines](../book/baselines.md) have [their own search](settings.ipynb), which this page repeats for the probe and the adapter on each model, with more steps. The methods that run the text tower appear where their fits are stored, which for SigLIP is on ten groups of CIFAR-100 and three of Butterflies; the preset `full` computes them all.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Each method on each model. Where a model has datasets that the gated classifier was not designed on, only those are shown. Higher is better on the left, and lower on the right. Bars are one standard deviation over sets of targets. A method that was fitted on only some of the sets is in the tables alone."}, "image": {"alt": "Accuracy among the targets, and capture at an equal drop, for each method and model."}}
shown = pd.concat(
    unseen(rows).assign(dataset=model) for model, rows in contests.items()
).reset_index(drop=True)
fits = shown.groupby(["dataset", "method"]).key.transform("size")
shown = shown[fits == fits.groupby(shown.dataset).transform("max")]
plots.dots(shown, ["acc_c", "capture_at_drop"])

# %% tags=["remove-input"]
for rows in contests.values():
    cells = []
    for kind, part in rows.groupby(rows.dataset.isin(DESIGN).map({False: "Other", True: "Design"})):
        for rival in part.method.unique()[1:]:
            sets = len(gain(part, "Gated", rival, "acc_c"))
            pairs = [difference(part, rival, metric) for metric in ("acc_c", "capture_at_drop")]
            cells.append((kind, rival, sets, *pairs))
    page.show(
        pd.DataFrame(cells, columns=["Data", "Rival", "Sets", "Acc-C", "Capture at a drop of 5"]),
        "The gated classifier's figure less the rival's, on the same shots and test images, with its 95% interval over sets of targets. "
        f"It is better where Acc-C is positive and capture negative. {source(rows)}",
    )

# %% [markdown]
# ### Where it loses
#
# A mean over datasets hides the cases that go the other way. These are all those in which some rival's mean is better by more than a point.

# %% tags=["remove-input"]
losses = []
for model, rows in contests.items():
    for dataset, part in rows.groupby("dataset", sort=False):
        for metric, label, sign in [("acc_c", "Acc-C", 1), ("capture_at_drop", "Capture", -1)]:
            for rival, each in gains(part, "Gated", part.method.unique(), metric).items():
                if sign * each.mean() < -1:
                    losses.append((model, dataset, label, rival, difference(part, rival, metric)))
if losses:
    page.show(
        pd.DataFrame(losses, columns=["Backbone", "Dataset", "Measure", "Rival", "Difference"]),
        "The gated classifier's figure less the rival's, with its 95% interval. Capture is at a drop of 5.",
    )
else:
    page.say("There is none in this run.")

# %% [markdown]
# ## Is it ever worse than doing nothing?
#
# Few shots can mislead a method that trusts them too much. Here the shots of a class go from one to sixteen, and then are unequal: all those numbers, dealt out to the targets in turn. Among all names there are two baselines, since zero-shot can have the same margin for a drop of five points.

# %% tags=["remove-input"]
baselines = {
    "Acc-C": ("Zero-shot", "acc_c"),
    "All names": ("Zero-shot", "acc_universe"),
    "All names, both with a margin": ("Zero-shot, with a margin", "acc_universe"),
    "Capture, both with a margin": ("Zero-shot, with a margin", "capture"),
}
cells = [
    (model, count, *(difference(unseen(part), *each) for each in baselines.values()))
    for (model, count), part in sweep.groupby(["model", "shots"], sort=False)
]
page.show(
    pd.DataFrame(cells, columns=["Backbone", "Shots", *baselines]),
    "The gated classifier's figure less zero-shot's, with its 95% interval over the sets of targets. For a model that has datasets which it was not designed on, only those count.",
)

# %% [markdown]
# The next table takes each dataset and each number of shots as one case, the design data included, and gives the worst. The [prototype](../book/baselines.md#prototype), with its margin, is there for comparison.

# %% tags=["remove-input"]
worst = []
for model, rows in sweep.groupby("model", sort=False):
    cases = means(rows, ["method", "dataset", "shots"])
    for label, (baseline, metric) in list(baselines.items())[:3]:
        for method in with_margin:
            change = cases[metric][method] - cases[metric][baseline]
            case = "{:+.1f} ({}, {})".format(change.min(), *change.idxmin())
            worst.append((model, label, method, f"{(change < -1).sum()} of {len(change)}", case))
page.show(
    pd.DataFrame(worst, columns=["Backbone", "Measure", "Method", "Over a point below", "Worst"]),
    "Mean differences from zero-shot. The worst case names its dataset and its shots.",
)

# %% [markdown]
# ## What drives the cost
#
# The same method can capture a tenth of the other images in one test, and most of them in another. The table keeps the dataset and changes one thing at a time: whether the targets are a group of similar classes or a random few, how many they are, and whether nouns from WordNet join the open names. *Capture* is at the method's own margin.

# %% tags=["remove-input"]
for _, rows in drivers.groupby("backbone", sort=False):
    page.table(rows, ["acc_c", "drop", "capture", "capture_at_drop"], by=["targets", "method"])
spans = means(drivers[drivers.backbone == main], ["method", "targets"]).capture
page.remark(
    f"On {main}, the prototype's capture runs from {spans['Prototype'].min():.0f} to {spans['Prototype'].max():.0f}%, and the gated classifier's "
    f"from {spans['Gated'].min():.0f} to {spans['Gated'].max():.0f}%. The choice of the targets, their number and the further names each add to it."
)

# %% [markdown]
# Four things can raise it. Open classes that resemble a target are the ones that get captured, and a group of similar targets leaves few of those outside. Each further target is one more chance to resemble an open class's image. Each further open name is one more that the margin must overcome to keep the drop, and a near-synonym of a target is the hardest; `vocabscale audit` lists those. And a method's own margin is cautious: it also protects images that are wrong among the targets anyway, so where Acc-C is low, the drop stays under five points and the capture above the last column. A larger `--max-drop` lowers the capture.
#
# ## Can the cost be known in advance?
#
# Most users have no images of the open classes. So `tune` leaves out one class at a time: the class keeps its name, as an open name, the method is fitted without its shots, and the estimate is the share of those shots that get a target's name. With over ten classes, it leaves out a tenth of them at a time. For methods that are too slow to refit, it only gives the class its zero-shot score back; the prototype's rows test that shortcut, in a case that favours it, because a prototype does not depend on the other classes.

# %% tags=["remove-input"]
foreseen["error"] = foreseen.estimate - foreseen.capture
own_groups = [each.title for each in sum(models.values(), []) if each.embeddings.group is not None]
foreseen["targets"] = foreseen.dataset.isin(own_groups).map({True: "Similar", False: "Random"})
accuracy = foreseen.groupby(["backbone", "targets", "method"]).agg(
    Sets=("error", "size"),
    Measured=("capture", "mean"),
    Estimated=("estimate", "mean"),
    Error=("error", lambda errors: errors.abs().mean()),
)
page.show(
    accuracy.rename_axis(["Backbone", "Targets", "Method"]).reset_index(),
    "Mean capture in percent, and the estimate's mean absolute error in points. Similar targets are a dataset's own groups. "
    + source(foreseen),
)

# %% [markdown]
# The estimate is the capture of classes that resemble the targets as much as these resemble each other. That is the right question where the targets are a random part of the world. Where they are five kinds of tree and the open classes are everything else, it answers another one, namely what would become of a sixth kind of tree. Give `tune` test images of open classes, and it measures the capture instead.
#
# ## Verdict
#
# These claims are this book's own. Each figure is the gated classifier's less a rival's, in points, and must hold against every rival, or at every number of shots. A rival that is stored for only a few sets of targets gives a wide interval, and can alone leave a claim untold. The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
claims = []
for number, (model, rows) in enumerate(sweep.groupby("model", sort=False)):
    for metric, where in {"acc_c": "the targets", "acc_universe": "all names"}.items():
        each = {
            f"zero-shot, shots: {count}": gain(part, "Gated", "Zero-shot", metric)
            for count, part in unseen(rows).groupby("shots")
        }
        text = f"Among {where}, Gated is never more than a point below zero-shot"
        claims.append(
            claim(f"{metric}_{number}", text, "Any number of shots", each, above=-1, model=model)
        )
    if model in contests:
        rows = unseen(contests[model])
        rivals = rows.method.unique()[1:]
        best, least = (gains(rows, "Gated", rivals, each) for each in ("acc_c", "capture_at_drop"))
        text = "Among the targets, Gated is within a point of the best rival"
        claims.append(claim(f"best_{number}", text, "All shots", best, above=-1, model=model))
        text = "At an equal drop, Gated captures no more than any rival"
        claims.append(claim(f"capture_{number}", text, "All shots", least, below=0, model=model))
page.verdicts(*claims, source="Test")

# %% [markdown]
# Data: CIFAR-100 (Krizhevsky 2009); Birds and Butterflies (Gerald Piosenka), with the names of Rare Species (Stevens et al. 2024); Flowers (Nilsback and Zisserman 2008); DTD (Cimpoi et al. 2014); EuroSAT (Helber et al. 2019); Tiny ImageNet (Stanford CS231n); WordNet. The real CLIP embeddings (ViT-B/32) are of ImageNet images, from bunnieslala/IMAS, and of LVIS names, from facebookresearch/Detic.
