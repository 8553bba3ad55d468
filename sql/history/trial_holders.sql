-- One row per trial and each of its sponsors and investigators. Letter case does not tell names apart.
with named as (
    select trial_id, 'sponsor' as kind, unnest(list_distinct(members(lower(sponsors)))) as holder from trials
    union all
    select trial_id, 'investigator', unnest(list_distinct(members(lower(investigators)))) from trials
)

select trial_id, kind, (hash(kind || '|' || holder) >> 12)::bigint as holder_id from named
