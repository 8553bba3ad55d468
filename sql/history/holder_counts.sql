-- One row per case and each history that it belongs to (its drug, indication, disease group and each mechanism):
-- the counts of *other* pairs up to the read date. The pair's own trials are taken out.
with questions as materialized (
    select case_id, kind, holder_id, read_date
    from read_dates
    inner join pair_holders using (pair_id)
),

-- An as-of join sorts all that it is given.
asked as (from running_counts semi join questions using (holder_id) where event_date <= $cutoff_date::date),

answers as materialized (
    select case_id, kind, coalesce(columns('.*_pairs|phase.*'), 0) as '\0'
    from questions
    asof left join asked
        on questions.holder_id = asked.holder_id and questions.read_date >= asked.event_date::date
)

select
    case_id,
    whole.kind,
    whole.approved_pairs,
    whole.failed_pairs,
    greatest(whole.phase1_positive - own.phase1_positive, 0) as phase1_positive,
    greatest(whole.phase1_negative - own.phase1_negative, 0) as phase1_negative,
    greatest(whole.phase2_trials - own.phase2_trials, 0) as phase2_trials,
    greatest(whole.phase2_completed - own.phase2_completed, 0) as phase2_completed,
    greatest(whole.phase2_terminated - own.phase2_terminated, 0) as phase2_terminated,
    greatest(whole.phase2_positive - own.phase2_positive, 0) as phase2_positive,
    greatest(whole.phase2_negative - own.phase2_negative, 0) as phase2_negative,
    greatest(whole.phase3_trials - own.phase3_trials, 0) as phase3_trials,
    greatest(whole.phase3_completed - own.phase3_completed, 0) as phase3_completed,
    greatest(whole.phase3_terminated - own.phase3_terminated, 0) as phase3_terminated,
    greatest(whole.phase3_positive - own.phase3_positive, 0) as phase3_positive,
    greatest(whole.phase3_negative - own.phase3_negative, 0) as phase3_negative
from answers as whole
inner join (from answers where kind = 'pair') as own using (case_id)
where whole.kind <> 'pair'
