"""How an extract's tables refer to each other."""

from collections.abc import Mapping

import pandas as pd

# The table that owns each id, and those that refer to it.
ID_USERS = {
    "drug_id": ("drugs", "pairs", "trial_pairs"),
    "indication_id": ("indications", "pairs", "trial_pairs"),
    "trial_id": ("trials", "trial_pairs"),
}


def match_id_spellings(frames: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Rejoin ids that lost their leading zeros, or changed case, in some tables only."""
    matched = dict(frames)
    for name, users in ID_USERS.items():
        if not all(user in frames for user in users):
            continue
        owned = frames[users[0]][name].dropna()
        used = pd.concat([frames[user][name] for user in users[1:]]).dropna().drop_duplicates()
        strays = used[~is_among(used, owned)]
        if strays.empty:
            continue
        keys = _loose_keys(owned)
        owner_by_key = pd.Series(owned.array, keys)[~keys.duplicated(keep=False).to_numpy()]
        owners = _loose_keys(strays).map(owner_by_key)
        respelled = {stray: owner for stray, owner in zip(strays, owners, strict=True) if pd.notna(owner)}
        # Zeros are lost, never gained: the longer spelling is the one that was given.
        padded = {owner: stray for stray, owner in sorted(respelled.items()) if len(stray) > len(owner)}
        respelled = padded | {stray: padded.get(owner, owner) for stray, owner in respelled.items()}
        for user in users:
            ids = matched[user][name]
            matched[user] = matched[user].assign(**{name: ids.map(respelled).astype("str").fillna(ids)})
    return matched


def is_among(values: pd.Series, others: pd.Series) -> pd.Series:
    """As `isin`, which is slow when both sides are long columns of Arrow text."""
    codes, _ = pd.factorize(pd.concat([others, values]))
    return pd.Series(codes[len(others) :], values.index).isin(codes[: len(others)])


def _loose_keys(ids: pd.Series) -> pd.Series:
    return ids.str.lower().str.replace(r"^0+(\d+)$", r"\1", regex=True)
