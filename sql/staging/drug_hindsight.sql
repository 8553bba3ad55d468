-- One row per drug: what its name, countries and media say. These are as of the snapshot, and a drug gets a
-- non-proprietary name or a market because it did well, so a forecast never reads this table's facts.
with named as (
    select
        drug_id,
        name,
        synonyms,
        owner,
        countries,
        media,
        -- Citeline writes the company after a comma.
        split_part(name, ',', 1) as own_name,
        mentions(own_name, '[a-z][ -]?\d{3}|[a-z]-\d\d|^[a-z]{1,5}[ -]?\d') as is_code,
        mentions(own_name, '[a-z]{5}') and not is_code as is_word,
        mentions(own_name, '(mab|nib|ib|cept|vir|stat|statin|pril|sartan|tide|mycin|platin|taxel|cel|gene|sen)\b')
            as has_stem,
        own_name[1] <> lower(own_name[1]) as is_capitalised
    from source_drugs
),

-- A capital marks a brand only in an extract that writes its other names in lower case.
spelling as (
    select coalesce(avg(is_capitalised::int) < 0.5, false) as capitals_mark_brands from named where is_word
)

select
    drug_id,
    name,
    synonyms,
    owner,
    countries,
    media,
    case
        when name is not null then is_word and (has_stem or not (is_capitalised and capitals_mark_brands))
    end::double as has_nonproprietary_name,
    mentions(own_name, 'mab\b') as is_named_antibody,
    mentions(own_name, '\binsulin\b') as is_named_insulin,
    mentions(name, '\b(flu|influenza)\b') and mentions(name, 'vaccine') as is_named_flu_vaccine,
    mentions(own_name, '\+| and |combination|regimen') as is_combination,
    len(members(countries)) as country_count
from named
cross join spelling
order by drug_id
