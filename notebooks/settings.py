# %% [markdown]
# # How were the settings chosen?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
seeds = None  # how many seeds, counted up from `seed`
epochs = None  # of every tuned method
shots = None  # training images for each class
datasets = None  # a list of names, folders or embeddings files
groups = None  # how many target groups of the first dataset
only = None  # a list of the methods to search, as the table names them; by default all
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
import pandas as pd

from vocabscale.lab import splits
from vocabscale.lab.run import Run
from vocabscale.lab.search import Search, save_chosen, search
from vocabscale.methods.adapter import clip_adapter
from vocabscale.methods.cocoop import cocoop
from vocabscale.methods.coop import coop
from vocabscale.methods.fsnl import fsnl, fsnl_from_clusters
from vocabscale.methods.grpo import PUBLISHED
from vocabscale.methods.gtma import gtma, gtma_per_image, gtma_unlabelled
from vocabscale.methods.maple import maple
from vocabscale.methods.names import tune_names
from vocabscale.methods.probe import linear_probe
from vocabscale.methods.svft import svft
from vocabscale.methods.transclip import transductive
from vocabscale.settings import configured

run = Run(globals())
groups = run.choose("groups", groups, 4, smoke=1)
coarse, *fine = run.choose(
    "datasets",
    datasets,
    ["cifar100", "birds150"],
    full=["cifar100", "birds150", "butterflies100"],
    paper=["cifar100", "birds525"],
    smoke=["eurosat"],
)
steps = {"epochs": run.choose("epochs", epochs, 20, full=50, paper=50, smoke=1)}
only = run.choose("only", only, [], smoke=["Names", "Linear probe", "TransCLIP"])
universe, found, lengths = {"universe": True}, [], []


def same_pull(eta):
    """GTMA's regulariser keeps the paper's pull in each step, or it would undo a larger one."""
    return {"lam": round(PUBLISHED.eta * PUBLISHED.lam / eta, 9)}


def held_out(tasks, **sizes):
    """Half of the training images are the shots, and the others stand in for the tests."""
    return run.repeated(tasks, **{"shots": 8, "validate": True} | sizes)


def choose(on, suite, tasks, searches, metrics):
    searches = {name: each for name, each in searches.items() if name in only or not only}
    if not searches:
        return None
    trials = search(on, tasks, searches, metrics)
    if run.given.results:
        save_chosen(run.given.results, on.backbone, suite, searches, trials)
    found.append(trials.assign(backbone=on.backbone, suite=suite))
    return trials[trials.chosen].set_index("method").value


def word_search(on, function, **options):
    """On a real model GTMA's score has several peaks, so its first grid is wide."""
    start, reach = (0.1, 1) if on.backbone == "stitched-vit" else (10, 3)
    return Search(function, "eta", start, options=options, tied=same_pull, reach=reach)


def last_groups(on, name, count=1, size=None):
    """The pages take groups from the front of this order, and stop before these."""
    return held_out(splits.each_group(on.dataset(name), run.seed, size)[-count:])


def without_labels(on, names):
    unlabelled = {
        "TransCLIP": Search(transductive, "scale", 100),
        "GTMA, unlabelled": word_search(on, gtma_unlabelled),
        "FSNL, clusters": Search(fsnl_from_clusters, "lr", 0.01, steps),
    }
    everything = [splits.whole(on.dataset(name), open_names=False) for name in names]
    choose(on, "unlabelled", held_out(everything), unlabelled, ["acc_c"])


def one_by_one(on):
    """GTMA with a pseudo-word for each image, from its ordinary feature and from its anchor."""
    everything = run.repeated([splits.whole(on.dataset(coarse), open_names=False)])
    for suite, purified in {"features": False, "anchors": True}.items():
        few = [splits.single_images(task, 60, purified) for task in everything]
        choose(on, suite, few, {"GTMA, per image": word_search(on, gtma_per_image)}, ["acc_c"])


def small_task(on, name):
    """MaPLe and CoCoOp, at the size of their own page."""
    large = run.preset in ("full", "paper")
    size, count = (10, 2) if large else (5, 1)
    small = splits.each_group(on.dataset(name), run.seed, size)[-count:]
    small = [splits.first_names(task, 10 * size) for task in small]
    small = held_out(
        small, shots=8 if large else 4, tests=6 if large else 2, tested=2 * size, pixels=True
    )
    passes = {"epochs": run.given.epochs or 5, "batch": 4}  # as its authors have
    deep = {"MaPLe": Search(maple, "lr", 0.003, passes)}
    if large or on.backbone != "stitched-vit":  # on SigLIP, MaPLe's own step can make it collapse
        deep["MaPLe (U)"] = Search(maple, "lr", 0.001, passes, universe)
    choose(on, "openness", small, deep | per_image, openness)


