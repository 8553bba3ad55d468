-- One row per indication: its main disease type, therapeutic area and disease group.
-- What the drug database leaves empty is the most common value among the given trials (ties go by the alphabet).
with tagged as (
    select distinct indication_id, trial_id, disease_types, therapeutic_areas
    from trial_pairs
    inner join pairs using (pair_id)
    inner join trials using (trial_id)
),

mentioned as (
    select indication_id, 'disease' as field, unnest(members(disease_types)) as value from tagged
    union all
    select indication_id, 'area', unnest(members(therapeutic_areas)) from tagged
),

counted as (
    select indication_id, field, value, count(*) as trial_count from mentioned group by all
),

usual as (
    select
        indication_id,
        first(value order by trial_count desc, value) filter (field = 'disease') as disease_type,
        first(value order by trial_count desc, value) filter (field = 'area') as therapeutic_area
    from counted
    group by indication_id
)

select
    indication_id,
    coalesce(usual.disease_type, 'Other') as disease_type,
    coalesce(indications.therapeutic_area, usual.therapeutic_area, usual_therapeutic_area, 'Other') as therapeutic_area,
    coalesce(
        indications.disease_group, groups.disease_group, indications.therapeutic_area, usual.therapeutic_area, 'Other'
    ) as disease_group,
    usual.disease_type is not null as is_classified
from indications
left join usual using (indication_id)
left join disease_groups as groups on lower(groups.disease_type) = lower(usual.disease_type)
order by indication_id
