# %% [markdown]
# # Is it SVFT, or just knowing all the names?
#
# SVFT sees the open names in training and its rivals do not, so the paper also trains MaPLe and CLIP-Adapter against them. It then tests each on an *adversarial* vocabulary: the targets $V$ and the names $S^*$ that the selector picks against the trained SVFT model.
#
# That vocabulary is adversarial for SVFT, and only incidentally for the others. So each method is also tested on the names picked against itself, from its own scores on the shots.

# %% tags=["parameters", "hide-cell"]
preset = "book"  # book, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
epochs = None  # of every tuned method
lr = None  # of every tuned method
shots = None  # training images for each class
dataset = None  # a name, a folder or an embeddings file
draws = None  # how many random draws of the targets
stored = None  # a file written by the notebook reduced_size

# %% tags=["hide-input"]
from vocabscale.lab import plots, quoted, report
from vocabscale.lab.experiments import compare, gain, with_adversaries
from vocabscale.lab.methods import fits
from vocabscale.lab.run import Run
from vocabscale.lab.stored import reduced

run = Run(preset, backbone, data, seed, epochs, lr, shots)
dataset = run.choose("dataset", dataset, "birds150", paper="birds525", smoke="eurosat")
draws = run.choose("draws", draws, 3, smoke=1)
report.describe(run, dataset=dataset, draws=draws, shots=run.sizes().shots)

# %%
names = [
    "Zero-shot",
    "Linear probe",
    "CoOp",
    "CLIP-Adapter",
    "CLIP-Adapter (U)",
    "FSNL",
    "Names",
    "Names (U)",
    "SVFT",
]
results = with_adversaries(compare(run.tasks(dataset, draws), fits(run, *names)))
columns = [*report.OPENNESS, "acc_universe", "adversarial", "adversarial_own"]
report.table(results, columns, quoted.FULL_VOCABULARY)

# %% [markdown]
# Figures are means ± standard deviations over draws of the targets; those in brackets are quoted from the paper's section 6.2.
#
# $V + S^*$ is part of the universe, so a model cannot do worse on it than among all names. The paper's CLIP-Adapter does, by a wide margin, which suggests that its two figures come from different models.

# %% tags=["hide-input"] mystnb={"figure": {"caption": "Means and standard deviations over draws of the targets."}, "image": {"alt": "Dot plots of accuracy among all names, on two adversarial vocabularies, and capture, for nine methods."}}
plots.dots(results, ["acc_universe", "adversarial", "adversarial_own", "capture"])

# %% [markdown]
# MaPLe and CoCoOp run only on the [reduced task](reduced_size.ipynb). These are the stored results.

# %% tags=["hide-input"]
small = reduced(stored)
report.table(small, columns, quoted.FULL_VOCABULARY, key="reduced")

# %% [markdown]
# ## Verdict

# %% tags=["hide-input"]
report.verdicts(
    report.effect(
        "helps",
        "All names in training help CLIP-Adapter among all names",
        "improved",
        gain(results, "CLIP-Adapter (U)", "CLIP-Adapter", "acc_universe"),
    ),
    report.effect(
        "adapter",
        "On V + S*, SVFT beats CLIP-Adapter trained with all names",
        "+17.4",
        gain(results, "SVFT", "CLIP-Adapter (U)", "adversarial"),
    ),
    report.effect(
        "maple",
        "On V + S*, SVFT beats MaPLe trained with all names (reduced task)",
        "+36.6",
        gain(small, "SVFT", "MaPLe (U)", "adversarial"),
    ),
)

# %% [markdown]
# The adversarial vocabularies add nothing here. With a set for each class, $S^*$ holds nearly every name that ever wins, so accuracy on it is about that among all names, whichever model it was chosen against. CLIP-Adapter shows none of the paper's collapse. Both it and SVFT are at the ceiling, and both capture nearly every other bird.
#
# Data: Birds (Gerald Piosenka).
#
# The published run is too slow for the regression check, which uses an execution of this notebook's `smoke` preset instead.
