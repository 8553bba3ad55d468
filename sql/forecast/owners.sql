-- One row per drug and sponsor of its trials: the share of the drug's development that the sponsor is behind, as far
-- as it was known on the cutoff date. A trial weighs by its phase and fades with age. A collaborator gets half.
with trials as (
    select distinct
        drug_id,
        trial_id,
        lead_sponsor,
        sponsors,
        [1, 2, 6, 1][phase] * faded(years_between(start_date, $cutoff_date::date), 8) as weight
    from pipeline_trials
    inner join pipeline_pairs using (pair_id)
    inner join trial_facts using (trial_id)
),

backers as (
    select
        drug_id,
        trial_id,
        lead_sponsor,
        weight / sum(weight) over (partition by drug_id) as share,
        list_distinct(list_prepend(lead_sponsor, string_split(sponsors, '|'))) as names
    from trials
)

select drug_id, trial_id, sponsor, round(if(sponsor = lead_sponsor, share, share / 2), 9) as share
from (select *, unnest(names) as sponsor from backers)
-- Only a trial's lead has a known kind.
where sponsor in (select lead_sponsor from trial_facts where is_company is not false)
order by all
