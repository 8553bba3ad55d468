-- One row per case: the pair, its own programme, and the histories of its drug, mechanisms, indication and sponsors.
-- Mechanism counts are averaged over the drug's mechanisms, and track records over the pair's usable trials.
with histories as (
    select
        case_id,
        avg(if(kind = 'drug', columns('.*_pairs|phase.*'), null)) as 'drug_\0',
        avg(if(kind = 'mechanism', columns('.*_pairs|phase.*'), null)) as 'mechanism_\0',
        avg(if(kind = 'indication', columns('.*_pairs|phase.*'), null)) as 'indication_\0',
        avg(if(kind = 'disease_group', columns('.*_pairs|phase.*'), null)) as 'disease_group_\0'
    from holder_counts
    group by case_id
),

sponsors as (
    select case_id, avg(columns('^sponsor_.*')) as '\0' from track_records group by case_id
),

supplied as (
    select pair_id, max(prior_approval) > 0 as has_prior_approval from supplied_histories group by pair_id
)

select
    cases.*,
    pairs.drug_id,
    pairs.indication_id,
    indication_classes.disease_type,
    indication_classes.therapeutic_area,
    indication_classes.disease_group,
    indication_classes.therapeutic_area = 'Oncology' as is_oncology,
    drugs.* exclude (drug_id),
    coalesce(supplied.has_prior_approval, histories.drug_approved_pairs > 0) as has_prior_approval,
    programmes.* exclude (case_id),
    drug_records.* exclude (case_id),
    histories.* exclude (case_id),
    sponsors.* exclude (case_id)
from cases
inner join pairs using (pair_id)
inner join drugs using (drug_id)
inner join indication_classes using (indication_id)
inner join programmes using (case_id)
inner join drug_records using (case_id)
inner join histories using (case_id)
inner join sponsors using (case_id)
left join supplied using (pair_id)
order by case_id
