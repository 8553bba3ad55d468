-- One row per drug and company that has led a trial of it, numbered in the order in which they came to the drug.
-- The first is taken for its originator. Later ones are licensees, makers of generics, and firms that add it to their own.
with arrivals as (
    select drug_id, lower(lead_sponsor) as company_key, min(public_date) as first_date
    from pipeline_trials
    inner join pipeline_pairs using (pair_id)
    inner join trial_facts using (trial_id)
    where is_company and lead_sponsor is not null
    group by all
)

select drug_id, company_key, rank() over (partition by drug_id order by first_date) as arrival
from arrivals
order by drug_id, company_key
