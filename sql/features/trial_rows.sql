-- One row per case and usable trial: the trial's plan, result and track records.
select
    case_id,
    trials.* exclude (phase, known_date),
    trial_results.* exclude (trial_id),
    track_records.* exclude (case_id, trial_id)
from track_records
inner join trials using (trial_id)
inner join trial_results using (trial_id)
order by case_id, trial_id
