"""A user's table, made ready for the statistical tools."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from p2app_orchestration.analyst.table_analysis.images import Images
from p2app_orchestration.analyst.table_analysis.predictors import Predictors, encode_predictors, is_identifier
from p2app_orchestration.analyst.table_analysis.roles import (
    Roles,
    Variable,
    as_labels,
    find_column,
    read_arms,
    read_outcome,
)
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.stats.subgroups.treatment_effects import MIN_CLUSTERS

MAX_ROWS = 200_000
MIN_ROWS = 20
# Half of each class goes to discovery, and a fifth to each fold.
MIN_CLASS_ROWS = 6


@dataclass(frozen=True)
class Study:
    """Everything is indexed by the file's row numbers, in an order that depends on the rows' content alone."""

    outcome: Variable
    arms: Variable | None
    endpoints: list[Variable]
    predictors: Predictors
    groups: pd.Series | None
    ids: pd.DataFrame
    images: Images | None

    def groups_of(self, rows: pd.Index) -> pd.Series | None:
        """The groups of some rows, if there are groups."""
        return None if self.groups is None else self.groups[rows]


def prepare_study(table: pd.DataFrame, roles: Roles, images: Images | None = None) -> Study:
    """Give each column its role. Raises InputError if the table cannot be analysed."""
    if len(table) > MAX_ROWS:
        raise InputError(f"{len(table):,} rows are over the limit of {MAX_ROWS:,}; analyse a sample.")
    outcome = read_outcome(table[find_column(table, roles.outcome, "--outcome")], roles.positive)
    _check_enough(outcome)
    if images and outcome.labels is None:
        raise InputError(
            f"column {outcome.name}: --image needs an outcome of two classes, and this is a number. To set one value "
            "against the rest, use --positive VALUE."
        )
    arms = None
    if roles.treatment is not None:
        arms = read_arms(table[find_column(table, roles.treatment, "--treatment")], roles.treated, roles.control)
    endpoints = [_read_endpoint(table, text) for text in roles.endpoints]
    named = [variable.name for variable in (outcome, arms, *endpoints) if variable]
    named += [] if roles.group is None else [find_column(table, roles.group, "--group")]
    named += [str(images.paths.name)] if images else []
    named += dict.fromkeys(find_column(table, name, "--ignore") for name in roles.ignored)
    if repeated := [name for name in named if named.count(name) > 1]:
        raise InputError(f"column {repeated[0]}: it is named in two options, and can have only one role.")

    categories = {find_column(table, name, "--category") for name in roles.categories}
    rest = table.drop(columns=named)
    ids = rest[[name for name, column in rest.items() if name not in categories and is_identifier(column)]]
    group = _repeating_id(ids) if roles.group is None else table[find_column(table, roles.group, "--group")]
    # The arm is known before the outcome, so it may predict it.
    if arms:
        rest, categories = rest.assign(**{arms.name: table[arms.name]}), categories | {arms.name}
    predictors = encode_predictors(pd.concat([rest, images.measures()], axis=1) if images else rest, categories)
    if predictors.values.empty:
        left_out = "; ".join(f"{row.column} is {row.reading}" for row in predictors.readings.head(8).itertuples())
        raise InputError(f"no column is left to predict {outcome.name} from. {left_out}".strip())

    content = pd.DataFrame({"x": _hashes(predictors.values), "y": outcome.values})
    groups = _copies(predictors.values, content) if group is None else _group_labels(group, outcome)
    if images:
        content["image"] = images.identities()
        groups = _joined_by_image(groups, content.image, outcome)
    order = _hashes(content.assign(group=groups, **{f"endpoint {at}": e.values for at, e in enumerate(endpoints)}))
    ordered = Predictors(predictors.values.loc[order.sort_values().index], predictors.sources, predictors.readings)
    return Study(outcome, arms, endpoints, ordered, groups, ids.apply(as_labels), images)


def _check_enough(outcome: Variable) -> None:
    known = outcome.values.dropna()
    if len(known) < MIN_ROWS:
        raise InputError(f"column {outcome.name}: {len(known)} rows have an outcome; at least {MIN_ROWS} are needed.")
    counts = known.value_counts()
    if (unusual_count := len(known) - counts.max()) < MIN_CLASS_ROWS:
        usual = outcome.labels[int(counts.idxmax())] if outcome.labels else f"{counts.idxmax():g}"
        raise InputError(
            f"column {outcome.name}: the outcome is {usual!r} on all rows but {unusual_count}; at least "
            f"{MIN_CLASS_ROWS} must differ."
        )


def _read_endpoint(table: pd.DataFrame, text: str) -> Variable:
    """An endpoint given as COLUMN or as COLUMN=VALUE."""
    name, _, positive = text.rpartition("=") if "=" in text and text not in table else (text, "", "")
    return read_outcome(table[find_column(table, name, "--endpoint")], positive or None, "--endpoint COLUMN=VALUE")


def _repeating_id(ids: pd.DataFrame) -> pd.Series | None:
    """The coarsest id that repeats. Its rows must stay together, or a model would recognize them."""
    counts = ids.nunique()
    repeating = counts[(counts >= MIN_CLUSTERS) & (counts < ids.count())]
    return ids[repeating.idxmin()] if len(repeating) else None


def _group_labels(column: pd.Series, outcome: Variable) -> pd.Series:
    labels = as_labels(column)
    labels = labels.fillna("row " + labels.index.to_series().astype("str"))
    if (count := labels[outcome.values.notna()].nunique()) < MIN_CLUSTERS:
        raise InputError(
            f"column {column.name}: {count} groups are too few to allow for; {MIN_CLUSTERS} are needed. Without "
            "--group, rows count as independent."
        )
    return labels


def _joined_by_image(groups: pd.Series | None, identities: pd.Series, outcome: Variable) -> pd.Series | None:
    """Rows that show the same picture stay together too, or the network would be scored on what it was taught."""
    if identities.is_unique or (groups is not None and groups.groupby(identities).nunique().max() == 1):
        return groups
    joined = identities.rename("identical images")
    if groups is not None:
        group_codes, image_codes = groups.factorize(sort=True)[0], identities.factorize()[0]
        shows = sparse.csr_array((np.ones(len(groups)), (group_codes, image_codes)))
        parts = connected_components(shows @ shows.T)[1][group_codes]
        joined = pd.Series(parts, groups.index, name=f"{groups.name} and identical images")
    if (count := joined[outcome.values.notna()].nunique()) < MIN_CLUSTERS:
        raise InputError(f"grouping by {joined.name} leaves {count} groups, and {MIN_CLUSTERS} are needed.")
    return joined


def _copies(values: pd.DataFrame, content: pd.DataFrame) -> pd.Series | None:
    """Groups of identical rows, where measurements are too fine for them to be alike by chance."""
    copies = _hashes(content).rename("identical rows")
    if copies.is_unique or copies.nunique() < MIN_CLUSTERS:
        return None
    return copies if (values.nunique() > copies.nunique() / 2).sum() >= 2 else None


def _hashes(frame: pd.DataFrame) -> pd.Series:
    return pd.util.hash_pandas_object(frame, index=False)
