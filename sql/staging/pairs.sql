-- One row per drug in an indication, without its status or outcome.
select pair_id_of(drug_id, indication_id) as pair_id, drug_id, indication_id, orphan_date::date as orphan_date
from source_pairs
order by pair_id
