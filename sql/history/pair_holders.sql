-- One row per pair and holder of a history that the pair belongs to by its drug and indication.
with described as (
    select pair_id, drug_id, indication_id, mechanisms, disease_type, therapeutic_area, disease_group
    from pairs
    inner join drugs using (drug_id)
    inner join indication_classes using (indication_id)
),

by_mechanism as (
    select distinct pair_id, unnest(members(lower(mechanisms))) as mechanism, disease_type, therapeutic_area
    from described
),

named as (
    select pair_id, 'pair' as kind, pair_id::varchar as holder from described
    union all
    select pair_id, 'drug', drug_id from described
    union all
    select pair_id, 'indication', indication_id from described
    union all
    select pair_id, 'disease_group', disease_group from described
    union all
    select pair_id, 'mechanism', mechanism from by_mechanism
    union all
    select pair_id, 'mechanism_area', mechanism || '|' || therapeutic_area from by_mechanism
    union all
    select pair_id, 'mechanism_disease', mechanism || '|' || disease_type from by_mechanism
)

-- Numbers sort and join faster than names. DuckDB's own hash will do, since its version is in every fingerprint.
select pair_id, kind, if(holder is null, null, (hash(kind || '|' || holder) >> 12)::bigint) as holder_id from named
