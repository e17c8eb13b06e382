# %% [markdown]
# # Does SVFT keep a classifier stable?
#
# This is the first paper's headline. Each of CIFAR-100's groups of five classes is in turn the target. A model is tuned on that group's shots alone, and then the other groups' names join its vocabulary.
#
# *Names* tunes the target names against each other. *SVFT* also tunes them against the open names that hurt them most ([how](../book/svft.md)). The paper trains one model for stability and another, with the orthogonality term, for extensibility; both are here, on both metrics.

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
from vocabscale.lab import plots, report
from vocabscale.lab.experiments import compare, curves, gain
from vocabscale.lab.methods import fits
from vocabscale.lab.run import OPENAI, Run

run = Run(preset, backbone, data, seed, epochs, lr, shots, paper=OPENAI)
dataset = run.choose("dataset", dataset, "cifar100")
groups = run.choose("groups", groups, 20, smoke=2)
report.describe(run, dataset=dataset, groups=groups, shots=run.sizes().shots)

# %%
results = compare(
    run.tasks(dataset, groups), fits(run, "Zero-shot", "Names", "SVFT", "SVFT + orth")
)
report.table(
    results, ["acc_c", "acc_s", "acc_e", "acc_universe", "acc_open", "capture"], by=["method"]
)

# %% [markdown]
# Each figure is a mean ± standard deviation over the target groups. *At U* means among all names, and *capture* is the share of other classes' images that get a target name.

# %% tags=["hide-input"] mystnb={"figure": {"caption": "Stability counts only the target classes' images; extensibility also counts those of the added classes. Curves are exact over all orders of the groups, and bands are one standard error over target groups."}, "image": {"alt": "Two panels of accuracy against vocabulary size. In the stability panel SVFT stays flat while zero-shot and plain name tuning fall. In the extensibility panel every method falls."}}
exact = curves(results)
plots.lines(exact, "names", "accuracy", "Names in the vocabulary", col="curve", sharey=True)

# %% tags=["hide-input"]
plots.slider(exact[exact.method != "SVFT + orth"])
report.note(zero_shot=results[results.method == "Zero-shot"].acc_universe.mean())

# %% [markdown]
# Zero-shot accuracy among all names is {glue:text}`zero_shot`%. Tuning the names against each other raises Acc-C from {glue:text}`zero-shot.acc_c` to {glue:text}`names.acc_c`, but much of that is lost again when other names arrive: Acc-S is {glue:text}`names.acc_s`. SVFT reaches {glue:text}`svft.acc_c` and keeps {glue:text}`svft.acc_s`.
#
# The right panel shows the price. SVFT's target names have grown so strong that they take {glue:text}`svft.capture`% of the other classes' images, against {glue:text}`names.capture`% for plain name tuning. Its Acc-E is {glue:text}`svft.acc_e`, against {glue:text}`names.acc_e`.
#
# ## Verdict
#
# A gain is in points, with its 95% interval over target groups; the [scorecard](../book/scorecard.md) gives the rule.

# %% tags=["hide-input"]
drop = -results[results.method == "SVFT"].delta_s.mean()
report.verdicts(
    report.fact(
        "stable",
        "SVFT loses at most 2 points to distractors",
        "within 2 (Rare Species)",
        f"{drop:.1f} lost",
        drop <= 2,
    ),
    report.effect(
        "stability",
        "SVFT is more stable than names tuned against the target",
        "Fig. 4",
        gain(results, "SVFT", "Names", "acc_s"),
    ),
    report.effect(
        "extensibility",
        "SVFT with orthogonality is also more extensible",
        "Fig. 4",
        gain(results, "SVFT + orth", "Names", "acc_e"),
    ),
)

# %% [markdown]
# SVFT delivers the stability that it promises. It does not deliver extensibility here: what the target classes keep, the other classes pay for. [The frontier](frontier.ipynb) asks whether that is a better trade than a simple margin gives.
#
# Data: CIFAR-100 (Krizhevsky 2009), a fixed subset of its official splits, with its superclasses as the groups.
