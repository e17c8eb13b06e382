"""`python -m vocabscale.lab.ship` encodes the WordNet names that ship for the default backbone."""

from vocabscale.backbones.load import load_backbone
from vocabscale.backbones.text import TEMPLATE
from vocabscale.data.features import prompt_words
from vocabscale.data.shipped import save_list, shipped
from vocabscale.defaults import BACKBONE
from vocabscale.lab.splits import SHIPPED_NAMES, wordnet_names
from vocabscale.methods.initialiser import one_token_nouns
from vocabscale.wordnet import synsets

if __name__ == "__main__":
    backbone = load_backbone(BACKBONE)
    synonyms = [name for names in synsets("imagenet-1k")[1::2] for name in names]
    words = prompt_words(backbone, [*wordnet_names(SHIPPED_NAMES), *synonyms])
    words += one_token_nouns(backbone, TEMPLATE)
    save_list(shipped("names-wordnet"), backbone, sorted(set(words)))
