# %% [markdown]
# # Does the paper's ranking of tuned models hold?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
seeds = None  # how many seeds, counted up from `seed`
epochs = None  # of every tuned method
lr = None  # of every tuned method
shots = None  # training images for each class
datasets = None  # a list of names, folders or embeddings files
groups = None  # how many target groups
methods = None  # your own, as FILE.py:FUNCTION
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
from vocabscale.lab.run import OPENAI, Run
from vocabscale.methods.coop import coop
from vocabscale.methods.names import tune_names
from vocabscale.methods.svft import svft
from vocabscale.methods.zero_shot import zero_shot

run = Run(globals(), paper=OPENAI)
datasets = run.choose(
    "datasets",
    datasets,
    ["cifar100", "tiny-entity13"],
    paper=["cifar100", "entity13", "living17"],
    smoke=["tiny-entity13"],
)
tasks = []
for name in datasets:
    fewest = 3 if name == "tiny-entity13" else 10
    tasks += run.tasks(name, run.count("groups", groups, fewest, full=16, paper=20))
compared = {
    "Zero-shot": zero_shot,
    "CoOp": run.tuned(coop),
    "CoOp (U)": run.tuned(coop, universe=True),
    "Names": run.tuned(tune_names),
    "Names (U)": run.tuned(tune_names, universe=True),
    "Names + orth (U)": run.tuned(tune_names, universe=True, lam=1),
    "SVFT": run.tuned(svft),
}
results = run.fit(tasks, compared)

# %% tags=["remove-input"]

from vocabscale.lab import plots, quoted
from vocabscale.lab.report import Page
from vocabscale.lab.summary import gain, gains, means
from vocabscale.lab.verdicts import claim

page = Page(run)
best, others = "Names + orth (U)", ["CoOp", "CoOp (U)", "Names", "Names (U)"]
claims = [
    claim(
        "stability",
        f"{best} is the most stable of the five",
        "+2.4, −0.2, +0.8",
        gains(results, best, others, "acc_s"),
    ),
    claim(
        "extensibility",
        f"{best} is the most extensible of the five",
        "+2.3, +1.2, +2.3",
        gains(results, best, others, "acc_e"),
    ),
    claim(
        "closed",
        "Names beat a context on Acc-C",
        "+0.6, −0.7, +0.8",
        gain(results, "Names", "CoOp", "acc_c"),
    ),
    claim(
        "gap",
        f"{best} loses less to distractors than zero-shot",
        "+5.1, −0.4, 0.0",
        gain(results, best, "Zero-shot", "delta_s"),
    ),
]
five = means(results).loc[[*others, best]]
page.answer(
    f"{claims[1].answer}. The paper puts {best} first on both measures; on average the most stable of its five models here is "
    f"{five.acc_s.idxmax()}, and the most extensible is {five.acc_e.idxmax()}."
)

# %% [markdown]
# The lower half of the paper's Table 1 ranks five ways of tuning. *CoOp* learns the context that all prompts share, and *Names* the target names. *(U)* marks training against every name, and *+ orth* a term that pushes target names away from open ones. Here are the same five, with zero-shot and SVFT beside them, and one model for each target group.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Means and standard deviations over target groups. A cross is the paper's figure for CLIP ViT-B/16."}, "image": {"alt": "Dot plots of closed accuracy, stability, extensibility and capture for seven methods on each dataset, with the paper's figures marked."}}
plots.dots(results, quoted=quoted.OPENNESS)

# %% [markdown]
# Acc-C is the accuracy among the target names alone. Acc-S, stability, is the accuracy on the same images while other groups' names join. Acc-E, extensibility, also counts the images of the groups that join. Capture is the share of other classes' images that get a target name. [The chapter on metrics](../book/metrics.md) defines all four. CIFAR-100's target groups are those of [the page on SVFT](svft.ipynb). Entity13 has fewer groups in the published run, and takes the step sizes that were chosen on CIFAR-100. The figures quoted beside `tiny-entity13` are for the full Entity13; ours has few of its classes, at a low resolution.

# %% tags=["remove-input"]
page.table(results, quoted=quoted.OPENNESS, by=["dataset", "method"])

# %% [markdown]
# ## Verdict
#
# The quoted gains are for CIFAR-100, Entity13 and Living17. A gain is in points, with its 95% interval over the target groups of all datasets. The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
page.verdicts(*claims)

# %% tags=["remove-input"]
page.remark(
    "The paper's ranking does not replicate, and both datasets tell the same story. Every row that is trained against the universe is more stable than its twin, and less extensible. The most extensible row is plain name tuning, which never sees an open name, and orthogonality does not close the gap. Part of that gap comes from the [larger step size](takeaway_universe.ipynb) that the search chose for names against the universe. SVFT, which is not in the paper's table, comes near the best on both measures."
)

# %% [markdown]
# Data: CIFAR-100 (Krizhevsky 2009); Tiny ImageNet (Stanford CS231n), grouped as in BREEDS (Santurkar et al. 2021). Not run: Living17 and the full Entity13, which need ImageNet.
