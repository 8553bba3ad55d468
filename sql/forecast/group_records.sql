-- One row per group and anniversary of the cutoff by which its record had changed: its pairs' events since the one before.
-- `build_records` turns them into running sums.
-- The `recent_` sums weigh an event less the longer before the cutoff it was, and the `latest_` ones fade three times
-- as fast. A reader scales them to its own day.
with pharmacology as (
    -- Studies in healthy volunteers and the like, which come thick before a filing. They are credited to the drug.
    select trial_id, unnest(members(drug_ids)) as drug_id, public_date from trial_facts where is_pharmacology and is_company
    union
    select trial_id, drug_id, public_date
    from trial_facts
    inner join pipeline_trials using (trial_id)
    inner join pipeline_pairs using (pair_id)
    where is_pharmacology and is_company
),

events as (
    select pair_id, null as drug_id, event, event_date from pair_events
    union all
    select null, drug_id, 'pharmacology', public_date from pharmacology
),

weighed as (
    select
        * exclude (event_date),
        least(date_sub('year', event_date, $cutoff_date::date), $max_years_back::int)::int as years_back,
        faded(years_between(event_date, $cutoff_date::date), $memory_years::double) as weight
    from events
),

of_pairs as (
    select
        pair_id,
        drug_id,
        years_back,
        count(*) filter (event = 'pairs') as pairs,
        count(*) filter (event = 'company_pairs') as company_pairs,
        count(*) filter (event = 'tested') as tested,
        count(*) filter (event = 'advanced') as advanced,
        count(*) filter (event = 'approvals') as approvals,
        count(*) filter (event = 'failures') as failures,
        count(*) filter (event = 'company_trials') as company_trials,
        count(*) filter (event = 'academic_trials') as academic_trials,
        count(*) filter (event = 'ends') as ends,
        count(*) filter (event = 'positives') as positives,
        count(*) filter (event like '%setbacks') as setbacks,
        sum(if(event = 'company_trials', weight, 0)) as recent_company_trials,
        sum(if(event = 'academic_trials', weight, 0)) as recent_academic_trials,
        sum(if(event = 'owner_trials', weight, 0)) as recent_owner_trials,
        sum(if(event = 'late_trials', weight, 0)) as recent_late_trials,
        sum(if(event = 'company_setbacks', weight, 0)) as recent_setbacks,
        sum(if(event = 'designations', weight, 0)) as recent_designations,
        sum(if(event = 'approvals', weight, 0)) as recent_approvals,
        sum(if(event = 'pharmacology', weight, 0)) as recent_pharmacology,
        sum(if(event = 'company_trials', weight ** 3, 0)) as latest_company_trials,
        sum(if(event = 'owner_trials', weight ** 3, 0)) as latest_owner_trials
    from weighed
    group by all
),

-- A sponsor is credited with a pair's earlier events when it joins the pair.
credited as (
    select
        coalesce(group_id, holder_id_of('drug', drug_id)) as group_id,
        least(years_back, date_sub('year', joined_date, $cutoff_date::date))::int as years_back,
        of_pairs.* exclude (pair_id, drug_id, years_back)
    from of_pairs
    left join pair_groups using (pair_id)
)

select group_id, years_back, sum(columns(* exclude (group_id, years_back))::double) as '\0'
from credited
group by all
order by group_id, years_back desc
