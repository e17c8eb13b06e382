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

run = Run(globals(), paper=OPENAI)
if run.preset == "smoke" and dataset is None:
    scratch = tempfile.TemporaryDirectory()
    dataset = str(miniature(f"{scratch.name}/colours", ["red", "yellow", "green", "blue"], 2))
dataset = run.choose("dataset", dataset, "butterflies100", paper="birds525")
targets = run.choose("targets", targets, 5, full=10, paper=25, smoke=2)
names = run.choose("names", names, 50, full=100, paper=525)
sizes = {
    "shots": run.usual(4, full=8, paper=16),
    "tests": run.choose("tests", tests, 4, full=10, paper=50),
    "tested": 2 * targets,
    "pixels": True,
}
groups = run.count("groups", groups, 3, full=12, paper=3)


def small_tasks(on, name):
    return [splits.first_names(task, names) for task in on.tasks(name, groups, targets, **sizes)]


tasks = small_tasks(run, dataset)
compared = {
    "Zero-shot": zero_shot,
    "CoOp": run.tuned(coop, "fine"),
    "CoCoOp": run.tuned(cocoop),
    "CLIP-Adapter (U)": run.tuned(clip_adapter, "fine", universe=True),
    "MaPLe": run.tuned(maple),
    "MaPLe (U)": run.tuned(maple, universe=True),
    "Names": run.tuned(tune_names, "fine"),
    "SVFT": run.tuned(svft, "fine"),
}
results = run.fit(tasks, compared)

# %% tags=["fits"]
# Why is MaPLe erratic? Only the published run asks: it varies the training, and then the seed.
stand_in = run.stand_in()
studied = small_tasks(stand_in, "birds150") if run.as_published else []
hasty = {"epochs": 2, "batch": 2, "lr": 0.01}
trainings = {
    "MaPLe": stand_in.tuned(maple),
    "MaPLe, authors' SGD": partial(as_published, trained=maple, changes={}),
    "MaPLe, short": stand_in.tuned(maple, change=hasty),
    "MaPLe (U)": stand_in.tuned(maple, universe=True),
    "MaPLe (U), short": stand_in.tuned(maple, change=hasty, universe=True),
    "SVFT": stand_in.tuned(svft),
}
by_training = run.fit(studied, trainings, own=False)
by_seed = run.fit(run.repeated(studied, seeds=3), {"MaPLe": trainings["MaPLe"]}, own=False)

# %% tags=["remove-input"]
from vocabscale.files import replacing
from vocabscale.lab import plots, quoted
from vocabscale.lab.report import OPENNESS, Page
from vocabscale.lab.summary import gain, means, with_adversaries
from vocabscale.lab.verdicts import claim

page = Page(run)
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
# Two of the paper's [baselines](../book/baselines.md) are far more costly than the rest. MaPLe learns prompts inside both towers, so it needs pixels and gradients through the image tower. CoCoOp makes a context for each image, so it needs a text pass for each image and name. This page therefore runs every method on one smaller task, with fewer targets, names and shots than [the full one](curves_fine_grained.ipynb); that is why its figures differ from that page's. The paper's figures are for birds. The published run takes butterflies, since SigLIP names nearly every bird and would leave the methods no room to differ. Fitting it again needs the dataset's images, in the folder that `data` names.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Means and standard deviations over target groups."}, "image": {"alt": "Dot plots of closed accuracy, stability, extensibility and capture for each method on the small task."}}
plots.dots(results)

# %% [markdown]
# Acc-C is the accuracy among the target names alone. Acc-S, stability, is the accuracy on the same images while other groups' names join. Acc-E, extensibility, also counts the images of the groups that join. Capture is the share of other classes' images that get a target name. [The chapter on metrics](../book/metrics.md) defines all four. *(U)* marks training against every name, and $V + S^*$ is [the adversarial vocabulary](table_full_vocabulary.ipynb).

# %% tags=["remove-input"]
page.say(
    f"Each task has {len(tasks[0].groups[0])} targets among {sum(map(len, tasks[0].groups))} names."
)
page.table(results, [*OPENNESS, "adversarial"], quoted.FULL_VOCABULARY)
if studied:
    page.say(
        "## What makes MaPLe erratic?\n\nAbove, MaPLe has its authors' batches and number of passes over the shots, with Adam at a searched step size. "
        "This section varies that on birds, and on the backbone that its tables name. The first table sets it beside its authors' own stochastic gradient descent (SGD), and beside a *short* fit of "
        f"{hasty['epochs']} passes in batches of {hasty['batch']}, at a step size of {hasty['lr']}. The loss is among all names."
    )
    columns = [*OPENNESS, "adversarial", "train_loss"]
    page.table(with_adversaries(by_training), columns, quoted.FULL_VOCABULARY)
    page.say(
        "In the second, each row keeps its targets and changes only the seed, which draws the shots and the prompts' start."
    )
    page.table(by_seed, [*OPENNESS, "train_loss"], by=["target", "method"])

# %% [markdown]
# ## Verdict
#
# A gain is in points, with its 95% interval over target groups. The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
page.verdicts(*claims)

# %% tags=["remove-input"]
page.remark(
    "SVFT is far more stable than MaPLe and CoCoOp, as the paper says, but they never see an open name in training, and SVFT captures many more of the other classes' images. Once MaPLe is trained against all names, it comes within a few points of SVFT and captures about as much. A gap as large as the paper's appears only on the stitched model, when MaPLe's fit is cut short. The task is small, so one test image is worth several points.\n\nMaPLe is erratic mainly because its fit is easily left unfinished: with a short fit or its authors' step size, it does not even separate the targets well. At the searched step size two groups are steady over seeds, and one still depends on the seed. The usable range is narrow, too. In [the search on SigLIP](settings.ipynb), the next step size above the chosen one makes MaPLe collapse."
)

# %% [markdown]
# Data: Birds and Butterflies (Gerald Piosenka), with the names of Rare Species (Stevens et al. 2024).
