-- One row per usable trial of a pair resolved after the cutoff. Neither the outcome nor its date is passed on.
select
    row_id,
    trial_id,
    pair_id,
    drug_id,
    indication_id,
    max(end_date) over (partition by pair_id) as prediction_date
from usable_trials
inner join pair_outcomes using (pair_id)
inner join pairs using (pair_id)
where known_date > $cutoff_date::date
order by try_cast(row_id as hugeint), row_id
