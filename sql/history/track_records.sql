-- One row per case and usable trial: the 17 counts of the trial's sponsors and of its investigators, each summed.
with questions as (
    select case_id, trial_id, kind, holder_id_of(kind, holder) as holder_id, read_date
    from case_trials
    inner join read_dates using (case_id)
    inner join trial_holders using (trial_id)
    where is_usable
),

answers as (
    select case_id, trial_id, kind, columns('.*_pairs|phase.*')
    from questions
    asof inner join running_counts
        on questions.holder_id = running_counts.holder_id and questions.read_date >= running_counts.event_date::date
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
