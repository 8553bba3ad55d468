"""The top team's target encoding of mechanisms of action."""

import pandas as pd
from scipy.special import betaincinv, logit

# The team's Beta prior for a mechanism's approval rate: a mean of 11%, worth three pairs.
PRIOR_APPROVALS = 1 / 3
PRIOR_FAILURES = 2.7

SCOPES = ("mechanism", "mechanism_area", "mechanism_disease")
STATISTICS = ("lower", "upper", "approvals", "resolved", "proven")


def encode_mechanisms(counts: pd.DataFrame) -> pd.DataFrame:
    """Per case and scope: the logits of the posterior's quartiles, averaged over mechanisms, and the counts."""
    distinct = counts[["approved_count", "resolved_count"]].drop_duplicates()
    approvals = PRIOR_APPROVALS + distinct.approved_count
    failures = PRIOR_FAILURES + distinct.resolved_count - distinct.approved_count
    quartiles = distinct.assign(
        lower=logit(betaincinv(approvals, failures, 0.25)),
        upper=logit(betaincinv(approvals, failures, 0.75)),
        proven=distinct.approved_count > 0,
    )
    encoded = (
        counts.merge(quartiles, on=["approved_count", "resolved_count"], validate="many_to_one")
        .groupby(["case_id", "scope"])
        .agg(
            lower=("lower", "mean"),
            upper=("upper", "mean"),
            approvals=("approved_count", "sum"),
            resolved=("resolved_count", "sum"),
            proven=("proven", "sum"),
        )
        .unstack("scope")
        .reindex(columns=pd.MultiIndex.from_product([STATISTICS, SCOPES]))
    )
    encoded.columns = [f"{scope}_{statistic}" for statistic, scope in encoded.columns]
    return encoded.astype(float).reset_index()
