-- One row per trial that has an end: its date or, in a pre-split extract, the stand-in for its year.
select trial_id, coalesce(any_value(source_trials.end_date)::date, min(trial_pairs.stand_in_date)) as end_date
from source_trials
left join trial_pairs using (trial_id)
group by trial_id
having coalesce(any_value(source_trials.end_date)::date, min(trial_pairs.stand_in_date)) is not null
