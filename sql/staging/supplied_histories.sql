-- One row per trial and pair of a pre-split extract: its ready-made histories. Empty for any other extract.
select
    trial_id,
    pair_id_of(drug_id, indication_id) as pair_id,
    prior_approval,
    columns('^(sponsor|investigator)_.*')
from source_trial_pairs
where $presplit_cutoff_date::date is not null
order by pair_id, trial_id
