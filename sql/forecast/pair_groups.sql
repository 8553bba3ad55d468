-- One row per pair and group whose record speaks for it: its drug, mechanisms, indication, disease group and area, the
-- mechanism within the disease group, and each lead sponsor from the day of its first trial of the pair.
with classed as (
    select pair_id, drug_id, indication_id, disease_group, therapeutic_area, mechanisms
    from pipeline_pairs
    inner join drugs using (drug_id)
    inner join indication_classes using (indication_id)
),

mechanisms as (
    select distinct pair_id, disease_group, unnest(members(lower(mechanisms))) as mechanism from classed
),

fixed as (
    select pair_id, 'pair' as kind, pair_id::varchar as name from classed
    union all
    select pair_id, 'drug', drug_id from classed
    union all
    select pair_id, 'indication', indication_id from classed
    union all
    select pair_id, 'group', disease_group from classed
    union all
    select pair_id, 'all', '' from classed
    union all
    select pair_id, 'mechanism', mechanism from mechanisms
    union all
    select pair_id, 'target_fit', mechanism || '|' || disease_group from mechanisms
)

select pair_id, kind, holder_id_of(kind, name) as group_id, null::date as joined_date from fixed
union all
select pair_id, 'sponsor', holder_id_of('sponsor', lower(lead_sponsor)), min(public_date)
from pipeline_trials
inner join trial_facts using (trial_id)
where phase <= 3 and lead_sponsor is not null
group by all
