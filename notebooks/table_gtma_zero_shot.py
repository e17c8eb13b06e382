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
# text: gtma_unlabelled

# %% tags=["figure"] mystnb={"figure": {"caption": "CLIP ViT-B/16 on DTD, EuroSAT, Flowers, Pets and Cars, with unlabelled images: each method's change in accuracy from zero-shot, in points. Bars are 95% intervals over the five datasets."}, "image": {"alt": "For each method that uses unlabelled images, the change in accuracy from zero-shot, beside the paper's."}}
page.plot(plots.differences(rows, "Zero-shot", ["acc_c"], papers))

# %% tags=["remove-input"]
shown = rows[(rows.recipe == main.recipe.iloc[0]) | rows.method.str.startswith("GTMA")]
caption = "Accuracy among all of a dataset's classes, in percent. The paper's model is OpenCLIP's ViT-B/16, and our copies of the datasets differ from the usual ones, so compare only how the methods rank."
page.table(shown, caption, ["acc_c"], by=["dataset", "method", "recipe"], quoted=papers)

# %% [markdown]
# ## A pseudo-word for each image
#
# The paper's Algorithm 1, as it is written, fits a pseudo-word to a single image. The pseudo-word describes the image but gives it no label, so we give the image the name that is nearest to its pseudo-word's prompt. This mode cannot add knowledge. At best the prompt's embedding equals the image's embedding, and then the nearest name is the zero-shot answer. The images here are a sample of each dataset's training images. GTMA follows the paper and aims at each image's purified anchor, a weighted mean of the image's patches, whereas zero-shot uses the image's ordinary embedding. The paper does not give the weights of that mean, so [we chose them](../book/choices.md#gtma), and a loss here may come from our choice.

# %% tags=["remove-input"]
caption = "Accuracy when each image gets its own pseudo-word, in percent."
page.table(pd.concat([untuned, alone]), caption, ["acc_c"])
page.verdicts(rows)
page.credits()
