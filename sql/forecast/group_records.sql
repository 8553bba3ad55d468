-- One row per group and anniversary of the cutoff by which its record had changed: the events of its pairs up to then.
-- The `recent_` sums weigh an event less the longer before the cutoff it was. The `latest_` ones fade three times as
-- fast. A reader scales them to its own day.
with pharmacology as (
    -- Studies in healthy volunteers and the like, which come thick before a filing. They have a drug and no disease.
    select holder_id_of('drug', unnest(members(drug_ids))) as group_id, 'pharmacology' as event, public_date as event_date
    from trial_facts
    where is_pharmacology and is_company
    union all
    select distinct on (group_id, trial_id) holder_id_of('drug', drug_id) as group_id, 'pharmacology', public_date
    from trial_facts
    inner join pipeline_trials using (trial_id)
    inner join pipeline_pairs using (pair_id)
    where is_pharmacology and is_company and drug_ids is null
),

credited as (
    select group_id, event, greatest(event_date, joined_date) as known_date, event_date
    from pair_events
    inner join pair_groups using (pair_id)
    union all
    select group_id, event, event_date, event_date from pharmacology
),

weighed as (
    select
        group_id,
        event,
        least(date_sub('year', known_date, $cutoff_date::date), $max_years_back::int)::int as years_back,
        faded(years_between(event_date, $cutoff_date::date), $memory_years::double) as weight
    from credited
),

yearly as (
    select
        group_id,
        years_back,
        count(*) filter (event = 'pairs') as pairs,
        count(*) filter (event = 'company_pairs') as company_pairs,
        count(*) filter (event = 'tested') as tested,
        count(*) filter (event = 'advanced') as advanced,
        count(*) filter (event = 'approvals') as approvals,
        count(*) filter (event = 'designations') as designations,
        count(*) filter (event = 'company_trials') as company_trials,
        count(*) filter (event = 'academic_trials') as academic_trials,
        count(*) filter (event = 'failures') as failures,
        sum(if(event = 'owner_trials', weight, 0)) as recent_owner_trials,
        sum(if(event = 'company_setbacks', weight, 0)) as recent_setbacks,
        sum(if(event = 'designations', weight, 0)) as recent_designations,
        sum(if(event = 'company_trials', weight ** 3, 0)) as latest_company_trials,
        sum(if(event = 'owner_trials', weight ** 3, 0)) as latest_owner_trials,
        count(*) filter (event = 'ends') as ends,
        count(*) filter (event = 'positives') as positives,
        count(*) filter (event like '%setbacks') as setbacks,
        sum(if(event = 'company_trials', weight, 0)) as recent_company_trials,
        sum(if(event = 'academic_trials', weight, 0)) as recent_academic_trials,
        sum(if(event = 'late_trials', weight, 0)) as recent_late_trials,
        sum(if(event = 'approvals', weight, 0)) as recent_approvals,
        sum(if(event = 'pharmacology', weight, 0)) as recent_pharmacology
    from weighed
    group by all
)

select group_id, years_back, (sum(columns(* exclude (group_id, years_back))) over so_far)::double
from yearly
window so_far as (partition by group_id order by years_back desc)
order by group_id, years_back
