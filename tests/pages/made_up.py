"""A report's inputs, made up to be as awkward as real ones: similar names, long sponsor lists, unknown results.

The first pairs are named, and the rest are random. No figure says anything about a real drug.
"""

from datetime import date

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from p2app_orchestration.pages.report.inputs import ReportInputs
from p2app_orchestration.schema.cutoff import Cutoff

CUTOFF = Cutoff(2022, snapshot=date(2022, 6, 6))
TODAY = pd.Timestamp(CUTOFF.date)
PHASES = np.array(["Phase 1", "Phase 2", "Phase 3", "Review"])
NSCLC, SCLC = "Lung, Non-Small Cell", "Lung, Small Cell"
AREAS = dict.fromkeys([NSCLC, SCLC, "Breast", "Lymphoma, Hodgkin's", "Lymphoma, Non-Hodgkin's"], "Oncology")
AREAS |= {"Type 1 Diabetes": "Metabolic/Endocrinology", "Type 2 Diabetes": "Metabolic/Endocrinology"}
MANY_SPONSORS = "|".join(["National Heart, Lung, and Blood Institute", *(f"Teaching Hospital {n}" for n in range(60))])
NAMED = pd.DataFrame(
    [
        ("giredestrant", "Breast", "Hoffmann-La Roche", MANY_SPONSORS, 2, 0.71),
        ("pembrolizumab", SCLC, "Merck Sharp & Dohme", "Merck Sharp & Dohme", 2, 0.7),
        ("pembrolizumab", NSCLC, "Merck Sharp & Dohme", "Merck Sharp & Dohme", 3, 0.69),
        ("tiragolumab", NSCLC, "Hoffmann-La Roche", "Hoffmann-La Roche", 2, 0.68),
        ("curcumin", "Breast", None, "University of Rochester", 1, 0.67),
        ("=1+1", "Type 1 Diabetes", 'Smith, "Jones" & Söhne', "@Home", 0, 0.66),
    ],
    columns=["drug_id", "indication_id", "owner", "sponsors", "level", "prob_approval"],
)
OVERRIDES = NAMED[["drug_id", "indication_id"]][3:5].assign(
    probability=[0.25, 0.0], note="Missed its <b>first</b> readout (A. Reader, 2022-06-06)", is_stale=[True, False]
)
REASONS = ["Results", "Trials under way", "Who runs them", *(f"Record {n}" for n in range(9))]


def made_up_inputs(pair_count=120, seed=0):
    random = np.random.default_rng(seed)
    everyone = _pairs(random, 3 * pair_count)
    pairs = everyone[:pair_count].sort_values("prob_approval", ascending=False, ignore_index=True)
    drugs = everyone.drop_duplicates("drug_id")[["drug_id", "mechanisms"]]
    synonyms = ("XY-" + drugs.index.astype("str")).where(drugs.drug_id != "pembrolizumab", "Keytruda|MK-3475")
    indications = everyone[["indication_id"]].drop_duplicates().assign(name=None, synonyms=None)
    spells = _spells(random, everyone, pair_count)
    is_approved = spells.groupby("pair_id").ending.last().map({"passed": 1.0})
    return ReportInputs(
        cutoff=CUTOFF,
        provenance={"is_simulated": False, "source": "made up", "settings": {}, "versions": {}, "quiet_years": 4}
        | dict.fromkeys(("cutoff_date", "snapshot", "extract_hash", "code"), str(CUTOFF.date)),
        forecast=_forecast(random, pairs),
        known_extract=_trials(random, pairs)
        | {
            "drugs": drugs,
            "indications": indications,
            "pipeline_pairs": is_approved.rename("is_approved").reset_index().assign(outcome_basis="recorded"),
        },
        drug_hindsight={"drugs": drugs.assign(name=drugs.drug_id, synonyms=synonyms)},
        phase_spells={"spells": spells},
        later_approvals={},
        forecast_backtest={},
        backtests={},
        expert_review={"overrides": OVERRIDES},
    )


def _words(random, count, ending):
    syllables = np.array([first + second for first in "bcdfglnpstvz" for second in "aeiou"], object)
    return random.choice(syllables, (count, 4)).sum(axis=1) + ending


def _skewed(random, values, count):
    return np.asarray(values, object)[(len(values) * random.random(count) ** 3).astype(int)]


