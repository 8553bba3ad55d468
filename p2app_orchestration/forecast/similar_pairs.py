"""The resolved pairs that are most like each open pair, found for all open pairs at once."""

import numpy as np
import pandas as pd

SIMILAR_COUNT = 5
# What two pairs may share, in words.
TRAITS = {
    "drug_id": "drug",
    "mechanisms": "mechanism",
    "indication_id": "indication",
    "disease_group": "disease group",
    "modality": "modality",
    "sponsor_kind": "kind of sponsor",
}
_OUTCOME = ("is_approved", "outcome_date")
_IMPLIED_BY = {"mechanisms": "drug_id", "modality": "drug_id", "disease_group": "indication_id"}
# Closest first: the traits to share, and how many pairs to take that share them. The limits keep the list varied.
_LIKENESSES = (
    (("mechanisms", "indication_id"), 3),
    (("drug_id", "disease_group"), 2),
    (("indication_id", "modality", "sponsor_kind"), 3),
    (("mechanisms", "disease_group"), 2),
    (("indication_id", "sponsor_kind"), SIMILAR_COUNT),
    (("indication_id",), SIMILAR_COUNT),
    (("drug_id",), SIMILAR_COUNT),
    (("disease_group",), SIMILAR_COUNT),
)


def similar_pairs(pair_ids: pd.Series, spells: pd.DataFrame, drugs: pd.DataFrame) -> pd.DataFrame:
    """Up to five rows for each open pair in `pair_ids`, closest first.

    Each is a pair that entered the open pair's phase and was resolved by the cutoff: its `similar_id`, drug_id,
    indication_id, is_approved and outcome_date, and what the two `shares`. Of equally close pairs the latest
    resolved come first, whichever way they went.
    """
    spells = spells.merge(drugs[["drug_id", "mechanisms"]], how="left", on="drug_id", validate="many_to_one")
    current = spells.sort_values("phase").drop_duplicates("pair_id", keep="last")
    asked = pair_ids.to_frame("pair_id").merge(current, on="pair_id")
    # A pair's outcome is the ending of its last phase.
    outcomes = current.assign(is_approved=current.ending == "passed", outcome_date=current.end_date)
    resolved = spells.merge(outcomes.loc[current.ending != "open", ["pair_id", *_OUTCOME]], on="pair_id")
    resolved = resolved.sort_values(["outcome_date", "pair_id"], ascending=False, ignore_index=True)
    codes = {name: pd.factorize(pd.concat([asked[name], resolved[name]]))[0] for name in ("phase", *TRAITS)}

    chosen, counts = np.full((len(asked), SIMILAR_COUNT), -1), np.zeros(len(asked), int)
    for traits, most in _LIKENESSES:
        for found in _first_matches([codes[name] for name in ("phase", *traits)], len(asked), most).T:
            rows = np.flatnonzero((found >= 0) & (counts < SIMILAR_COUNT))
            rows = rows[(chosen[rows] != found[rows, None]).all(axis=1)]
            chosen[rows, counts[rows]] = found[rows]
            counts[rows] += 1

    own, others = np.nonzero(chosen >= 0)[0], chosen[chosen >= 0]
    is_shared = {
        name: (codes[name][own] == codes[name][len(asked) + others]) & (codes[name][own] >= 0) for name in TRAITS
    }
    similar = resolved[["pair_id", "drug_id", "indication_id", *_OUTCOME]].take(others)
    similar = similar.rename(columns={"pair_id": "similar_id"}).reset_index(drop=True)
    return similar.assign(pair_id=asked.pair_id.to_numpy()[own], shares=_in_words(is_shared))


def _first_matches(codes: list[np.ndarray], asked_count: int, most: int) -> np.ndarray:
    """For each asked row, the first resolved rows with the same codes, or -1. An unknown trait (-1) matches nothing."""
    keys = np.zeros(len(codes[0]), np.int64)
    for trait in codes:
        keys = pd.factorize(keys * (trait.max(initial=0) + 2) + trait + 1)[0]
    candidates = np.flatnonzero(np.min(codes, axis=0)[asked_count:] >= 0)
    their_keys = keys[asked_count + candidates]
    places = pd.Series(their_keys).groupby(their_keys).cumcount().to_numpy()
    firsts = np.full((keys.max(initial=0) + 1, most), -1)
    firsts[their_keys[places < most], places[places < most]] = candidates[places < most]
    return firsts[keys[:asked_count]]


def _in_words(is_shared: dict[str, np.ndarray]) -> pd.Categorical:
    is_said = is_shared | {name: is_shared[name] & ~is_shared[other] for name, other in _IMPLIED_BY.items()}
    patterns = np.column_stack(list(is_said.values())) @ (1 << np.arange(len(TRAITS)))
    words = [
        ", ".join(word for bit, word in enumerate(TRAITS.values()) if pattern >> bit & 1)
        for pattern in range(1 << len(TRAITS))
    ]
    return pd.Categorical.from_codes(patterns, pd.Index(words))
