"""Pharmaprojects' drugs, and the names by which trials find them."""

from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from p2app_orchestration.importers.citeline.exports import members, newest_rows
from p2app_orchestration.importers.citeline.reading import Reading
from p2app_orchestration.importers.citeline.statuses import STATUSES
from p2app_orchestration.importers.citeline.trials import TESTED_DRUG_LISTS
from p2app_orchestration.schema.columns import LIST_SEPARATOR, Column
from p2app_orchestration.schema.tables import DRUGS
from p2app_orchestration.tables.reader.cells import Cells
from p2app_orchestration.tables.reader.spelling import spelling_key

_DRUG_ID = Column("drug_id", "id", "", required=True)
_VIEW_COLUMNS = (
    *DRUGS.columns,
    Column("companies", "list", ""),
    Column("diseases", "list", ""),
    Column("global_status", "text", ""),
    Column("development_status", "text", ""),
    Column("modified", "date", ""),
)
_FEED_COLUMNS = (
    _DRUG_ID,
    *(Column(name, "text", "") for name in ("name", "disease", "country", "current_status", "highest_status")),
    Column("modified", "date", ""),
)


def read_drug_view(files: list[Cells], reading: Reading, events: pd.DataFrame) -> pd.DataFrame:
    """The newest version of each drug: by its modification date, else by its last event, else the one that ended."""
    frames = []
    for cells in files:
        last_events = events[events["file"] == str(cells.path)].groupby("row")["date"].max()
        frame = reading.convert(cells, _VIEW_COLUMNS)
        statuses = frame.get("global_status", pd.Series(index=frame.index, dtype="str"))
        has_ended = statuses.str.lower().isin([word.lower() for word, means in STATUSES.items() if means != "active"])
        frames.append(frame.assign(last_event=last_events.reindex(frame.index), has_ended=has_ended))
    frames = frames or [pd.DataFrame({"drug_id": pd.Series(dtype="str"), "last_event": [], "has_ended": []})]
    recency = [name for name in ("modified", "last_event", "has_ended") if any(name in frame for frame in frames)]
    view = _with_columns(newest_rows(frames, "drug_id", recency), _VIEW_COLUMNS)
    # Of a drug's companies, the first is taken for its owner.
    return view.assign(owner=view["companies"].str.replace(r"\|.*", "", regex=True))


def read_feed(files: list[Cells], reading: Reading, view: pd.DataFrame) -> pd.DataFrame:
    """The programme feed's distinct rows, the newest where they are dated, under the drug view's ids."""
    frames = [reading.convert(cells, _FEED_COLUMNS) for cells in files] or [pd.DataFrame()]
    feed = _with_columns(pd.concat(frames, ignore_index=True), _FEED_COLUMNS).drop_duplicates()
    if feed["modified"].notna().any():
        newest = feed.groupby(["drug_id", "disease", "country"], dropna=False)["modified"].transform("max")
        feed = feed[newest.isna() | (feed["modified"] == newest)]
    # The two products need not share their ids, so a name that points elsewhere outweighs an id.
    own_names = dict(view[["drug_id", "name"]].to_numpy().tolist())
    named = feed[["drug_id", "name"]].dropna().sort_values("name").drop_duplicates("drug_id").to_numpy().tolist()
    if all(own_names.get(drug_id) == name for drug_id, name in named):
        return feed
    names, renamed = DrugNames(view), {}
    confirmed = {drug_id for drug_id, name in named if drug_id in names.ids_of(name)}
    for drug_id, name in named:
        ids = names.ids_of(name)
        if drug_id not in confirmed and len(ids) == 1 and ids[0] not in confirmed:
            renamed[drug_id] = ids[0]
    taken = set(renamed.values()) & own_names.keys()
    renamed |= {drug_id: f"feed-{drug_id}" for drug_id, _ in named if drug_id in taken and drug_id not in renamed}
    return feed.assign(drug_id=feed["drug_id"].map(renamed).astype("str").fillna(feed["drug_id"]))


def all_drugs(view: pd.DataFrame, feed: pd.DataFrame) -> pd.DataFrame:
    """The drug view's drugs and those that only the feed has, which also supplies missing names and countries."""
    countries = feed[["drug_id", "country"]].dropna().drop_duplicates().sort_values("country")
    from_feed = pd.DataFrame(
        {
            "name": feed.sort_values("name").groupby("drug_id")["name"].first(),
            "countries": (countries["country"] + LIST_SEPARATOR).groupby(countries["drug_id"]).sum(),
        }
    )
    return view.set_index("drug_id").combine_first(from_feed).rename_axis("drug_id").reset_index()


class DrugNames:
    """Finds drugs by name, whatever its case, spacing or hyphens. A drug's own name outranks another's synonym."""

    def __init__(self, drugs: pd.DataFrame) -> None:
        self.spellings: dict[str, str] = {}
        self._own: dict[str, list[str]] = defaultdict(list)
        self._synonyms: dict[str, list[str]] = defaultdict(list)
        for drug_id, name, synonyms in drugs[["drug_id", "name", "synonyms"]].to_numpy().tolist():
            for index, spellings in ((self._own, members(name)), (self._synonyms, members(synonyms))):
                for key, spelling in {spelling_key(spelling): spelling for spelling in spellings}.items():
                    index[key].append(drug_id)
                    self.spellings.setdefault(key, spelling)

    def ids_of(self, name: str) -> list[str]:
        key = spelling_key(name)
        return self._own.get(key) or self._synonyms.get(key, [])


def fill_from_trials(drugs: pd.DataFrame, trials: pd.DataFrame, links: pd.DataFrame) -> pd.DataFrame:
    """Take what Pharmaprojects leaves empty from the trials that test the drug alone: others mix several drugs."""
    sources = [f"tested_{name}" for name in TESTED_DRUG_LISTS]
    is_alone = ~trials["tested_drugs"].str.contains(LIST_SEPARATOR, regex=False)
    alone = trials.loc[is_alone & trials[sources].notna().any(axis="columns"), ["trial_id", *sources]]
    told = links.merge(alone, on="trial_id").sort_values("trial_id").groupby("drug_id")[sources]
    first = told.first().reindex(drugs["drug_id"]).set_axis(drugs.index)
    return drugs.assign(
        **{name: drugs[name].astype("str").fillna(first[f"tested_{name}"]) for name in TESTED_DRUG_LISTS}
    )


def _with_columns(frame: pd.DataFrame, columns: Iterable[Column]) -> pd.DataFrame:
    return frame.assign(**{c.name: pd.Series(index=frame.index, dtype="str") for c in columns if c.name not in frame})
