# %% [markdown]
# # Should you tune the names or the context?
#
# A context is shared, so tuning it moves every name, also those without images. The second takeaway therefore says to tune the target names alone, and to push them away from the open names with an orthogonality term of weight $\lambda$.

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
lambdas = None  # a list of weights for the orthogonality term

# %% tags=["hide-input"]
import pandas as pd

from vocabscale.lab import plots, quoted, report
from vocabscale.lab.experiments import compare, gain
from vocabscale.lab.methods import fit, fits
from vocabscale.lab.run import OPENAI, Run

run = Run(preset, backbone, data, seed, epochs, lr, shots, paper=OPENAI)
lambdas = run.choose("lambdas", lambdas, [0.1, 1.0, 3.0, 10.0, 30.0, 100.0], smoke=[1.0, 100.0])
dataset = run.choose("dataset", dataset, "cifar100")
groups = run.choose("groups", groups, 6, paper=20, smoke=1)
report.describe(run, dataset=dataset, groups=groups, shots=run.sizes().shots)

# %%
tasks = run.tasks(dataset, groups)
results = compare(tasks, fits(run, "Zero-shot", "CoOp (U)", "Names (U)", "Names + orth (U)"))
report.table(results, [*report.OPENNESS, "sc", "acc_open"], quoted.OPENNESS)

# %% [markdown]
# Figures are means ± standard deviations over target groups. Those in brackets are quoted from the paper's Table 1, for CLIP ViT-B/16.
#
# The last two columns are about the open classes' images. *SC* is their accuracy among their own names: name tuning leaves it at {glue:text}`cifar100.names-u.sc`, since those names do not move, while the tuned context takes it to {glue:text}`cifar100.coop-u.sc`. The last column adds the target names, so it also counts captured images as wrong.
#
# ## A sweep of the orthogonality weight
#
# The paper uses $\lambda = 1$. To be sure of seeing an effect if there is one, go far beyond that.

# %%
sweep = pd.concat(
    compare(tasks, {"Names (U)": fit(run, "Names (U)", lam=lam)}).assign(weight=lam)
    for lam in lambdas
)
report.table(sweep.assign(weight=sweep.weight.map("{:g}".format)), by=["weight"], key="sweep")

# %% tags=["hide-input"] mystnb={"figure": {"caption": "The four figures as the orthogonality weight grows, beside zero-shot. Bands are one standard error over target groups."}, "image": {"alt": "Four panels showing closed accuracy, stability, extensibility and capture against the orthogonality weight on a logarithmic axis."}}
flat = [results[results.method == "Zero-shot"].assign(weight=lam) for lam in lambdas]
long = (
    pd.concat([*flat, sweep])
    .melt(["method", "weight"], report.OPENNESS)
    .replace({"variable": report.LABELS})
)
plots.lines(long, "weight", "value", "Orthogonality weight λ", "%", col="variable", log=True)

# %% [markdown]
# The term does act, but only at weights far above the paper's, and then it gives back stability as it lowers capture. No weight in the sweep lifts Acc-E clearly above zero-shot's {glue:text}`cifar100.zero-shot.acc_e`.
#
# ## Verdict

# %% tags=["hide-input"]
report.verdicts(
    report.effect(
        "names",
        "Against U, names are more extensible than a context",
        "+8.2",
        gain(results, "Names (U)", "CoOp (U)", "acc_e"),
    ),
    report.effect(
        "names_stable",
        "Against U, names are more stable than a context",
        "+2.4",
        gain(results, "Names (U)", "CoOp (U)", "acc_s"),
    ),
    report.effect(
        "orthogonality",
        "Orthogonality at λ = 1 raises Acc-E",
        "+2.3",
        gain(results, "Names + orth (U)", "Names (U)", "acc_e"),
    ),
)

# %% [markdown]
# Half of the takeaway holds: against the universe, names are much safer than a context. The other half, orthogonality, makes no difference here at the published weight.
#
# Data: CIFAR-100 (Krizhevsky 2009).
