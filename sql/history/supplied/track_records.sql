-- One row per case and usable trial of a pre-split extract: the track records that came with it.
select case_id, trial_id, columns('^(sponsor|investigator)_.*')
from case_trials
inner join supplied_histories using (pair_id, trial_id)
where is_usable
