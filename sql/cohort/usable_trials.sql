-- One row per usable phase 2 trial of a pair.
select pair_id, trial_id, row_id, end_date
from row_verdicts
where reason is null
order by pair_id, end_date, trial_id
