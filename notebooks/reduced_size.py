# %% [markdown]
# # Is SVFT more stable than MaPLe and CoCoOp?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
seeds = None  # how many seeds, counted up from `seed`
epochs = None  # of every tuned method
lr = None  # of every tuned method
shots = None  # training images for each class
dataset = None  # a name, a folder or an embeddings file
groups = None  # how many target groups
targets = None  # how many target classes; as many open classes have test images
names = None  # the size of the vocabulary
tests = None  # test images for each class
out = None  # a CSV file to write the results to
methods = None  # your own, as FILE.py:FUNCTION
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
import tempfile
from functools import partial

from vocabscale.lab import splits
from vocabscale.lab.miniature import miniature
from vocabscale.lab.recipes import as_published
from vocabscale.lab.run import OPENAI, Run
from vocabscale.methods.adapter import clip_adapter
from vocabscale.methods.cocoop import cocoop
from vocabscale.methods.coop import coop
from vocabscale.methods.maple import maple
from vocabscale.methods.names import tune_names
from vocabscale.methods.svft import svft
from vocabscale.methods.zero_shot import zero_shot

run = Run(globals(), book="stitched-vit", paper=OPENAI)
if run.preset == "smoke" and dataset is None:
    scratch = tempfile.TemporaryDirectory()
    dataset = str(miniature(f"{scratch.name}/colours", ["red", "yellow", "green", "blue"], 2))
dataset = run.choose("dataset", dataset, "birds150", paper="birds525")
targets = run.choose("targets", targets, 5, full=10, paper=25, smoke=2)
names = run.choose("names", names, 50, full=100, paper=525)
sizes = {
    "shots": run.usual(4, full=8, paper=16),
    "tests": run.choose("tests", tests, 4, full=10, paper=50),
    "tested": 2 * targets,
    "pixels": True,
}
groups = run.count("groups", groups, 3, full=12, paper=3)
tasks = [splits.first_names(task, names) for task in run.tasks(dataset, groups, targets, **sizes)]
compared = {
    "Zero-shot": zero_shot,
    "CoOp": run.tuned(coop),
    "CoCoOp": run.tuned(cocoop),
    "CLIP-Adapter (U)": run.tuned(clip_adapter, universe=True),
    "MaPLe": run.tuned(maple),
    "MaPLe (U)": run.tuned(maple, universe=True),
    "Names": run.tuned(tune_names),
    "SVFT": run.tuned(svft),
}
results = run.fit(tasks, compared)

# %% tags=["fits"]
# Why is MaPLe erratic? Hold the targets fixed, and vary the seed and the step size.
steps = {f"Adam, {lr:g}": run.tuned(maple, change={"lr": lr}) for lr in (0, 1e-4, 1e-3, 1e-2)}
steps["Authors' SGD"] = partial(as_published, trained=maple, changes={})
repeats = run.repeated(tasks[:1], seeds=5)
erratic = run.fit(repeats if run.as_published and run.preset == "full" else [], steps, own=False)

# %% tags=["remove-input"]

from vocabscale.lab import plots, quoted
from vocabscale.lab.report import OPENNESS, Page
from vocabscale.lab.summary import gain, means, with_adversaries
from vocabscale.lab.verdicts import claim

page = Page(run)
from vocabscale.files import replacing

results = with_adversaries(results)
mean = means(results)
claims = [
    claim(
        "maple", "SVFT is more stable than MaPLe", "Fig. 4", gain(results, "SVFT", "MaPLe", "acc_s")
    ),
    claim(
        "cocoop",
        "SVFT is more stable than CoCoOp",
        "Fig. 4",
        gain(results, "SVFT", "CoCoOp", "acc_s"),
    ),
    claim(
        "adversarial",
        "On V + S*, SVFT beats MaPLe trained with all names",
        "+36.6",
        gain(results, "SVFT", "MaPLe (U)", "adversarial"),
    ),
]
page.answer(
    f"SVFT's stability is {mean.acc_s['SVFT']:.1f}%, against {mean.acc_s['MaPLe']:.1f}% for MaPLe and {mean.acc_s['CoCoOp']:.1f}% for CoCoOp."
)
if out:
    with replacing(out) as temporary:
        results.to_csv(temporary, index=False)

# %% [markdown]
# Two of the paper's [baselines](../book/baselines.md) are far more costly than the rest. MaPLe learns prompts inside both towers, so it needs pixels and gradients through the image tower. CoCoOp makes a context for each image, so it needs a text pass for each image and name. This page therefore runs every method on one smaller task, with fewer targets, names and shots than [the full one](curves_fine_grained.ipynb); that is why its figures differ from that page's. Fitting it again needs the birds' images, in the folder that `data` names.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Means and standard deviations over target groups."}, "image": {"alt": "Dot plots of closed accuracy, stability, extensibility and capture for eight methods on the small task."}}
plots.dots(results)

# %% [markdown]
# Acc-C is the accuracy among the target names alone. Acc-S, stability, is the accuracy on the same images while other groups' names join. Acc-E, extensibility, also counts the images of the groups that join. Capture is the share of other classes' images that get a target name. [The chapter on metrics](../book/metrics.md) defines all four. *(U)* marks training against every name, and $V + S^*$ is [the adversarial vocabulary](table_full_vocabulary.ipynb).

# %% tags=["remove-input"]
page.say(
    f"Each task has {len(tasks[0].groups[0])} targets among {sum(map(len, tasks[0].groups))} names."
)
page.table(results, [*OPENNESS, "adversarial"], quoted.FULL_VOCABULARY)
if len(erratic):
    page.say(
        "## What makes MaPLe erratic?\n\nHere the targets stay the same, and only the seed changes, which draws the shots and the prompts' start. "
        "At a step size of 0 the prompts keep that random start."
    )
    page.table(erratic, [*OPENNESS, "train_loss"])

# %% [markdown]
# ## Verdict
#
# A gain is in points, with its 95% interval over target groups. The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
page.verdicts(*claims)

# %% tags=["remove-input"]
page.remark(
    "Three groups of so small a task cannot rank these methods, and one test image is worth several points. MaPLe is erratic from group to group. It gets fewer passes over the shots than its authors give it, its searched step size is large, and the stitched text tower has fewer layers than its usual depth. We have not established which of these is the cause, so read its figures as a floor."
)

# %% [markdown]
# Data: Birds (Gerald Piosenka).