def _pairs(random, count):
    firms = _words(random, count // 20, " Therapeutics, Inc.")
    drugs = pd.DataFrame({"drug_id": _words(random, count // 2, "tinib")}).drop_duplicates()
    drugs["owner"] = _skewed(random, firms, len(drugs))
    pairs = drugs.sample(2 * count, replace=True, random_state=random, ignore_index=True).assign(
        indication_id=_skewed(random, [*AREAS, *_words(random, count // 100, " syndrome")], 2 * count),
        sponsors=lambda rows: (
            rows.owner + "|University of " + _skewed(random, _words(random, count // 20, ""), 2 * count)
        ),
        level=random.choice(4, 2 * count, p=[0.3, 0.45, 0.23, 0.02]),
        prob_approval=lambda rows: 0.65 * expit(rows.level - 4 + random.normal(0, 1.3, 2 * count)),
    )
    pairs = pd.concat([NAMED, pairs]).drop_duplicates(["drug_id", "indication_id"])[:count].reset_index(drop=True)
    areas, drug_numbers = pairs.indication_id.map(AREAS).fillna("CNS"), pd.factorize(pairs.drug_id)[0]
    return pairs.assign(
        pair_id=pairs.index,
        therapeutic_area=areas,
        disease_group=areas.replace("Oncology", "Solid tumours"),
        modality=np.array(["Small molecule", "Antibody", None])[drug_numbers % 3],
        mechanisms=_skewed(random, _words(random, count // 100, " inhibitor"), count)[drug_numbers],
    )


def _forecast(random, pairs):
    count, chance = len(pairs), pairs.prob_approval
    benchmark = np.array([0.02, 0.04, 0.15, 0.8])[pairs.level]
    sizes = random.normal(0, 0.2, (count, len(REASONS)))
    sizes[:, 1] += logit(chance) - logit(benchmark) - sizes.sum(axis=1)
    wait = 9 - 2.6 * pairs.level + random.random(count)
    by_year = pd.DataFrame({f"year_{year}": 1 - 0.5 ** ((year / wait) ** 2) for year in range(1, 21)})
    passes = chance ** (1 / (4 - pairs.level))
    peers = pairs.groupby(["level", "disease_group"]).prob_approval
    table = pairs.assign(
        drug=pairs.drug_id,
        indication=pairs.indication_id,
        phase=PHASES[pairs.level],
        stage=np.array(["Phase 1 under way", "Phase 2 ended", "Phase 3 under way", "Filed"])[pairs.level],
        prob_low=expit(logit(chance) - 0.6),
        prob_high=expit(logit(chance) + 0.6),
        prob_approval_3y=chance * by_year.year_3,
        prob_approval_5y=chance * by_year.year_5,
        benchmark_rate=benchmark,
        likely_approval_year=(2022.5 + wait).astype(int),
        conformal_set=np.where(chance > 0.05, "approved|failed", "failed"),
        decision=np.where(chance > 0.2, "go", "no-go"),
        reason_1=np.where(sizes[:, 1] > 0, f"{REASONS[1]} (raises)", f"{REASONS[1]} (lowers)"),
        peer_count=peers.transform("size"),
        peer_rank=peers.rank(ascending=False).astype(int),
        basis="the extract",
        is_past_phase2=pairs.level > 1,
    )
    for level, name in enumerate(["phase1", "phase2", "phase3", "review"]):
        table[f"prob_pass_{name}"] = passes.where(pairs.level <= level, 1)
        if level:
            table[f"prob_reach_{name}"] = passes ** (level - pairs.level).clip(lower=0)
            year = (2022.5 + wait * (level - pairs.level) / (4 - pairs.level)).astype(int).astype("Int64")
            table[f"likely_{name.replace('review', 'filing')}_year"] = year.where(pairs.level < level)
    facts = {
        reason: pd.Series(random.geometric(0.3 / (at + 1), count)).astype("str") + " of its trials bear on this"
        for at, reason in enumerate(REASONS)
    }
    return {
        "forecast": table,
        "contributions": pd.DataFrame(sizes, columns=REASONS).assign(pair_id=pairs.pair_id),
        "facts": pd.DataFrame(facts).assign(pair_id=pairs.pair_id),
        "by_year": by_year.assign(pair_id=pairs.pair_id),
    }


def _trials(random, pairs):
    """Three a pair on average. The first pair has 14, of which the last has no registry's number."""
    own = pairs.loc[pairs.index.repeat([14, *random.geometric(1 / 3, len(pairs) - 1)])].reset_index(drop=True)
    count = len(own)
    start = TODAY - pd.to_timedelta(random.integers(30, 3500, count), "D").to_series(index=own.index)
    end = (start + pd.to_timedelta(random.integers(300, 2000, count), "D")).where(lambda days: days < TODAY)
    phase = random.integers(1, own.level.clip(upper=2) + 2)
    trials = pd.DataFrame(
        {
            "trial_id": "T" + own.index.astype("str"),
            "registry_id": [f"NCT{number:08}" for number in random.integers(6_000_000, size=count)],
            "phase": phase,
            "phase_label": phase.astype(str),
            "start_date": start,
            "end_date": end,
            "lead_sponsor": own.owner,
            "is_stopped": end.notna() & (random.random(count) < 0.15),
            "patients": pd.Series(random.integers(10, 600, count)).where(end.notna()),
            "target_accrual": np.nan,
            "result": pd.Series(random.choice(["positive", "negative", None], count, p=[0.05, 0.05, 0.9])).where(
                end.notna()
            ),
        }
    )
    trials.loc[13, "registry_id"] = "javascript:alert(1)"
    return {"trial_facts": trials, "pipeline_trials": own[["pair_id"]].assign(trial_id=trials.trial_id)}


def _spells(random, pairs, open_count):
    spells = pairs.loc[pairs.index.repeat(pairs.level.clip(upper=2) + 1)].reset_index(drop=True)
    level = spells.groupby("pair_id").cumcount()
    to_come = spells.level.clip(upper=2) - level
    is_open = (spells.pair_id < open_count) & (to_come == 0)
    has_passed = (to_come > 0) | ((level == 2) & (random.random(len(spells)) < 0.5))
    start = TODAY - pd.to_timedelta(1000 * to_come + np.where(spells.pair_id < open_count, 400, 2500), "D")
    is_company = random.random(len(pairs))[spells.pair_id] < 0.7
    return spells[["pair_id", "drug_id", "indication_id", "therapeutic_area", "disease_group", "modality"]].assign(
        phase=PHASES[level],
        start_date=start,
        end_date=(start + pd.to_timedelta(random.integers(500, 1500, len(spells)), "D")).mask(is_open),
        ending=np.select([is_open, has_passed], ["open", "passed"], "failed"),
        uses_biomarker=np.nan,
        is_orphan=random.random(len(spells)) < 0.2,
        sponsor_kind=np.where(is_company, "Company", "Academic"),
        is_company=is_company,
        has_review_date=False,
    )
