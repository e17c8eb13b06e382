"""ImageNet's class names, from the WordNet lemmas that timm ships."""

from timm.data import ImageNetInfo


def synsets(subset: str = "imagenet-21k-goog") -> list[list[str]]:
    """For each class, its name and then its synonyms."""
    return [lemmas.split(", ") for lemmas in ImageNetInfo(subset).label_descriptions()]
