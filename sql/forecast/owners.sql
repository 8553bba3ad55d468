-- One row per drug: its owner, as a label. An extract that names no owner at all gets the company that has lately led
-- most of the drug's trials, as far as they were known on the cutoff date.
with led as (
    select drug_id, lead_sponsor, round(sum(faded(years_between(start_date, $cutoff_date::date), 3)), 9) as weight
    from pipeline_trials
    inner join pipeline_pairs using (pair_id)
    inner join trial_facts using (trial_id)
    where is_company is not false and lead_sponsor is not null
    group by all
),

leaders as (
    select drug_id, first(lead_sponsor order by weight desc, lead_sponsor) as leader from led group by drug_id
)

select drug_id, if(count(owner) over () > 0, owner, leader) as owner
from drug_labels
left join leaders using (drug_id)
order by drug_id
