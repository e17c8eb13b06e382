"""A notebook's parameters, and the presets that fill in those that are not given."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    TypeAdapter,
    ValidationError,
)

from vocablab.notebooks import SPELLINGS
from vocabscale.backbones.models import CLIP, SIGLIP, SIGLIP2, canonical
from vocabscale.errors import InputError

PRESETS: dict[str, dict[str, Any]] = {
    "book": {"backbone": CLIP},
    "full": {"backbone": [CLIP, SIGLIP, SIGLIP2]},
    "paper": {"backbone": CLIP},
    "smoke": {"backbone": CLIP, "dataset": "eurosat", "groups": 1, "targets": 2, "epochs": 1},
}
# These say how fits are computed and kept, and not which.
HOW = {"preset", "data", "device", "workers", "scheduler", "results", "refit", "export", "dry_run"}


def _items(value: Any) -> Any:
    """papermill passes a list as text."""
    if isinstance(value, str):
        return [item.strip(" '\"") for item in value.strip().strip("[]").split(",") if item.strip()]
    return value if isinstance(value, list | tuple) else [value]


def _paths(value: Any) -> Any:
    """A path may hold a comma."""
    return [value] if isinstance(value, str) and os.path.exists(value) else _items(value)


Text = Annotated[str, BeforeValidator(lambda value: str(value).strip())]
Texts = Annotated[list[Text], BeforeValidator(_paths)]
Number = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Folder = Annotated[Path, BeforeValidator(lambda value: Path(str(value)).expanduser().absolute())]
Preset = Annotated[
    Literal["book", "full", "paper", "smoke"], BeforeValidator(lambda v: str(v).strip().lower())
]
KINDS: dict[type, Any] = {bool: bool, int: PositiveInt, float: Number, str: Text}


class Shared(BaseModel):
    """The parameters that the notebooks share. None, or no item, stands for the suite's own."""

    preset: Preset = "book"
    backbone: Annotated[Texts, AfterValidator(lambda names: list(map(canonical, names)))] = []
    dataset: Texts = []
    groups: PositiveInt | None = None
    targets: NonNegativeInt | None = None
    seed: NonNegativeInt = 0
    seeds: PositiveInt = 1
    shots: PositiveInt | None = None
    epochs: PositiveInt | None = None
    lr: Number | None = None
    methods: Texts = []
    data: Folder = Field(default_factory=lambda: Path(os.getenv("VOCABSCALE_DATA") or "data"))
    device: Text | None = None
    workers: PositiveInt = 1
    scheduler: Text | None = None
    results: Folder | None = None
    refit: bool = False
    export: Folder | None = None
    dry_run: bool = False


@dataclass
class Ledger:
    """The rows that a page has asked for, by key, and the keys of those that it computed."""

    used: dict[str, dict[str, Any]] = field(default_factory=dict)
    computed: set[str] = field(default_factory=set)
    frames: list[Any] = field(default_factory=list)  # as the page was given them
    subsets: set[Any] = field(default_factory=set)  # (how a test set is cut short, its model)

    def __str__(self) -> str:
        read = len(self.used) - len(self.computed)
        fits = "fit" if read == 1 else "fits"
        return f"read {read:,} stored {fits} and computed {len(self.computed):,}"


class Given(Shared, extra="allow"):
    """The shared parameters and a page's own, each as an attribute."""

    changed: set[str]  # those that were given, and that decide what is fitted
    ledger: Ledger = Field(default_factory=Ledger)

    @property
    def whole(self) -> bool:
        """Whether this is a page's whole run, with its side studies, and not a variation."""
        return self.preset in ("book", "full") and not self.changed

    @property
    def published(self) -> bool:
        return self.whole and self.preset == "book"

    @property
    def replicates(self) -> bool:
        """Whether this run follows the papers' own recipes, beside the searched steps."""
        return self.published or self.preset == "paper"

    @property
    def judged(self) -> bool:
        """Whether this run is one that a page's verdicts are for."""
        return self.replicates and not self.changed


def read(variables: Mapping[str, Any], **usual: Any) -> Given:
    """The parameters among a notebook's `variables`.

    Each keyword is a parameter of the page's own with its usual value, which also gives its type,
    or a preset's name with the values that the page takes in that preset.
    """
    own = {name: value for name, value in usual.items() if name not in PRESETS}
    spelled = {other: name for other, name in SPELLINGS.items() if other not in own}
    given = {
        spelled.get(name, name): variables[name]
        for name in [*Shared.model_fields, *spelled, *own]
        if variables.get(name) is not None
    }
    asked = checked(Shared, given)
    changed = set(asked.model_dump(exclude_defaults=True)) - HOW | (given.keys() & own.keys())
    values = own | PRESETS[asked.preset] | usual.get(asked.preset, {}) | given
    for name in own.keys() & given.keys():
        values[name] = convert(name, given[name], own[name])
    return checked(Given, values | {"changed": changed})


def checked(kind: Any, value: Any, name: str = "") -> Any:
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        where, given = name or first["loc"][0], first["input"]
        raise InputError(f"The parameter {where} cannot be {given!r}. {first['msg']}.") from None


def convert(name: str, value: Any, like: Any) -> Any:
    """A page's own parameter, as the type of `like`. One whose usual value is None is text."""
    if isinstance(like, list):
        items = checked(Annotated[list, Field(min_length=1)], _paths(value), name)
        return [convert(name, item, like[0] if like else "") for item in items]
    return checked(KINDS.get(type(like), Text), value, name)
