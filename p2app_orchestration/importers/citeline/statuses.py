"""Each pair's status, from the programme feed or, for what it does not cover, from the drug view."""

import re

import pandas as pd

from p2app_orchestration.importers.citeline.reading import Reading
from p2app_orchestration.schema.columns import LIST_SEPARATOR
from p2app_orchestration.schema.tables import PAIRS
from p2app_orchestration.tables.reader.spelling import name_key

STATUSES = {
    **dict.fromkeys(["Registered", "Launched", "Widely Launched"], "approved"),
    **dict.fromkeys(["Suspended", "Discontinued", "No Development Reported", "Ceased"], "failed"),
    **dict.fromkeys(["Preclinical", "Clinical Trial", "Pre-registration"], "active"),
    **{f"Phase {phase}{suffix}": "active" for phase in ("I", "II", "III") for suffix in ("", " Clinical Trial")},
    "Withdrawn": "withdrawn",
}
# One country's approval approves the pair, and it has failed only when it has stopped everywhere.
_PRECEDENCE = {"approved": 0, "active": 1, "failed": 2}
_OWN_STATUS = rf"(?i)^(.*?)\s*(?:[(\[]|:|\s-\s)\s*({'|'.join(map(re.escape, STATUSES))})[)\]]?$"
PAIR = list(PAIRS.key)


def pair_statuses(view: pd.DataFrame, feed: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """One row per pair: its status (NaN where the exports do not say), and in `basis` where that comes from."""
    listed = view.assign(disease=view["diseases"].str.split(LIST_SEPARATOR)).explode("disease").dropna(subset="disease")
    listed = listed.astype({"disease": "str"}).reset_index(drop=True)
    own = listed["disease"].str.extract(_OWN_STATUS)
    listed["disease"] = own[0].fillna(listed["disease"])
    rows = pd.concat(
        [
            feed.assign(status=_feed_statuses(feed, reading), basis="programme feed"),
            listed.assign(status=_decode(own[1], reading), basis="Drug Disease"),
        ],
        ignore_index=True,
    ).dropna(subset="disease")
    rows["indication_id"] = _one_spelling(rows["disease"])
    rows["precedence"] = rows["status"].map(_PRECEDENCE) + 3 * (rows["basis"] != "programme feed")
    pairs = rows.sort_values(["precedence", "basis"]).drop_duplicates(PAIR)[[*PAIR, "status", "basis"]]
    return _with_drug_statuses(pairs.sort_values(PAIR, ignore_index=True), view, reading)


def _decode(texts: pd.Series, reading: Reading) -> pd.Series:
    return reading.decode(texts, "pair_status", STATUSES).replace("withdrawn", "approved")


def _feed_statuses(feed: pd.DataFrame, reading: Reading) -> pd.Series:
    current = reading.decode(feed["current_status"], "pair_status", STATUSES)
    highest = _decode(feed["highest_status"], reading)
    # A withdrawn drug was approved and later pulled, unless it never got that far.
    current = current.mask((current == "withdrawn") & (highest == "active"), "failed").replace("withdrawn", "approved")
    return current.mask(highest == "approved", "approved")


def _with_drug_statuses(pairs: pd.DataFrame, view: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Global Status describes the drug. It settles a pair only if that is the drug's only one, or all have stopped."""
    overall = _decode(view["global_status"], reading)
    overall = overall.mask(
        (overall != "approved") & (_decode(view["development_status"], reading) == "failed"), "failed"
    )
    drug_status = pairs["drug_id"].map(overall.set_axis(view["drug_id"])).astype("str")
    is_settled = pairs["status"].isna() & (~pairs["drug_id"].duplicated(keep=False) | (drug_status == "failed"))
    return pairs.assign(
        status=pairs["status"].mask(is_settled, drug_status), basis=pairs["basis"].mask(is_settled, "Global Status")
    )


def _one_spelling(names: pd.Series) -> pd.Series:
    distinct = sorted(names.unique().tolist(), key=lambda name: (name.isupper(), len(name), name), reverse=True)
    chosen = {name_key(name): " ".join(name.split()) for name in distinct}
    return names.map({name: chosen[name_key(name)] for name in distinct}).astype("str")