def unseen_classes(on, names, side):
    """GTMA's task with real and with made-up names, and a smaller one for CoCoOp."""
    unseen = held_out([on.unseen(name, None, side) for name in names])
    few_shot = {name: searches[name] for name in ["GTMA", "CoOp", "CLIP-Adapter", "FSNL"]}
    choose(on, "unseen", unseen, few_shot | pooled, both_sides)
    choose(on, "nonsense", [splits.nonsense(task) for task in unseen], few_shot, both_sides)
    few = [on.unseen(name, None, run.usual(5, full=15)) for name in names]
    choose(on, "unseen", held_out(few, shots=4, tests=5), per_image, both_sides)


def longer(tasks, best, names, multiples):
    """Some methods again, at their chosen step size, with fewer and more steps."""
    methods = {
        f"{name}: {n}": configured(searches[name].function, {"lr": best[name], "epochs": n})
        for name in names
        if run.as_published
        for n in (max(1, round(steps["epochs"] * x)) for x in multiples)
    }
    lengths.append(run.fit(tasks, methods, own=False))


openness, both_sides = ["acc_c", "acc_s", "acc_e"], ["acc_c", "open"]
searches = {
    "Names": Search(tune_names, "lr", 0.01, steps),
    "Names (U)": Search(tune_names, "lr", 0.01, steps, universe),
    "SVFT": Search(svft, "lr", 0.01, steps),
    "CoOp": Search(coop, "lr", 0.01, steps),
    "FSNL": Search(fsnl, "lr", 0.01, steps),
    "CLIP-Adapter": Search(clip_adapter, "lr", 0.001, steps),
    "CLIP-Adapter (U)": Search(clip_adapter, "lr", 0.001, steps, universe),
    "Linear probe": Search(linear_probe, "c", 1),
}
context = {"CoOp (U)": Search(coop, "lr", 0.01, steps, universe)}
per_image = {"CoCoOp": Search(cocoop, "lr", 0.001, {"epochs": run.given.epochs or 5, "batch": 1})}

# %% tags=["fits"]
# The published run searches on fewer tasks for SigLIP than for the stand-in, which follows.
on = run.stand_in()
if on.backbone != run.backbone:
    searches["GTMA"] = word_search(run, gtma)
    last = last_groups(run, coarse, min(groups, 2))
    pooled = {"GTMA, not purified": word_search(run, gtma, purified=False)}
    best = choose(run, "openness", last, searches | pooled | context, openness)
    harder = fine if datasets else ["butterflies100"]  # SigLIP names nearly every bird
    small = [task for name in harder for task in last_groups(run, name, size=10)]
    if small:
        weak = {"Linear probe": Search(linear_probe, "c", 1000)}  # from 1, its trials run out
        choose(run, "fine", small, searches | weak, openness)
        small_task(run, harder[-1])
    unseen_classes(run, [coarse], 10)
    without_labels(run, ["tiny-entity13"])
    one_by_one(run)
    longer(last, best, ["Names", "SVFT"], (0.5, 1, 2))

# %% tags=["fits"]
searches["GTMA"] = word_search(on, gtma)
last = last_groups(on, coarse, groups)
last_fine = [task for name in fine for task in last_groups(on, name)]
pooled = {"GTMA, not purified": word_search(on, gtma, purified=False)}
best = choose(on, "openness", last + last_fine, searches | pooled, openness)
choose(on, "openness", last, context, openness)
if fine:  # where names mean little, they must move further
    choose(on, "fine", last_fine, searches, openness)
longer(last, best, ["Names", "SVFT", "CoOp"], (0.2, 0.5, 1, 2, 4))

# %% tags=["fits"]
# GTMA's pages report neither of these datasets.
unreported = run.usual([coarse, "tiny-entity13"], paper=[coarse], smoke=[coarse])
unseen_classes(on, unreported, 15)
one_by_one(on)

# All of CIFAR-100 is slow.
without_labels(on, unreported[-1:] if run.preset == "book" else unreported)

if fine:
    small_task(on, fine[-1])
trials, convergence = pd.concat(found, ignore_index=True), pd.concat(lengths, ignore_index=True)

# %% tags=["remove-input"]
from vocabscale.lab.report import OPENNESS, Page

