-- One row per holder (a sponsor, investigator, drug, mechanism, ...) and event in its record, in order: which of its 17
-- counts go up. A trial counts from the day it is known, its end and its result each from their own day, and a pair's
-- outcome from its date.
-- Sponsors and investigators share in an outcome if their trial of the pair was known by then.
with trial_records as (
    select trial_id, holder_id from trial_holders
    union all
    select distinct trial_id, holder_id
    from trial_pairs
    inner join pair_holders using (pair_id)
    where kind in ('pair', 'drug', 'indication', 'disease_group', 'mechanism')
),

outcome_records as (
    select pair_id, holder_id from pair_holders where kind <> 'pair'
    union all
    select distinct pair_id, holder_id
    from pair_outcomes
    inner join trial_pairs using (pair_id)
    inner join trials using (trial_id)
    inner join trial_holders using (trial_id)
    where trials.known_date <= pair_outcomes.known_date
),

ended as (
    select *, coalesce(results_date > end_date, false) as is_late from trial_results inner join trials using (trial_id)
),

trial_events as (
    select trial_id, phase, known_date as event_date, true as is_start from trials
    union all by name
    select
        trial_id,
        phase,
        end_date as event_date,
        status = 'completed' as is_completed,
        status = 'terminated' as is_terminated,
        is_positive and not is_late as is_positive,
        is_negative and not is_late as is_negative
    from ended
    union all by name
    select trial_id, phase, results_date as event_date, is_positive, is_negative
    from ended
    where is_late and (is_positive or is_negative)
),

events as (
    from trial_records inner join trial_events using (trial_id) where phase < 4
    union all by name
    select holder_id, known_date as event_date, is_approved from outcome_records inner join pair_outcomes using (pair_id)
),

flags as (
    select
        holder_id,
        event_date::date as event_date,
        is_approved = 1 as approved_pairs,
        is_approved = 0 as failed_pairs,
        phase = 1 and is_start as phase1_trials,
        phase = 1 and is_completed as phase1_completed,
        phase = 1 and is_terminated as phase1_terminated,
        phase = 1 and is_positive as phase1_positive,
        phase = 1 and is_negative as phase1_negative,
        phase = 2 and is_start as phase2_trials,
        phase = 2 and is_completed as phase2_completed,
        phase = 2 and is_terminated as phase2_terminated,
        phase = 2 and is_positive as phase2_positive,
        phase = 2 and is_negative as phase2_negative,
        phase = 3 and is_start as phase3_trials,
        phase = 3 and is_completed as phase3_completed,
        phase = 3 and is_terminated as phase3_terminated,
        phase = 3 and is_positive as phase3_positive,
        phase = 3 and is_negative as phase3_negative
    from events
)

select holder_id, event_date, coalesce(columns('.*_pairs|phase.*'), false) as '\0'
from flags
order by holder_id, event_date
