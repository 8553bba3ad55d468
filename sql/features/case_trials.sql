-- One row per case (a pair on an as-of date) and each of its own trials known by that date.
-- Results are joined only once the trial has ended.
select
    cases.case_id,
    cases.pair_id,
    cases.as_of_date,
    trial_pairs.trial_id,
    trials.phase,
    trials.known_date,
    coalesce(trial_results.end_date <= as_of_date, false) as has_ended,
    coalesce(usable_trials.end_date <= as_of_date, false) as is_usable,
    case when is_usable then usable_trials.end_date end as usable_end_date
from cases
inner join trial_pairs using (pair_id)
inner join trials using (trial_id)
left join trial_results using (trial_id)
left join usable_trials using (pair_id, trial_id)
where trials.known_date <= as_of_date
