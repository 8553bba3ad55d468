-- One row per trial: its plan, which is known from its start or, failing that, its end.
-- A trial with neither date is never known, and is left out. `join_extract` adds the long texts.
with planned as (
    select
        source_trials.*,
        least(source_trials.start_date::date, trial_ends.end_date) as known_date,
        min_age * coalesce(min_units.years, 1) as min_age_years,
        max_age * coalesce(max_units.years, 1) as max_age_years
    from source_trials
    left join trial_ends using (trial_id)
    left join age_units as min_units on min_age_unit = min_units.unit
    left join age_units as max_units on max_age_unit = max_units.unit
),

-- These lists come from short vocabularies, so each distinct one is read once.
designs as (
    select
        design_keywords as listed_keywords,
        affirmed(design_keywords) as keywords,
        mentions(keywords, 'efficacy') as tests_efficacy,
        mentions(keywords, 'randomi[sz]ed') as is_randomized,
        mentions(keywords, 'blind') as is_blinded,
        mentions(keywords, 'placebo|active comparator|\bcontrol') as is_controlled,
        mentions(keywords, 'pharmacokinetic') as is_pharmacokinetic,
        len(regexp_extract_all(
            coalesce(keywords, ''),
            'efficacy|randomi[sz]ed|double blind|placebo|active comparator|multiple arm|superiority|non_inferiority'
        )) - len(regexp_extract_all(
            coalesce(keywords, ''),
            'open label|single arm|pharmacokinetic|pharmacodynamic|dose response|ascending dose|bioavailability'
        )) as design_score
    from (select distinct design_keywords from source_trials)
),

backers as (
    select
        sponsor_types as listed_types,
        mentions(sponsor_types, 'top 20') as has_top20_sponsor,
        mentions(affirmed(sponsor_types), 'industry') as has_industry_sponsor,
        mentions(sponsor_types, 'academic') as has_academic_sponsor
    from (select distinct sponsor_types from source_trials)
),

traits as (
    select attributes as listed_attributes, mentions(affirmed(attributes), 'biomarker|pharmacogenomic') as uses_biomarker
    from (select distinct attributes from source_trials)
)

select
    trial_id,
    known_date,
    -- A mixed phase that the settings do not count as phase 2 belongs to its other half.
    case
        when list_contains($phase2_phases::varchar[], phase) then 2
        when phase = '2/3' then 3
        else phase[1]::int
    end as phase,
    phase = '2/3' as is_phase_2_3,
    target_accrual,
    sites,
    gender,
    min_age_years,
    max_age_years,
    sponsors,
    sponsor_types,
    investigators,
    disease_types,
    therapeutic_areas,
    locations,
    attributes,
    patient_segments,
    design_keywords,
    design,
    has_top20_sponsor,
    has_industry_sponsor,
    has_academic_sponsor,
    uses_biomarker,
    tests_efficacy,
    is_randomized,
    is_blinded,
    is_controlled,
    is_pharmacokinetic,
    mentions(concat_ws(' ', keywords, attributes, design), 'basket|umbrella|adaptive') as is_innovative_design,
    design_score
from planned
inner join designs on design_keywords is not distinct from listed_keywords
inner join backers on sponsor_types is not distinct from listed_types
inner join traits on attributes is not distinct from listed_attributes
where known_date is not null
order by trial_id
