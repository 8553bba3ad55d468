-- One row per resolved pair that can be placed in time (cohort rule 3).
-- An approval needs its date. A failure without one is dated a fixed time after the end of the pair's last phase 2
-- or 3 trial, at the latest the snapshot. `known_date` is the day from which the outcome may be used. In a pre-split
-- extract, which has no outcome dates, that is after the pair's own year for training pairs, and the snapshot for others.
with last_trials as (
    select pair_id, max(end_date) as last_end_date, max(stand_in_date) as stand_in_date
    from trial_pairs
    inner join trials using (trial_id)
    inner join trial_results using (trial_id)
    where phase in (2, 3) or stand_in_date is not null
    group by pair_id
),

dated as (
    select
        pair_id,
        case status when 'approved' then 1 when 'failed' then 0 end::double as is_approved,
        case
            when split is not null then null
            when outcome_date is not null then outcome_date::date
            when status = 'failed' and last_end_date is not null
                then least((last_end_date + to_months($failure_lag_months::int))::date, $snapshot::date)
        end as resolved_date,
        outcome_date is null as is_date_assumed,
        case split when 'train' then stand_in_date when 'test' then $snapshot::date else resolved_date end as known_date
    from source_pairs
    inner join pairs using (drug_id, indication_id)
    left join last_trials using (pair_id)
    where status <> 'active'
)

select pair_id, is_approved, resolved_date as outcome_date, is_date_assumed, known_date
from dated
where known_date is not null
order by pair_id
