-- One row per pair, with the dates of what befell it, for the forecast. Unlike the challenge, it needs no phase 2 trial.
-- A failure that was inferred from silence is left out, since a forecast judges silence from what it knows on its day.
-- A failure without a date gets that of cohort rule 3 or, failing that, the same lag after its last trial of any phase.
-- An approval without a date would go missing from the past and make the forecast run low, so it is dated a review
-- after the companies' last trial of the furthest phase. Where approvals are estimated already, or there is no such
-- trial, the pair cannot be placed in time and is left out.
with last_ends as (
    select
        pair_id,
        max(end_date) as any_end_date,
        arg_max(end_date, (phase, end_date)) filter (
            is_company is not false and phase in (2, 3) and end_date is not null
        ) as pivotal_end_date
    from trial_pairs
    inner join trial_facts using (trial_id)
    group by pair_id
),

estimates as (
    select coalesce(bool_or(outcome_basis in ('estimated', 'inferred')), false) as are_made from source_pairs
),

dated as (
    select
        pair_id,
        drug_id,
        indication_id,
        source_pairs.orphan_date::date as orphan_date,
        first_approval_date::date as first_approval_date,
        filing_date::date as filing_date,
        expanded_access_date::date as expanded_access_date,
        status = 'active' and outcome_basis is not distinct from 'recorded' as is_stated_active,
        case
            when status = 'approved' then 1
            when status = 'failed' and outcome_basis is distinct from 'inferred' then 0
        end::double as is_approved,
        case
            when status = 'approved' and not are_made and pivotal_end_date is not null
                then greatest(pivotal_end_date + interval 17 month, filing_date + interval 12 month)
            when status = 'failed'
                then coalesce(pair_outcomes.outcome_date, any_end_date + to_months($failure_lag_months::int), $snapshot)
        end::date as assumed_date,
        source_pairs.outcome_date::date as stated_date,
        outcome_basis
    from source_pairs
    inner join pairs using (drug_id, indication_id)
    left join source_drugs using (drug_id)
    left join last_ends using (pair_id)
    left join pair_outcomes using (pair_id)
    cross join estimates
)

select
    * exclude (assumed_date, stated_date, outcome_basis),
    if(is_approved is null, null, least(coalesce(stated_date, assumed_date), $snapshot::date)) as outcome_date,
    case
        when is_approved is null then null
        when stated_date is null then 'assumed'
        else coalesce(outcome_basis, 'recorded')
    end as outcome_basis
from dated
where is_approved is null or coalesce(stated_date, assumed_date) is not null
order by pair_id