page, rows = Page(run), []
for (model, suite, method), tried in trials.groupby(["backbone", "suite", "method"], sort=False):
    value = tried.value[tried.chosen].item()
    scores = "; ".join(
        f"{v:g}: {score:.1f}" for v, score in zip(tried.value, tried.score, strict=True)
    )
    inside = tried.value.min() < value < tried.value.max()
    rows.append((model, suite, method, f"{value:g}", len(tried), "yes" if inside else "no", scores))
table = pd.DataFrame(
    rows, columns=["Backbone", "Tasks", "Method", "Chosen", "Trials", "Inside", "Value: score"]
)
page.answer(
    f"By one search for every method, with no test image: {len(table)} searches took {table.Trials.min()} to {table.Trials.max()} trials each, "
    f"and {(table.Inside == 'yes').sum()} ended inside their grid."
)

# %% [markdown]
# A comparison is worth little if one method was tuned with more care than another. Here each method has one setting searched. It is Adam's step size, except for GTMA (its $\eta_0$), the linear probe (the inverse of its penalty) and TransCLIP (the logit scale of its text prior). The search tries three neighbours on the ladder 0.001, 0.003, 0.01 and so on. For GTMA on a real model it tries seven, because its score there has several peaks. While the best value lies at an end of the grid, it tries the next one beyond, up to twelve trials. A variant, such as a method with the orthogonality term, takes the value of the method that it varies.
#
# No test image is read. Half of each class's training images are the shots, and the other half stand in for the test images. The targets are classes that the book does not report:
#
# | Tasks | Targets | Score |
# |---|---|---|
# | `openness` | Four groups of CIFAR-100 and one of Birds; the `full` preset adds one of Butterflies. For CoOp (U), only CIFAR-100's; for MaPLe and CoCoOp, a task as small as [their own](reduced_size.ipynb) | The mean of Acc-C, Acc-S and Acc-E, so that a method cannot win by giving target names to everything |
# | `fine` | For the pages on fine-grained classes. On the stitched model, that group of Birds, and in the `full` preset Butterflies' too; on SigLIP, which names nearly every bird, ten Butterflies | The same |
# | `unseen` | The out-of-distribution classes of CIFAR-100 and Entity13, which GTMA's few-shot tables leave out | The mean of OOD and Open accuracy |
# | `nonsense` | The same, with made-up names | The same |
# | `unlabelled` | All classes of Entity13, and in the `full` preset of CIFAR-100 too, with their labels hidden | Accuracy |
# | `features`, `anchors` | For [a pseudo-word for each image](modal_asymmetry.ipynb): one image from each of sixty classes of CIFAR-100, as it is and purified | Accuracy |
#
# The published run makes all of these searches on the stitched model. On SigLIP, where a step costs far more, it makes them on fewer tasks: `openness` on two groups of CIFAR-100 (five Butterflies for MaPLe and CoCoOp), and `unseen` and `nonsense` on ten of CIFAR-100's classes (five for CoCoOp).

# %% tags=["remove-input"]
for model, part in table.groupby("Backbone", sort=False):
    caption = f"Backbone: {model}. Seed: {run.seed}. A score is a mean over the tasks."
    page.show(part.drop(columns="Backbone"), caption)
page.say(
    f"Every method that Adam trains takes {steps['epochs']} steps on all shots at once, except that MaPLe and CoCoOp make their "
    "passes over the shots in their authors' small batches. With the parameter `results`, this page writes the chosen values to a file "
    "for the backbone, and the other pages read that file. A backbone that has no file gets each method's own defaults."
)

# %% [markdown]
# ## Are the fits long enough?
#
# The table repeats some methods on the CIFAR-100 groups above, at the chosen step size, with fewer and more steps. The loss is the cross-entropy on the shots among all names, which only SVFT tries to lower. Only the published run makes these fits.

# %% tags=["remove-input"]
if len(convergence):
    convergence[["method", "steps"]] = convergence.method.str.split(": ", expand=True)
    for _, part in convergence.groupby("backbone", sort=False):
        page.table(part, [*OPENNESS, "train_loss"], by=["method", "steps"], decimals=2)

# %% tags=["remove-input"]
page.remark(
    "SVFT's fit does not settle in twenty steps on either model: its loss keeps falling, its capture keeps rising and its extensibility keeps falling. On SigLIP, forty steps are more stable than twenty on these two groups, so [the page on SVFT](svft.ipynb) repeats its comparison with a far longer fit. There the longer fit is no more stable, and it is less extensible."
)

# %% [markdown]
# The held-out sets are small, so neighbouring values often differ by less than the noise.
#
# Data: CIFAR-100 (Krizhevsky 2009), Tiny ImageNet (Stanford CS231n), Birds and Butterflies (Gerald Piosenka), with the names of Rare Species (Stevens et al. 2024).
