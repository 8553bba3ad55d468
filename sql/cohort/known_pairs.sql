-- One row per pair with a usable trial ended by the cutoff: training pairs have their label, open pairs have none.
-- The inputs hold only what was known on the cutoff date, so a pair decided later is unknown, not failed.
select
    pair_id,
    min(end_date) as first_end_date,
    max(end_date) as prediction_date,
    any_value(is_approved) as is_approved,
    any_value(outcome_date) as outcome_date
from usable_trials
left join pair_outcomes using (pair_id)
group by pair_id
order by pair_id
