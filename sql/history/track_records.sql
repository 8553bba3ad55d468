-- One row per case and usable trial: the 17 counts of the trial's sponsors and of its investigators, each summed.
with questions as materialized (
    select case_id, trial_id, kind, holder_id, read_date
    from case_trials
    inner join read_dates using (case_id)
    inner join trial_holders using (trial_id)
    where is_usable
),

-- An as-of join sorts all that it is given.
asked as (from running_counts semi join questions using (holder_id) where event_date <= $cutoff_date::date),

answers as (
    select case_id, trial_id, kind, columns('.*_pairs|phase.*')
    from questions
    asof inner join asked
        on questions.holder_id = asked.holder_id and questions.read_date >= asked.event_date::date
),

summed as (
    select
        case_id,
        trial_id,
        sum(if(kind = 'sponsor', columns('.*_pairs|phase.*'), 0))::int as 'sponsor_\0',
        sum(if(kind = 'investigator', columns('.*_pairs|phase.*'), 0))::int as 'investigator_\0'
    from answers
    group by case_id, trial_id
)

select case_id, trial_id, coalesce(columns('(sponsor|investigator)_.*'), 0) as '\0'
from case_trials
left join summed using (case_id, trial_id)
where is_usable
