-- One row per trial: what the forecast reads of it. A fact that the extract does not state is null, never false.
-- The plan is known from `public_date`, the end from `end_date` and the result from `results_date`.
with scored as (
    select trial_id, min(score) as best_score, max(score) as worst_score
    from (select trial_id, unnest(members(outcomes)) as outcome from source_trials)
    inner join outcome_scores using (outcome)
    group by trial_id
),

shared as (
    select trial_id, count(*) as pair_count from source_trial_pairs group by trial_id
),

-- Sponsors' types come from a short vocabulary, so each distinct combination is read once.
backers as (
    select
        sponsor_types as listed_types,
        lead_sponsor_type as listed_lead_type,
        members(sponsor_types) as kinds,
        affirmed(coalesce(lead_sponsor_type, kinds[1])) as lead_kind,
        lead_kind like '%industry%' as is_company,
        lead_kind like '%top 20%' as is_large_company,
        if(kinds = [], is_company, mentions(affirmed(sponsor_types), 'industry')) as has_company,
        is_company and len(list_filter(kinds, lambda kind: not mentions(kind, 'industry'))) = 0 as is_company_only
    from (select distinct sponsor_types, lead_sponsor_type from source_trials)
),

stated as (
    select
        source_trials.*,
        trials.phase as phase_number,
        trials.known_date,
        trials.is_randomized,
        trials.is_blinded,
        trials.uses_biomarker,
        pair_count,
        best_score,
        worst_score,
        status in ('completed', 'terminated') and end_date is not null as has_end
    from source_trials
    inner join trials using (trial_id)
    left join scored using (trial_id)
    left join shared using (trial_id)
)

select
    trial_id,
    coalesce(registry_id, if(regexp_full_match(trial_id, 'NCT\d{8}'), trial_id, null)) as registry_id,
    drug_ids,
    known_date as start_date,
    greatest(known_date, registered_date::date) as public_date,
    phase_number as phase,
    phase as phase_label,
    sponsors,
    sponsors is not null and disease_types is not null as is_usable,
    coalesce(lead_sponsor, members(sponsors)[1]) as lead_sponsor,
    is_company,
    is_large_company,
    has_company,
    is_company_only,
    if(design_keywords is null, null, is_randomized) as is_randomized,
    if(design_keywords is null, null, is_blinded) as is_blinded,
    uses_biomarker,
    mentions(attributes, '(^|\|)extension') as is_extension,
    mentions(attributes, '(^|\|)pharmacology') as is_pharmacology,
    mentions(attributes, '(^|\|)registration') as is_registrational,
    if(coalesce(attributes, design_keywords) is null, null, mentions(attributes, '(^|\|)monitoring')) as is_monitored,
    coalesce(pair_count, 1) as pair_count,
    target_accrual,
    nullif(sites, 0) as sites,
    nullif(len(members(locations)), 0) as country_count,
    if(locations is null, null, mentions(locations, 'united states|\busa?\b|germany|france|japan')) as is_in_major_market,
    if(has_end, end_date::date, null) as end_date,
    has_end and status = 'terminated' as is_stopped,
    if(has_end, actual_accrual, null) as patients,
    -- Bad news outweighs good news from the same trial.
    case
        when not has_end then null
        when mentions(outcomes, 'negative outcome|lack of efficacy|safety/adverse') then 'negative'
        when best_score = 0 then 'positive'
        when worst_score = 4 then 'dropped'
        when mentions(outcomes, 'indeterminate') then 'inconclusive'
    end as result,
    if(result is null, null, greatest(end_date, results_date)::date) as results_date
from stated
inner join backers
    on sponsor_types is not distinct from listed_types and lead_sponsor_type is not distinct from listed_lead_type
order by trial_id
