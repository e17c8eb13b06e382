# %% [markdown]
# # Is it SVFT, or just knowing all the names?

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
draws = None  # how many target groups, where the groups are drawn at random
targets = None  # classes in a group; 0 takes the dataset's own groups, or the paper's size
stored = None  # a CSV file that the notebook reduced_size wrote, to show here too
methods = None  # your own, as FILE.py:FUNCTION
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
from vocabscale.lab.run import Run
from vocabscale.methods.adapter import clip_adapter
from vocabscale.methods.coop import coop
from vocabscale.methods.fsnl import fsnl
from vocabscale.methods.names import tune_names
from vocabscale.methods.probe import linear_probe
from vocabscale.methods.svft import svft
from vocabscale.methods.zero_shot import zero_shot

run = Run(globals())
datasets = run.choose(
    "dataset",
    dataset,
    ["birds150", "butterflies100"],
    paper=["birds525", "rare-species"],
    smoke=["eurosat"],
)
size = run.choose("targets", targets, 10, paper=0, smoke=0) or None
draws = run.count("draws", draws, 3, full=8)
compared = {
    "Zero-shot": zero_shot,
    "Linear probe": run.tuned(linear_probe, "fine"),
    "CoOp": run.tuned(coop, "fine"),
    "CLIP-Adapter": run.tuned(clip_adapter, "fine"),
    "CLIP-Adapter (U)": run.tuned(clip_adapter, "fine", universe=True),
    "FSNL": run.tuned(fsnl, "fine"),
    "Names": run.tuned(tune_names, "fine"),
    "Names (U)": run.tuned(tune_names, "fine", universe=True),
    "SVFT": run.tuned(svft, "fine"),
}
results = run.fit([task for name in datasets for task in run.tasks(name, draws, size)], compared)

# %% tags=["remove-input"]

from vocabscale.lab import plots, quoted
from vocabscale.lab.report import Page
from vocabscale.lab.summary import gain, means, with_adversaries
from vocabscale.lab.verdicts import claim

page = Page(run)
results = with_adversaries(results)
mean, adapter = means(results), "CLIP-Adapter (U)"
claims = [
    claim(
        "adapter",
        "On V + S*, SVFT beats CLIP-Adapter trained with all names",
        "+17.4, +7.1",
        gain(results, "SVFT", adapter, "adversarial"),
    ),
    claim(
        "helps",
        "All names in training help CLIP-Adapter among all names",
        "improved",
        gain(results, adapter, "CLIP-Adapter", "acc_universe"),
    ),
]
page.answer(
    f"Against the hardest open names SVFT scores {mean.adversarial['SVFT']:.1f}%, an adapter that was trained with all names "
    f"{mean.adversarial[adapter]:.1f}%, and names tuned against all names {mean.adversarial['Names (U)']:.1f}%."
)

# %% [markdown]
# SVFT sees the open names in training and its rivals do not. So the paper also trains [CLIP-Adapter and MaPLe](../book/baselines.md) against them, which *(U)* marks. It then tests each model on an *adversarial* vocabulary: the target names $V$, and the open names $S^*$ that SVFT's selector picks against the trained SVFT model.
#
# That vocabulary is adversarial for SVFT, and only incidentally for the others. So each method is also tested on its *own* $S^*$, picked from its own scores on the shots. The tasks are those of [the page on fine-grained classes](curves_fine_grained.ipynb).

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Means and standard deviations over target groups. A cross is the paper's figure on Birds, from its section 6.2."}, "image": {"alt": "Dot plots of accuracy among all names, accuracy on the adversarial vocabulary, and capture, for nine methods on each dataset."}}
plots.dots(results, ["acc_universe", "adversarial", "capture"], quoted.FULL_VOCABULARY)

# %% [markdown]
# Capture is the share of other classes' images that get a target name. $V + S^*$ is part of the universe, so a model cannot do worse on it than among all names. The paper's CLIP-Adapter does, by a wide margin, which suggests that its two figures come from different models. MaPLe is compared [on a smaller task](reduced_size.ipynb).

# %% tags=["remove-input"]
columns = ["acc_universe", "adversarial", "adversarial_own", "capture"]
page.table(results, columns, quoted.FULL_VOCABULARY, by=["dataset", "method"])
page.stored(stored)

# %% [markdown]
# ## Verdict
#
# The quoted gains are for Birds and Rare Species. A gain is in points, with its 95% interval over the target groups of all datasets. The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
page.verdicts(*claims)

# %% tags=["remove-input"]
page.remark(
    "The adversarial vocabularies add nothing here. With a set for each class, a method's own S* holds nearly every name that ever wins, so accuracy on it is about that among all names. CLIP-Adapter shows none of the paper's collapse: trained with all names, it is about as accurate as SVFT. SVFT's advantage lies in a figure that the paper does not report, since it captures fewer of the other species' images than that adapter, and far fewer of the birds. Tuning the target names against all names does about as well as SVFT."
)

# %% [markdown]
# Data: Birds and Butterflies (Gerald Piosenka), with the names of Rare Species (Stevens et al. 2024). Not run: Rare Species' own images.
