-- One row per pair and phase that it had entered by the cutoff. A pair passes a phase when it starts a later one, is
-- filed or is approved; a trial of an earlier phase that starts after that is no step back. Without filing dates,
-- phase 3 runs to the approval. A failure that is inferred from silence ends the phase on the day that it could be told.
with own as (
    select pair_id, trial_facts.* from pipeline_trials inner join trial_facts using (trial_id) where phase <= 3
),

courses as (
    select
        pair_id,
        max(greatest(public_date, last_day_under_way(start_date, end_date, $cutoff_date::date))) as alive_date
    from own
    group by pair_id
),

starts as (
    select pair_id, phase as phase_number, min(start_date) as start_date from own group by all
    union all
    select pair_id, 4, filing_date from pipeline_pairs semi join own using (pair_id) where filing_date is not null
),

followed as (
    select
        starts.*,
        pipeline_pairs.* exclude (pair_id),
        min(start_date) over (
            partition by pair_id order by phase_number rows between 1 following and unbounded following
        ) as next_date,
        if(is_stated_active, null, alive_date::date + ceil($quiet_years::double * 365.25)::int) as silent_date
    from starts
    inner join pipeline_pairs using (pair_id)
    inner join courses using (pair_id)
    where outcome_date is null or start_date::date < outcome_date
),

ended as (
    select
        *,
        case
            when next_date is not null or is_approved = 1 then 'passed'
            when is_approved = 0 or silent_date <= $cutoff_date::date then 'failed'
            else 'open'
        end as ending
    from followed
    where next_date is null or start_date < next_date
),

-- The kind of programme is read from the trial that opened the phase, and from those before it.
kinds as (
    select
        ended.pair_id,
        phase_number,
        bool_or(uses_biomarker) as uses_biomarker,
        arg_max(
            case when is_large_company then 'Large company' when is_company then 'Other company' else 'Not a company' end,
            (own.start_date, is_large_company, is_company)
        ) filter (is_company is not null) as sponsor_kind
    from ended
    inner join own on ended.pair_id = own.pair_id and own.start_date <= ended.start_date
    group by all
)

select
    pair_id,
    drug_id,
    indication_id,
    ['Phase 1', 'Phase 2', 'Phase 3', 'Review'][phase_number] as phase,
    start_date,
    if(ending = 'open', null, coalesce(next_date, outcome_date, silent_date))::date as end_date,
    ending,
    coalesce(is_approved = 1, false) as was_approved,
    therapeutic_area,
    disease_group,
    modality,
    if(bool_or(uses_biomarker) over (), uses_biomarker, null) as uses_biomarker,
    if(count(orphan_date) over () > 0, coalesce(orphan_date <= start_date, false), null) as is_orphan,
    sponsor_kind,
    sponsor_kind <> 'Not a company' as is_company,
    count(filing_date) over () > 0 as has_review_date
from ended
inner join drugs using (drug_id)
inner join indication_classes using (indication_id)
left join kinds using (pair_id, phase_number)
order by pair_id, phase_number
