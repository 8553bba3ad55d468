-- Rewrites a simulated extract as a registry's free text, and adds the studies that test no drug.
-- Reads drugs, indications, pairs, trials and trial_pairs; makes `records`, one nested row per study.

-- Random numbers come from hashes, so that the result does not depend on DuckDB's threads.
create macro draw(item, purpose) as (hash(concat(item, '/', purpose)) % 1000003) / 1000003;
create macro one_of(choices, item, purpose) as choices[1 + floor(draw(item, purpose) * len(choices))::int];
-- A few values are very common and most are rare.
create macro zipf(size, item, purpose) as floor(pow(size, sqrt(draw(item, purpose))))::bigint;
create macro syllable(n) as substr('bcdfghklmnprstvz', 1 + n % 16, 1) || substr('aeiou', 1 + n // 16 % 5, 1);
create macro word(n) as upper(syllable(n)[1]) || syllable(n)[2] || syllable(n // 80) || syllable(n // 6400) || 'r';
create macro institution(n) as word(n) || one_of([' University', ' Hospital', ' Medical Center', ' Institute'], n, 0);
create macro rare_disease(n) as word(n) || one_of([' Syndrome', ' Disease', ' Deficiency', ' Dystrophy'], n, 1);
create macro condition_spelling(disease, item) as case
    when draw(item, 'plain') < 0.62 then disease
    else concat_ws(
        ' ',
        one_of(['Advanced', 'Recurrent', 'Severe', 'Chronic', 'Refractory', 'Early', 'Stage IV', null], item, 'before'),
        disease,
        one_of([null, null, null, 'in Adults', 'in Children', '(Disorder)', 'Type ' || zipf(30, item, 2)], item, 'after')
    )
end;
create macro drug_spelling(drug, item) as case
    when draw(item, 'plain') < 0.55 then drug
    when draw(item, 'plain') < 0.62 then upper(drug)
    when draw(item, 'plain') < 0.85 then concat(drug, ' ', 5 * zipf(120, item, 'dose'), ' mg')
    else drug || one_of([' Hydrochloride', ' Injection', ' Oral Tablet', ' High Dose', ' + Standard of Care'], item, 3)
end;

create table diseases as
with named as (
    select
        indication_id,
        therapeutic_area,
        contains(name, 'Treatment-Resistant') as is_variant,
        regexp_replace(split_part(name, ', Recurrent', 1), '^([^,]+), (.+)$', '\2 \1') as spoken
    from indications
)
select
    * exclude (spoken),
    spoken || if(therapeutic_area = 'Oncology' and spoken not similar to '.*(oma|emia|Cancer).*', ' Cancer', '') as disease
from named;

-- The simulator's diseases are the common ones. A registry has thousands of rare ones as well.
create table named_pairs as
select
    pairs.*,
    drugs.name as drug,
    drugs.synonyms,
    diseases.therapeutic_area,
    if(
        diseases.is_variant or draw(drug_id || indication_id, 'rare') < 0.1,
        rare_disease(zipf(getvariable('rare_diseases'), drug_id || indication_id, 'disease')),
        diseases.disease
    ) as disease
from pairs join drugs using (drug_id) join diseases using (indication_id);

create table drug_studies as
with subjects as (
    select
        trial_id,
        list_sort(list(distinct drug)) as tested,
        list_sort(list(distinct disease)) as diseases,
        min(therapeutic_area) as area,
        min(synonyms) as synonyms,
        min(drug_id || indication_id) as pair
    from trial_pairs join named_pairs using (drug_id, indication_id)
    group by trial_id
), ranked as (
    select trials.*, subjects.* exclude (trial_id), row_number() over (partition by pair order by trial_id) as place
    from trials left join subjects using (trial_id)
)
select
    coalesce(tested, [drugs.name]) as tested,
    coalesce(diseases, ['Healthy Volunteers']) as diseases,
    area, ranked.synonyms, phase, status, outcomes, sites, design_keywords, lead_sponsor, lead_sponsor_type, sponsors,
    start_date::date as start_date, end_date::date as end_date, results_date::date as results_date,
    coalesce(registered_date, start_date)::date as posted_date,
    actual_accrual,
    trial_id as item
from ranked left join drugs on drugs.drug_id = ranked.drug_ids
-- A real pair has fewer trials than a simulated one. Those that decide its fate are the last to be left out.
order by place > 1 and phase <> '3', draw(trial_id, 'kept')
limit getvariable('drug_studies');

create table other_studies as
select
    'other ' || range as item,
    [if(
        draw(item, 'rare') < 0.5,
        rare_disease(zipf(8 * getvariable('rare_diseases'), item, 'disease')),
        one_of((select list(disease order by indication_id) from diseases), item, 'disease')
    )] as diseases,
    getvariable('snapshot') - floor(9000 * pow(draw(item, 'start'), 1.8))::int as start_date,
    start_date as posted_date,
    if(start_date + 900 < getvariable('snapshot'), start_date + 900, null) as end_date,
    if(end_date is null, 'ongoing', 'completed') as status,
    'Academic' as lead_sponsor_type
from range(getvariable('studies') - (select count(*) from drug_studies));

create table records as
with studies as (
    select
        *,
        row_number() over (order by posted_date, item) as number,
        tested is not null as tests_drug,
        lead_sponsor_type like 'Industry%' as is_industry,
        -- Most small companies have a single drug.
        if(lead_sponsor_type like '%other%' and draw(tested[1], 'own') < 0.6,
           word((hash(tested[1]) % 500000)::int) || ' Biotech', lead_sponsor) as company,
        coalesce(design_keywords like '%randomized%', false) as is_randomized,
        coalesce(design_keywords like '%placebo%', false) as has_placebo,
        one_of((select list(name order by drug_id) from drugs where drug_id <= 'D000100'), item, 'old') as old_drug
    from (from drug_studies union all by name from other_studies)
)
select
    number,
    printf('NCT%08d', 90000000 + number) as nct_id,
    case
        when tests_drug and is_industry and draw(item, 'access') < 0.005 then 'EXPANDED_ACCESS'
        when tests_drug or draw(item, 'type') < 0.62 then 'INTERVENTIONAL'
        else 'OBSERVATIONAL'
    end as study_type,
    if(study_type = 'INTERVENTIONAL', coalesce('PHASE' || replace(phase, '/', '/PHASE'), 'NA'), null) as phases,
    if(study_type = 'EXPANDED_ACCESS', 'AVAILABLE', replace(upper(status), 'ONGOING', 'RECRUITING')) as overall_status,
    if(status = 'terminated', concat(substr(outcomes, 13), '; ', zipf(300, item, 4), ' enrolled'), null) as why_stopped,
    concat('A Study of ', coalesce(tested[1], 'Care'), ' in ', diseases[1], ' (', upper(word(number)), ')') as brief_title,
    concat(
        'A Multicenter Study to Evaluate the Efficacy and Safety of ', coalesce(array_to_string(tested, ' and '), 'Care'),
        ' in Participants With ', condition_spelling(diseases[1], item || 'title'), ', Protocol ', number
    ) as official_title,
    start_date,
    posted_date,
    coalesce(end_date, if(status = 'ongoing', getvariable('snapshot') + 400, start_date + 700)) as completion_date,
    if(end_date is null, 'ESTIMATED', 'ACTUAL') as completion_type,
    least(greatest(posted_date, completion_date + 60), getvariable('snapshot')) as updated_date,
    results_date,
    coalesce(actual_accrual, 10 * zipf(60, item, 'patients'))::int as enrollment,
    if(is_randomized, 'RANDOMIZED', 'NA') as allocation,
    if(is_randomized, 'PARALLEL', 'SINGLE_GROUP') as intervention_model,
    if(has_placebo, 'DOUBLE', 'NONE') as masking,
    array_to_string([
        concat('* No history of ', rare_disease(zipf(5000, item, n)), ', in the opinion of the investigator, within ',
               n, ' months before the first visit or at any time during screening')
        for n in range(1, 11)
    ], '~') as criteria,
    list_distinct([condition_spelling(diseases[1 + n % len(diseases)], item || n)
                   for n in range(len(diseases) + floor(3 * pow(draw(item, 'conditions'), 3))::int)]) as conditions,
    diseases as mesh_terms,
    [
        map {'Oncology': 'Neoplasms', 'CNS': 'Nervous System Diseases', 'Cardiovascular': 'Cardiovascular Diseases',
             'Infectious Disease': 'Infections', 'Metabolic/Endocrinology': 'Metabolic Diseases'}[area],
        'Pathologic Processes', 'Disease Attributes'
    ].list_filter(lambda term: term is not null) as mesh_ancestors,
    list_concat(
        [{'type': 'DRUG', 'name': drug_spelling(drug, item), 'is_control': false,
          'other_names': if(len(tested) = 1 and draw(item, 'names') < 0.5, string_split(synonyms, '|'), null)}
         for drug in tested],
        if(tests_drug and is_randomized,
           [{'type': 'DRUG', 'name': if(has_placebo, one_of(['Placebo', 'Placebo for ' || tested[1]], item, 5), old_drug),
             'is_control': true, 'other_names': null}], []),
        [{'type': one_of(['DEVICE', 'PROCEDURE', 'BEHAVIORAL', 'OTHER'], item, n), 'is_control': false,
          'name': word(zipf(getvariable('studies') * 0.8, item, n)) || ' programme', 'other_names': null}
         for n in range(if(tests_drug, 0, 1) + (draw(item, 'more') < 0.45)::int)]
    ) as interventions,
    list_concat(
        [if(is_industry,
            {'name': company || one_of(['', '', '', ', Inc.', ' Ltd', ' GmbH'], item, 6), 'class': 'INDUSTRY'},
            {'name': institution(zipf(getvariable('institutions'), item, 'lead')), 'class': 'OTHER'})],
        [if(name similar to '.* (Pharma|Therapeutics|Generics)',
            {'name': name, 'class': 'INDUSTRY'},
            {'name': institution(zipf(getvariable('institutions'), item, name)), 'class': 'OTHER'})
         for name in string_split(coalesce(sponsors, if(draw(item, 'joined') < 0.45, 'partner', null)), '|')
         if name is distinct from lead_sponsor]
    ) as sponsor_list,
    word(zipf(500000, item, 'first')) || ' ' || word(zipf(3000, item, 'last')) || ', MD' as official,
    [one_of(['United States', 'United States', 'China', 'France', 'Canada', 'Germany', 'Japan', 'Spain'], item, n)
     for n in range(least(coalesce(sites, 1), 300)::int)] as site_countries,
    'Change from baseline in the ' || word(zipf(100000, item, 'scale')) || ' score' as primary_outcome,
    case when outcomes like '%ositive%' then '0.01' when outcomes like '%Negative%' then '0.4' end as p_value
from studies
order by number;
