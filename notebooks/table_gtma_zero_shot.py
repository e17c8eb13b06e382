# %% [markdown]
# # Does GTMA help without labels?
#
# In Table 2 the training images are there, but their labels are hidden. GTMA then anchors each name on the images that are surest of it, and starts the pseudo-word at the name. *FSNL, clusters* is LAION-Beyond's way: cluster the images, match the clusters to names, and learn the names. TransCLIP labels the test and training images jointly.
#
# Every one of these leans on the zero-shot guess to tie a name to images. So CIFAR-100 is added, where the stitched backbone's guess is worth something.

# %% tags=["parameters", "hide-cell"]
preset = "book"  # book, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
epochs = None  # of every tuned method
lr = None  # of every tuned method
shots = None  # training images for each class
datasets = None  # a list of names, folders or embeddings files
seeds = None  # how many seeds, counted up from `seed`

# %% tags=["hide-input"]
from vocabscale.lab import plots, quoted, report
from vocabscale.lab.experiments import compare, gain
from vocabscale.lab.methods import fits
from vocabscale.lab.run import Run

run = Run(preset, backbone, data, seed, epochs, lr, shots)
datasets = run.choose(
    "datasets",
    datasets,
    ["dtd", "eurosat", "flowers102", "cifar100"],
    paper=["dtd", "eurosat", "flowers102", "pets", "cars", "ucf101"],
    smoke=["eurosat"],
)
seeds = run.choose("seeds", seeds, 3, smoke=1)
sizes = run.sizes(32 if run.preset == "paper" else 12)
report.describe(run, seeds=seeds, unlabelled_images_a_class=sizes.shots)

# %%
tasks = [run.maker(dataset).whole(sizes, s) for dataset in datasets for s in run.seeds(seeds)]
baselines = ["TransCLIP", "FSNL, clusters"]
published, tuned, mean = (
    "GTMA, unlabelled, published step",
    "GTMA, unlabelled",
    "Nearest mean, unlabelled",
)
results = compare(tasks, fits(run, "Zero-shot", *baselines, published, tuned, mean))
report.table(results, ["acc_c"], quoted.UNLABELLED)

# %% [markdown]
# Accuracy is among all of a dataset's classes, as a mean ± standard deviation over seeds, which draw the unlabelled images. Figures in brackets are quoted from the paper's Table 2, for OpenCLIP ViT-B/16.

# %% tags=["hide-input"] mystnb={"figure": {"caption": "Means and standard deviations over seeds."}, "image": {"alt": "Accuracy of six methods that use unlabelled images, on each dataset."}}
plots.dots(results, ["acc_c"])

# %% [markdown]
# ## Verdict
#
# These are judged on the dataset where zero-shot is best, since without a signal in the names nothing can be told about methods that build on it.

# %% tags=["hide-input"]
informed = results[
    results.dataset
    == results[results.method == "Zero-shot"].groupby("dataset").acc_c.mean().idxmax()
]
where = informed.dataset.iloc[0]
report.verdicts(
    report.effect(
        "zero_shot",
        f"At the published step, GTMA beats zero-shot ({where})",
        "+4.0 to +7.6",
        gain(informed, published, "Zero-shot", "acc_c"),
    ),
    report.effect(
        "tuned",
        f"At a tuned step, GTMA beats zero-shot ({where})",
        "+4.0 to +7.6",
        gain(informed, tuned, "Zero-shot", "acc_c"),
    ),
    report.effect(
        "best",
        f"At a tuned step, GTMA beats both baselines ({where})",
        "+0.3 to +1.7",
        gain(informed, tuned, baselines, "acc_c"),
    ),
    report.effect(
        "anchors",
        f"A pseudo-word beats its own anchor ({where})",
        "not tested",
        gain(informed, tuned, mean, "acc_c"),
    ),
)

# %% [markdown]
# Where names carry a signal, GTMA does gain from unlabelled images: from {glue:text}`cifar100.zero-shot.acc_c` to {glue:text}`cifar100.gtma-unlabelled.acc_c` at the tuned step. Its anchors alone reach {glue:text}`cifar100.nearest-mean-unlabelled.acc_c`, and TransCLIP {glue:text}`cifar100.transclip.acc_c`. On the paper's own three datasets this backbone's zero-shot is close to chance, so those rows cannot tell anything.
#
# Data: DTD (Cimpoi et al. 2014), EuroSAT (Helber et al. 2019), Flowers (Nilsback and Zisserman 2008), CIFAR-100 (Krizhevsky 2009).
