-- One row per drug: when its first usable phase 2 trial ended.
select drug_id, min(end_date) as first_end_date
from usable_trials
inner join pairs using (pair_id)
group by drug_id
order by drug_id
