-- One row per pair and thing that happened to it: a trial's start, its result, a phase reached, the approval.
-- A failure that is never recorded shows only as a pair that did not go on.
with trials_of_pairs as (
    select pair_id, trial_facts.*, coalesce(is_company, true) as is_company_led, arrival = 1 as is_owner_led
    from pipeline_trials
    inner join pipeline_pairs using (pair_id)
    inner join trial_facts using (trial_id)
    left join drug_companies
        on pipeline_pairs.drug_id = drug_companies.drug_id and lower(lead_sponsor) = drug_companies.company_key
    where phase <= 3
),

milestones as (
    select
        pair_id,
        min(public_date) as pairs,
        min(public_date) filter (is_company_led) as company_pairs,
        min(greatest(public_date, end_date)) filter (is_company_led and phase >= 2 and end_date is not null) as tested,
        min(public_date) filter (is_company_led and phase = 3) as advanced
    from trials_of_pairs
    group by pair_id
)

select pair_id, event, event_date from (unpivot milestones on columns(* exclude (pair_id)) into name event value event_date)
union all
select pair_id, if(is_company_led, 'company_trials', 'academic_trials'), public_date from trials_of_pairs
union all
select pair_id, 'late_trials', public_date from trials_of_pairs where is_company_led and phase = 3
union all
select pair_id, 'positives', greatest(public_date, results_date) from trials_of_pairs where result = 'positive'
union all
select
    pair_id,
    if(is_company_led, 'company_setbacks', 'academic_setbacks'),
    greatest(public_date, if(is_stopped, end_date, results_date))
from trials_of_pairs
where result = 'negative' or is_stopped
union all
select pair_id, 'ends', greatest(public_date, end_date) from trials_of_pairs where end_date is not null
union all
select pair_id, 'approvals', outcome_date from pipeline_pairs where is_approved = 1
union all
select pair_id, 'failures', outcome_date from pipeline_pairs where is_approved = 0
union all
select pair_id, 'owner_trials', public_date from trials_of_pairs where is_owner_led
union all
select pair_id, 'designations', orphan_date from pipeline_pairs where orphan_date is not null
