"""The columns that a user names for `analyse`: finding them, and reading outcomes and arms as numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

import pandas as pd

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.reader.numbers import is_number
from p2app_orchestration.tables.reader.problems import quoted
from p2app_orchestration.tables.reader.spelling import is_missing_value, name_key, spelling_key

_YES, _NO = {"1", "yes", "y", "true", "t"}, {"0", "no", "n", "false", "f"}
_EVENT_WORDS = _YES | {"positive", "pos", "approved", "success", "responder", "response", "case", "event", "malignant"}
_NO_EVENT_WORDS = _NO | {"negative", "neg", "control", "none", "healthy", "normal"}
_TREATED_WORDS = _YES | {"treated", "treatment", "drug", "experimental", "intervention", "test"}
_CONTROL_WORDS = _NO | {"control", "placebo", "untreated", "none", "sham", "standard", "soc", "usualcare", "comparator"}

# Text in a column that is otherwise numbers on this share of rows is a slip or a code, and the user must say which.
_MOSTLY = 0.8


@dataclass(frozen=True)
class Roles:
    """What the options of `p2app analyse` say about the columns."""

    outcome: str
    positive: str | None = None
    treatment: str | None = None
    treated: str | None = None
    control: str | None = None
    group: str | None = None
    image: str | None = None
    ignored: Sequence[str] = ()
    categories: Sequence[str] = ()
    covariates: Sequence[str] = ()
    endpoints: Sequence[str] = ()
    lower_is_better: Sequence[str] = ()
    margins: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Variable:
    """A named column as numbers. If it has two classes, `labels` name its 0 and its 1."""

    name: str
    values: pd.Series
    labels: tuple[str, str] | None = None

    @property
    def title(self) -> str:
        """What a high value means."""
        return f"{self.name} = {self.labels[1]}" if self.labels else self.name


def find_column(table: pd.DataFrame, name: str, option: str) -> str:
    """The header that a user means, whatever its case or punctuation."""
    matches = [name] if name in table else [title for title in table if spelling_key(title) == spelling_key(name)]
    if len(matches) > 1 or (matches and any(title.startswith(f"{matches[0]} (column ") for title in table)):
        raise InputError(f"column {quoted(name)} ({option}): more than one header matches; rename the others.")
    if not matches:
        near = get_close_matches(name, list(table), n=3) or list(table)[:12]
        raise InputError(f"column {quoted(name)} ({option}): not found. The table has {_listed(near)}, among others.")
    return matches[0]


def as_labels(column: pd.Series) -> pd.Series:
    """A column as text, with spellings that differ only in case or spacing merged into the commonest."""
    if column.dtype.kind == "f":
        return column.map("{:.15g}".format, na_action="ignore").astype("str")
    spellings: dict[str, str] = {}
    for spelling in column.value_counts().sort_index().sort_values(ascending=False, kind="stable").index:
        spellings.setdefault(name_key(spelling), spelling)
    return column.map(lambda text: spellings[name_key(text)], na_action="ignore").astype("str")


def refuse_stray_text(column: pd.Series, advice: str) -> None:
    """Stop at a value such as `<0.5` among numbers, which would otherwise turn the column into categories."""
    texts = column.dropna()
    texts = texts[~texts.isin(list(filter(is_missing_value, texts.unique())))]
    numbers = list(filter(is_number, texts.unique()))
    stray = texts[~texts.isin(numbers)]
    if len(numbers) > 1 and 0 < len(stray) <= (1 - _MOSTLY) * len(texts):
        raise InputError(
            f"row {stray.index[0]}, column {column.name}: {quoted(stray.iloc[0])} is not a number, unlike most of "
            f"the column. Correct or empty such cells ({len(stray):,} in all){advice}."
        )


def read_outcome(column: pd.Series, positive: str | None = None, option: str = "--positive VALUE") -> Variable:
    """Two classes or a number. Of two classes, the 1 is `positive`, else a word such as yes, else the rarer."""
    name = str(column.name)
    labels = _known_labels(column)
    counts = labels.value_counts().sort_index()
    if len(counts) < 2:
        found = f"has one class only, {quoted(counts.index[0])}" if len(counts) else "is empty"
        raise InputError(f"column {name}: the outcome {found}; it must vary.")
    if positive is not None:
        event = _find_label(labels, positive)
    elif len(counts) == 2:
        by_size = column.dtype.kind == "f"
        fallback = max(counts.index, key=float) if by_size else counts.idxmin()
        event = fallback if by_size else _by_words(counts.index, _EVENT_WORDS, _NO_EVENT_WORDS) or fallback
    elif column.dtype.kind == "f":
        return Variable(name, column)
    else:
        refuse_stray_text(column, "")
        raise InputError(
            f"column {name}: the outcome has {len(counts):,} classes ({_listed(counts.index)}). It must be a number "
            f"or have two; to set one against the rest, use {option}."
        )
    other = counts.index.drop(event)[0] if len(counts) == 2 else f"not {event}"
    return Variable(name, (labels == event).astype(float).mask(labels.isna()), (other, event))


def read_arms(column: pd.Series, treated: str | None, control: str | None) -> Variable:
    """1 for the treated arm, 0 for the control arm, and missing for any other."""
    labels = _known_labels(column)
    arms = sorted(labels.dropna().unique(), key=float if column.dtype.kind == "f" else name_key)
    if len(arms) < 2 or (len(arms) > 2 and None in (treated, control)):
        advice = "; choose two with --treated VALUE --control VALUE" if len(arms) > 2 else ""
        raise InputError(
            f"column {column.name}: a treatment needs two arms, and has {_listed(arms) or 'none'}{advice}."
        )
    control = None if control is None else _find_label(labels, control)
    if treated is not None:
        treated = _find_label(labels, treated)
    else:
        choices = [arm for arm in arms if arm != control]
        treated = _by_words(choices, _TREATED_WORDS, _CONTROL_WORDS) or choices[-1]
    control = control or next(arm for arm in arms if arm != treated)
    if treated == control:
        raise InputError(f"column {column.name}: --treated and --control both name {quoted(treated)}.")
    return Variable(str(column.name), labels.map({control: 0.0, treated: 1.0}).astype(float), (control, treated))


def _known_labels(column: pd.Series) -> pd.Series:
    """An outcome or arm of `unknown` is missing; `none` is a value."""
    labels = as_labels(column)
    unknown = [text for text in labels.dropna().unique() if is_missing_value(text) and name_key(text) != "none"]
    return labels.mask(labels.isin(unknown))


def _by_words(labels: Sequence[str], ones: set[str], zeros: set[str]) -> str | None:
    """The one label that its own word, or the other's, marks as the 1."""
    marked = [label for label in labels if spelling_key(label) in ones]
    unmarked = [label for label in labels if spelling_key(label) not in zeros]
    return next((found[0] for found in (marked, unmarked) if len(found) == 1), None)


def _find_label(labels: pd.Series, wanted: str) -> str:
    present = sorted(labels.dropna().unique())
    for label in present:
        if name_key(wanted) in (name_key(label), f"{label}.0"):
            return label
    raise InputError(f"column {labels.name}: no row has {quoted(wanted)}; it has {_listed(present)}.")


def _listed(values: Sequence[str]) -> str:
    return ", ".join(map(quoted, values[:12])) + (", ..." if len(values) > 12 else "")
