# %% [markdown]
# # Should you train against every name?
#
# The first takeaway says yes: put the whole universe $U$ of names in the training softmax, not only the targets, and stability improves. It costs no extra images. This page tries it for a learned context (CoOp) and for learned names. In both, *(U)* marks training against the universe.

# %% tags=["parameters", "hide-cell"]
preset = "book"  # book, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
epochs = None  # of every tuned method
lr = None  # of every tuned method
shots = None  # training images for each class
dataset = None  # a name, a folder or an embeddings file
groups = None  # how many target groups

# %% tags=["hide-input"]
from vocabscale.lab import plots, quoted, report
from vocabscale.lab.experiments import compare, curves, gain
from vocabscale.lab.methods import fits
from vocabscale.lab.run import OPENAI, Run

run = Run(preset, backbone, data, seed, epochs, lr, shots, paper=OPENAI)
dataset = run.choose("dataset", dataset, "cifar100")
groups = run.choose("groups", groups, 6, paper=20, smoke=1)
report.describe(run, dataset=dataset, groups=groups, shots=run.sizes().shots)

# %%
results = compare(
    run.tasks(dataset, groups), fits(run, "Zero-shot", "CoOp", "CoOp (U)", "Names", "Names (U)")
)
report.table(results, quoted=quoted.OPENNESS)

# %% [markdown]
# Figures are means ± standard deviations over target groups. Those in brackets are quoted from the paper's Table 1, for CLIP ViT-B/16.

# %% tags=["hide-input"] mystnb={"figure": {"caption": "Dashed lines are trained against all names. Bands are one standard error over target groups."}, "image": {"alt": "Stability and extensibility curves for context and name tuning, each trained against the targets or against all names."}}
plots.lines(
    curves(results), "names", "accuracy", "Names in the vocabulary", col="curve", sharey=True
)

# %% [markdown]
# For names, the universe moves Acc-S from {glue:text}`cifar100.names.acc_s` to {glue:text}`cifar100.names-u.acc_s`, and capture from {glue:text}`cifar100.names.capture`% to {glue:text}`cifar100.names-u.capture`%. The two go together: every training image belongs to a target class, so the loss never says that an open name can be right.
#
# ## Verdict

# %% tags=["hide-input"]
report.verdicts(
    report.effect(
        "context",
        "Training a context against U raises Acc-S",
        "+3.7",
        gain(results, "CoOp (U)", "CoOp", "acc_s"),
    ),
    report.effect(
        "names",
        "Training names against U raises Acc-S",
        "+5.0",
        gain(results, "Names (U)", "Names", "acc_s"),
    ),
    report.effect(
        "extensibility",
        "Training names against U raises Acc-E",
        "+2.0",
        gain(results, "Names (U)", "Names", "acc_e"),
    ),
)

# %% [markdown]
# The takeaway holds for stability, for both kinds of tuning. Extensibility goes the other way. A context trained against the universe suffers most, as it does in the paper's own CIFAR-100 row.
#
# Data: CIFAR-100 (Krizhevsky 2009).
