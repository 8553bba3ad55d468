-- One row per holder (a sponsor, investigator, drug, mechanism, ...) and day on which its record changed: its 17
-- counts up to and including that day. A trial counts from the day it is known, its result from its end, and a pair's
-- outcome from its date. Sponsors and investigators share in an outcome if their trial of the pair was known by then.
with trial_records as (
    select trial_id, kind, holder from trial_holders
    union all
    select distinct trial_id, kind, holder
    from trial_pairs
    inner join pair_holders using (pair_id)
    where kind in ('pair', 'drug', 'indication', 'disease_group', 'mechanism')
),

outcome_records as (
    select pair_id, kind, holder from pair_holders where kind <> 'pair'
    union all
    select distinct pair_id, kind, holder
    from pair_outcomes
    inner join trial_pairs using (pair_id)
    inner join trials using (trial_id)
    inner join trial_holders using (trial_id)
    where trials.known_date <= pair_outcomes.known_date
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
        is_positive,
        is_negative
    from trial_results
    inner join trials using (trial_id)
),

events as (
    from trial_records inner join trial_events using (trial_id) where phase < 4
    union all by name
    select kind, holder, known_date as event_date, is_approved from outcome_records inner join pair_outcomes using (pair_id)
),

daily as (
    select
        holder_id_of(kind, holder) as holder_id,
        event_date::date as event_date,
        count_if(is_approved = 1) as approved_pairs,
        count_if(is_approved = 0) as failed_pairs,
        count_if(phase = 1 and is_start) as phase1_trials,
        count_if(phase = 1 and is_completed) as phase1_completed,
        count_if(phase = 1 and is_terminated) as phase1_terminated,
        count_if(phase = 1 and is_positive) as phase1_positive,
        count_if(phase = 1 and is_negative) as phase1_negative,
        count_if(phase = 2 and is_start) as phase2_trials,
        count_if(phase = 2 and is_completed) as phase2_completed,
        count_if(phase = 2 and is_terminated) as phase2_terminated,
        count_if(phase = 2 and is_positive) as phase2_positive,
        count_if(phase = 2 and is_negative) as phase2_negative,
        count_if(phase = 3 and is_start) as phase3_trials,
        count_if(phase = 3 and is_completed) as phase3_completed,
        count_if(phase = 3 and is_terminated) as phase3_terminated,
        count_if(phase = 3 and is_positive) as phase3_positive,
        count_if(phase = 3 and is_negative) as phase3_negative
    from events
    group by all
)

select
    holder_id,
    event_date,
    (sum(coalesce(columns('.*_pairs|phase.*')::int, 0)) over (
        partition by holder_id order by event_date rows unbounded preceding
    ))::int as '\0'
from daily
