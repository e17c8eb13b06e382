# %% [markdown]
# # Does SVFT lead on fine-grained classes?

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
draws = None  # how many target groups, where the groups are drawn at random
targets = None  # classes in a group; 0 takes the dataset's own groups, or the paper's size
stored = None  # a CSV file that the notebook reduced_size wrote, to show here too
sequences = None  # random orders of the open names for each target group
methods = None  # your own, as FILE.py:FUNCTION
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
from dataclasses import replace

from vocabscale.lab.run import OPENAI, Run
from vocabscale.methods.adapter import clip_adapter
from vocabscale.methods.coop import coop
from vocabscale.methods.fsnl import fsnl
from vocabscale.methods.names import tune_names
from vocabscale.methods.probe import linear_probe
from vocabscale.methods.svft import svft
from vocabscale.methods.zero_shot import zero_shot

run = Run(globals())
datasets = run.choose(
    "datasets",
    datasets,
    ["birds150", "butterflies100"],
    paper=["birds525", "rare-species"],
    smoke=["eurosat"],
)
size = run.choose("targets", targets, 10, paper=0, smoke=0) or None
draws, orders = run.count("draws", draws, 3, full=8), run.choose("sequences", sequences, 10)
tasks = [task for name in datasets for task in run.tasks(name, draws, size, orders=orders)]
baselines = {
    "Zero-shot": zero_shot,
    "Linear probe": run.tuned(linear_probe, "fine"),
    "CoOp": run.tuned(coop, "fine"),
    "CLIP-Adapter": run.tuned(clip_adapter, "fine"),
    "FSNL": run.tuned(fsnl, "fine"),
}
proposed = {
    "Names": run.tuned(tune_names, "fine"),
    "SVFT": run.tuned(svft, "fine"),
    "SVFT + orth": run.tuned(svft, "fine", lam=1),
}
results = run.fit(tasks, baselines | proposed)
# The paper's figure has a second zero-shot curve, from OpenAI's CLIP.
other = [replace(task, dataset=run.dataset(task.dataset.name, OPENAI)) for task in tasks]
openai = run.fit(
    other if run.preset == "paper" else [], {"Zero-shot, OpenAI": zero_shot}, own=False
)

# %% tags=["remove-input"]
import pandas as pd

from vocabscale.lab import plots
from vocabscale.lab.report import OPENNESS, Page, note
from vocabscale.lab.summary import curves, gains, means, samples
from vocabscale.lab.verdicts import claim

page = Page(run)
results = pd.concat([results, openai], ignore_index=True)
results["kept"], mean, rivals = -results["drop"], means(results), list(baselines)
claims = [
    claim(
        "drop",
        "SVFT loses under 2 points among all names",
        "within 2",
        samples(results, "SVFT", "drop"),
        below=2,
    ),
    claim(
        "stability",
        "SVFT loses less among all names than every baseline",
        "about 13 less",
        gains(results, "SVFT", rivals, "kept"),
    ),
    claim(
        "accuracy",
        "SVFT has a higher Acc-S than every baseline",
        "Fig. 4",
        gains(results, "SVFT", rivals, "acc_s"),
    ),
    claim(
        "extensibility",
        "SVFT + orth is more extensible than every baseline",
        "Fig. 4",
        gains(results, "SVFT + orth", rivals, "acc_e"),
    ),
]
page.answer(
    f"Among hundreds of names SVFT loses {mean['drop']['SVFT']:.1f} points, where the baselines lose from {mean['drop'][rivals].min():.1f} to "
    f"{mean['drop'][rivals].max():.1f}, and it gives a target name to {mean.capture['SVFT']:.1f}% of the other species' images."
)
note(capture=mean.capture["SVFT"], drop=mean["drop"]["SVFT"])

# %% [markdown]
# The paper's Fig. 4 tunes on a few species, and then adds hundreds more names. Birds is as in the paper, though only some of its species have images here. Butterflies stands in for Rare Species, whose scientific names are the further distractors. The species are dealt at random into groups that do not overlap, and each group is the target in turn. The published groups have ten species, to keep the fits affordable; `-p targets 0` gives the paper's 25 birds and 20 rare species. Extensibility needs images, so its curves stop sooner.
#
# The [baselines](../book/baselines.md) never see an open name in training. *Names* is the paper's SVFT ($V$). As in the paper, stability is judged on plain SVFT, and extensibility on *SVFT + orth*, which has the orthogonality term.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Five of the methods. Curves are exact over all orders of the groups, and bands are one standard error over target groups."}, "image": {"alt": "Stability and extensibility against the number of names, on each dataset, for five methods."}}
shown = results[results.method.isin(["Zero-shot", "CLIP-Adapter", "Names", "SVFT", "SVFT + orth"])]
plots.lines(
    curves(shown), "names", "accuracy", "Names in the vocabulary", col="curve", row="dataset"
)

# %% [markdown]
# Acc-C is the accuracy among the target names alone. Acc-S, stability, is the accuracy on the same images while other groups' names join. Acc-E, extensibility, also counts the images of the groups that join. Capture is the share of other classes' images that get a target name. [The chapter on metrics](../book/metrics.md) defines all four. The drop is Acc-C less the accuracy among all names, which is the paper's measure for this figure.

# %% tags=["remove-input"]
page.table(results, [*OPENNESS, "drop"], by=["dataset", "method"])
spread = curves(results).groupby("curve").spread.mean()
page.say(
    f"The paper's bands show how a curve varies with the order of the groups. Over {orders} random orders, that standard deviation averages "
    f"{spread['Stability']:.1f} points for stability and {spread['Extensibility']:.1f} for extensibility. "
    "MaPLe and CoCoOp, the figure's other two baselines, are compared [on a smaller task](reduced_size.ipynb)."
)
page.stored(stored)

# %% [markdown]
# ## Verdict
#
# A gain is in points, with its 95% interval over the target groups of all datasets. The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
page.verdicts(*claims)

# %% tags=["remove-input"]
page.remark(
    "SVFT's curve is flat, as the paper says, and the methods that tune prompts against the targets alone lose a great deal. Its price depends on the names. SigLIP knows the birds, and there SVFT takes few of the other species' images. It names the butterflies poorly, and there SVFT gives a target name to most of them. A plain linear probe is nearly as stable on both, at a lower capture, and is more extensible. Every step size was chosen on ten other butterflies."
)

# %% [markdown]
# Data: Birds and Butterflies (Gerald Piosenka), with the names of Rare Species (Stevens et al. 2024). Not run: Rare Species' own images.
