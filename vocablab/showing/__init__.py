"""Tables, figures and verdicts. The names that most pages need are offered here."""

from vocablab.showing.cells import LABELS, listed, quote, source, source_of_curves, span
from vocablab.showing.report import OPENNESS, Page, lend, note
from vocablab.showing.summary import curves, first, gain, means, quoted, searched
