"""The ids and codes that label files set beside names, and the limits on names."""

import re
from collections.abc import Sequence

from vocabscale.errors import InputError, log
from vocabscale.words import WORDNET, plain

MAX_NAMES = 2_000_000
MAX_NAME_LENGTH = 200  # characters; a backbone's token limit is usually reached first

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
CODE = rf"{WORDNET}|{UUID}|/[mg]/[01]\w+"  # the last kind is Open Images'
RGB = r"\d{1,3}[ ,]+\d{1,3}[ ,]+\d{1,3}|#[0-9a-fA-F]{6}"
CODED_FORMS = [
    rf"{UUID};(?:[^;]*;){{5}}([^;]+)",  # SpeciesNet: an id, five ranks and the common name
    rf"(?:{CODE})[\s_,;:-]+([^\t,;]+)(?:, .*)?",  # `n03612814 kettle, boiler`: synonyms follow
    rf"([^\t,;]+?)[ ,;]{{1,2}}(?:{CODE})",
    rf"([^\t,;:]+?)[ :](?:{RGB})(?::.*)?",  # CVAT's `heron:40,200,40::`
    r"/[a-z]/([a-z].*)",  # `/a/abbey`, as in SUN397 and Places
]
CODED = re.compile("|".join(CODED_FORMS))
# A `mark` is punctuation that no name puts beside its own number. `0-10` and `1.5` are no ids.
NUMBER_FIRST = re.compile(
    r"(?:[(\[#c]|class_?)?(?P<id>\d{1,12})"
    r"(?![.,:-]\d)(?:(?P<mark>[.,;:=)\]] ?| [-–=:] | \d+\.(?=[^\d ]))|[ _-]+)(?P<name>.+)"
)
NUMBER_LAST = re.compile(
    r"(?!\d+-\d)(?P<name>.+?)(?:(?P<mark> ?: | ?= ?)|[ _,;(-]{1,3})(?P<id>\d{1,12})\)?"
)
UNIT = re.compile(  # what makes the number before it look like part of the name
    r"(?:[mck]?m|inch|foot|kg|lb|oz|ml|lit(?:re|er)|euro|cent|pence|pound|dollar|year|month|day"
    r"|hour|door|seater|wheel(?:er)?|bedroom|star|speed|gauge|iron|pin|piece|pack|way|up|of)s?\b"
)
YEARS = range(1800, 2100)


def check_names(names: Sequence[str], source: object) -> None:
    """Refuse more names, or longer ones, than the limits allow."""
    if len(names) > MAX_NAMES:
        raise InputError(f"{source} has {len(names):,} names; the limit is {MAX_NAMES:,}.")
    if len(name := max(names, key=len, default="")) > MAX_NAME_LENGTH:
        raise InputError(
            f"{source}: the name {name[:40]!r}... has {len(name):,} characters; "
            f"the limit is {MAX_NAME_LENGTH}."
        )


def is_id(text: str) -> bool:
    """Whether this is no words, but a number, date, flag, colour, code, address or file name."""
    pattern = rf"[-+*•#\d.,:/) ]+(?:T[\d:.+-]+Z?)?|true|false|{RGB}|{CODE}|[a-z]+_\d{{3,}}"
    pattern += r"|https?://.+|.+\.(?:jpe?g|png|webp|bmp|tiff?|heic)"
    return bool(re.fullmatch(pattern, text, re.IGNORECASE))


def without_code(name: str) -> str:
    """The name in one of the forms that set it beside a code."""
    match = CODED.fullmatch(name)
    return next(filter(None, match.groups())) if match else name


def without_ids(names: Sequence[str], source: object, numbers: str | None = None) -> list[str]:
    """The names of one list without their ids, in order. `numbers` may be `keep` or `drop`."""
    if numbers not in (None, "keep", "drop"):
        raise InputError(f"--numbers is keep or drop, not {numbers!r}.")
    names = list(map(without_code, names))
    for form in () if numbers == "keep" else (NUMBER_FIRST, NUMBER_LAST):
        matches = list(map(form.fullmatch, names))
        found = list(filter(None, matches))
        if 2 * len(found) <= len(names):
            continue
        are_ids = numbers == "drop" or _are_ids(found)
        shown = f"{found[-1][0]!r} as {found[-1]['name']!r}"
        if are_ids is None or (are_ids and not numbers and len(found) < len(names)):
            raise InputError(
                f"{source}: the numbers may be ids, or part of the names. Give --numbers drop to "
                f"read {shown}, or --numbers keep to read it whole."
            )
        if are_ids:
            log.info("%s: dropping ids, and so reading %s.", source, shown)
            pairs = zip(matches, names, strict=True)
            return [without_code(match["name"]) if match else name for match, name in pairs]
    return names


def _are_ids(found: list[re.Match[str]]) -> bool | None:
    """Whether the numbers beside these names are ids; None if both readings are plausible."""
    numbers = [int(match["id"]) for match in found]
    count = len(numbers)
    low = min(numbers)
    high = max(numbers)
    if count > 1 and low == high:  # `1. FC Köln`, `1. FC Nürnberg`
        return False
    if all(match["mark"] for match in found):
        return True
    if 2 * len({match["name"] for match in found}) <= count:  # `1 euro`, `2 euro`
        return False
    if count == 1 or 2 * len(set(numbers)) <= count or (low in YEARS and high in YEARS):
        return False
    widths = {len(match["id"]) for match in found}
    if len(widths) == 1 and len(str(low)) < min(widths):  # padded with zeros
        return True
    units = sum(bool(UNIT.match(plain(match["name"]).lower())) for match in found[:100])
    starts = (0, 1) if found[0].re is NUMBER_FIRST or count >= 10 else (0,)  # not `Formula 1`
    if low in starts and sorted(numbers) == list(range(low, low + count)):
        return None if 10 * units >= count else True
    if 2 * units > min(count, 100) or (count < 6 and high - low >= 2 * count):  # `7 up`, `35 mm`
        return False
    return None
