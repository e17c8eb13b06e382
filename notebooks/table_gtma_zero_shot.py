# %% [markdown]
# # GTMA’s Table 2: Does it help without labels?

# %% tags=["parameters"]
images = None  # about how many images of a dataset get a pseudo-word of their own
# shared: preset backbone dataset shots seed seeds epochs lr methods data device workers scheduler results refit export

# %% tags=["fits"]
from dataclasses import replace

from vocablab.data import splits, suite
from vocablab.fitting import both, named, read, tables
from vocablab.fitting.experiments import PER_IMAGE, UNLABELLED

given = read(globals(), images=60, smoke={"images": 2})
single = [splits.single_images(task, given.images) for task in suite.whole(given, kind="anchors")]
rows, untuned, alone = tables(
    given,
    (suite.whole(given, kind="unlabelled"), both(given, UNLABELLED)),
    ([replace(task, anchors=False) for task in single], both(given, named("Zero-shot"))),
    (single, both(given, PER_IMAGE)),
)

# %% tags=["remove-input"]
import pandas as pd

from vocablab.showing import Page, first, means, plots, quoted

page, main = Page(given, "table_gtma_zero_shot"), first(rows, "recipe")
mean, papers = means(main).acc_c, quoted("GTMA Table 2")
page.answer(
    f"accuracy among all classes is {mean['Zero-shot']:.1f}% with no tuning, and {mean['GTMA, unlabelled']:.1f}% after GTMA has learned from unlabelled images with the {main.recipe.iloc[0].lower()}. "
    f"The baseline TransCLIP reaches {mean['TransCLIP']:.1f}%.",
    main,
)

# %% [markdown]
# In the GTMA paper's Table 2, there are training images but their labels are hidden, so the shots that the first table's caption counts are unlabelled. All of a dataset's classes are the targets. Every method must rely on the zero-shot predictions to decide which images belong to which name.
#
# - *GTMA, unlabelled* takes, for each name, the eight images to which zero-shot CLIP gives that name with the highest probability. Their mean feature is the name's *anchor*. [The pseudo-word](../book/gtma.md), a learned vector that replaces the name, starts at the name's own tokens and is moved to match the anchor.
# - *Anchors alone* classifies by the mean of those eight images, with no pseudo-word.
# - *FSNL, clusters* clusters the images, matches the clusters to names, and then tunes the names.
# - *TransCLIP* labels the training and test images jointly, so it is the only method that also learns from the test images.
#
# GTMA is run at the paper's step size and at [a searched one](settings.ipynb#gtma). A searched step also rescales GTMA's regulariser, so that one step pulls the pseudo-word as far towards a real token as in the paper. [The baselines](baselines.ipynb) always have their searched settings.

# %% tags=["figure"] mystnb={"figure": {"caption": "CLIP ViT-B/16 on DTD, EuroSAT, Flowers, Pets and Cars, with unlabelled images: each method's change in accuracy from zero-shot, in points. Bars are 95% intervals over the five datasets."}, "image": {"alt": "For each method that uses unlabelled images, the change in accuracy from zero-shot, beside the paper's."}}
page.plot(plots.differences(rows, "Zero-shot", ["acc_c"], papers))

# %% tags=["remove-input"]
shown = rows.drop_duplicates(["dataset", "seed", "method", "acc_c"])
shown = shown.assign(recipe=shown.recipe.where(shown.method.str.startswith("GTMA"), ""))
caption = "Accuracy among all of a dataset's classes, in percent. The paper's model is OpenCLIP's ViT-B/16."
page.table(shown, caption, ["acc_c"], by=["dataset", "method", "recipe"], quoted=papers)
page.own(rows, ["acc_c"])

# %% [markdown]
# ## A pseudo-word for each image
#
# The paper's Algorithm 1, as it is written, fits a pseudo-word to a single image. The pseudo-word describes the image but gives it no label, so we give the image the name that is nearest to its pseudo-word's prompt. This mode cannot add knowledge. At best the prompt's embedding equals the image's embedding, and then the nearest name is the zero-shot answer. The images here are a sample of each dataset's training images. GTMA follows the paper and aims at each image's purified anchor, a weighted mean of the image's patches, whereas zero-shot uses the image's ordinary embedding.

# %% tags=["remove-input"]
caption = "Accuracy when each image gets its own pseudo-word, in percent."
page.table(pd.concat([untuned, alone]), caption, ["acc_c"])
page.verdicts(rows)
page.credits()
