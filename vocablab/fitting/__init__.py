"""Fits and their store. The names that most pages need are offered here."""

from vocablab.fitting.fits import about, fit, measured, model_title, tables
from vocablab.fitting.methods import GTMA_PARTS, SELECTORS, TABLE_1, named
from vocablab.fitting.recipes import BY_PAPER, BY_SEARCH, both, by, tuned
from vocablab.parameters import read
