-- One row per case: the drug's orphan designations and first phase 2, as known on the earlier of as-of date and cutoff.
with designations as (
    select
        drug_id,
        min(orphan_date) as first_date,
        min(orphan_date) filter (therapeutic_area = 'Oncology') as first_oncology_date,
        min(orphan_date) filter (therapeutic_area <> 'Oncology') as first_other_date
    from pairs
    inner join indication_classes using (indication_id)
    group by drug_id
),

dated as (
    select case_id, pair_id, drug_id, as_of_date, least(as_of_date::date, $cutoff_date::date) as known_by
    from cases
    inner join pairs using (pair_id)
)

select
    case_id,
    coalesce(own.orphan_date <= known_by, false) as is_orphan,
    coalesce(first_date <= known_by, false) as has_any_orphan,
    coalesce(first_oncology_date <= known_by, false) as has_oncology_orphan,
    coalesce(first_other_date <= known_by, false) as has_other_orphan,
    years_between(least(drug_starts.first_end_date, programmes.first_end_date), as_of_date) as years_since_first_pair
from dated
inner join programmes using (case_id)
left join pairs as own using (pair_id)
left join designations on dated.drug_id = designations.drug_id
left join drug_starts on dated.drug_id = drug_starts.drug_id and drug_starts.first_end_date <= $cutoff_date::date
