# %% [markdown]
# # Is every part of GTMA needed?
#
# Table 3 removes four parts, one at a time, and reports that each removal costs about as much as removing the optimisation altogether. The benchmark is [that of Table 1](table_gtma_few_shot.ipynb).

# %% tags=["parameters", "hide-cell"]
preset = "book"  # book, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
shots = None  # training images for each class
datasets = None  # a list of names, folders or embeddings files
seeds = None  # how many seeds, counted up from `seed`
concepts = None  # a file of the concepts that a CLIP model was pre-trained on
side = None  # the most classes on each side

# %% tags=["hide-input"]
import pandas as pd

from vocabscale.lab import plots, quoted, report
from vocabscale.lab.experiments import compare, gain
from vocabscale.lab.methods import fit, fits
from vocabscale.lab.run import Run

run = Run(preset, backbone, data, seed, shots=shots)
datasets = run.choose("datasets", datasets, ["dtd", "eurosat", "flowers102"], smoke=["eurosat"])
seeds = run.choose("seeds", seeds, 3, smoke=1)
side = run.choose("side", side, 15, paper=1000, smoke=5)
sizes = run.sizes(16 if run.preset == "paper" else 8)
report.describe(run, seeds=seeds, side=side, shots=sizes.shots)

# %%
tasks = run.screened(datasets, concepts, seeds, sizes, side)
removals = {
    "Full": {},
    "No optimisation": {"steps": 0},
    "No purification": {"purified": False},
    "No adaptive step": {"adaptive": False},
    "No regulariser": {"lam": 0.0},
}
published = compare(
    tasks, {name: fit(run, "GTMA, published step", **change) for name, change in removals.items()}
)
report.table(published, ["ood", "open"], quoted.ABLATION, key="published")

# %% [markdown]
# That is at the published step size. Figures are means ± standard deviations over seeds, and those in brackets are quoted from the paper's Table 3. Without optimisation the pseudo-word is the MLP's guess, and without the adaptive step every step is $\eta_0$. Here is the same at the [tuned step size](settings.ipynb), with zero-shot and the nearest mean of the same anchors.

# %%
methods = fits(run, "Zero-shot", "Nearest mean") | {
    name: fit(run, "GTMA", **change) for name, change in removals.items()
}
tuned = compare(tasks, methods)
report.table(tuned, ["ood", "open"], key="tuned")

# %% [markdown]
# ## Steps, step size and regularisation
#
# Each is varied alone around the tuned setting, on the first dataset. These sweeps show sensitivity; no setting was chosen from them.

# %% tags=["hide-input"] mystnb={"figure": {"caption": "OOD accuracy as one setting varies. Bands are one standard deviation over seeds."}, "image": {"alt": "Three panels of GTMA's accuracy against the number of steps, the step size and the regulariser's weight, between flat lines for zero-shot and the nearest mean."}}
sweeps = {
    "steps": [1, 3, 10, 30],
    "step": [0.003, 0.01, 0.03, 0.1, 0.3, 1],
    "lam": [0.001, 0.01, 0.1, 1],
}
titles = {"steps": "Steps T", "step": "Step size η₀", "lam": "Regulariser λ"}
parts = [
    compare(
        tasks[:seeds],
        fits(run, "Zero-shot", "Nearest mean") | {"GTMA": fit(run, "GTMA", **{name: value})},
    ).assign(setting=titles[name], value=value)
    for name, values in sweeps.items()
    for value in values[: 2 if run.preset == "smoke" else None]
]
sweep = pd.concat(parts)
plots.lines(
    sweep,
    "value",
    "ood",
    "Value",
    "OOD accuracy (%)",
    col="setting",
    log=True,
    band="sd",
    sharey=True,
)

# %% tags=["hide-input"]
report.table(
    sweep[sweep.method == "GTMA"].assign(value=lambda t: t.value.map("{:g}".format)),
    ["ood", "open"],
    by=["setting", "value"],
    key="sweep",
)

# %% [markdown]
# ## Verdict
#
# Each claim is that the full method beats the one without a part on Open accuracy, at the published step size, over all datasets and seeds.

# %% tags=["hide-input"]
losses = {
    "No optimisation": "+9.3",
    "No purification": "+9.2",
    "No adaptive step": "+8.8",
    "No regulariser": "+8.0",
}
report.verdicts(
    *(
        report.effect(
            name.split()[1],
            f"The {name.removeprefix('No ')} is needed",
            loss,
            gain(published, "Full", name, "open"),
        )
        for name, loss in losses.items()
    )
)

# %% [markdown]
# Only the optimisation matters, and with it the step size. The adaptive step and the regulariser change nothing, which their sizes explain: the first only shrinks a step that is already timid, and the second moves a word a small part of the way to its nearest token. Purification does a little harm. The paper gives no attention weights, so that verdict is on this book's identity ones.
#
# Data: DTD (Cimpoi et al. 2014), EuroSAT (Helber et al. 2019), Flowers (Nilsback and Zisserman 2008).
