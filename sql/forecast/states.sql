-- One row per case: all that the forecast knows of the pair on the as-of date.
with filings as (
    select case_id, if(filing_date <= as_of_date, years_between(filing_date, as_of_date), null) as years_since_filing
    from cases
    inner join pipeline_pairs using (pair_id)
)

select
    cases.*,
    drug_id,
    indication_id,
    therapeutic_area,
    disease_group,
    modality,
    mechanisms,
    if(years_since_filing is null, furthest_phase, 4) as phase_number,
    years_since_filing,
    coalesce(faded(years_since_filing, 2), 0) as filed_lately,
    coalesce(orphan_date <= as_of_date, false)::int as is_orphan,
    if(orphan_date <= as_of_date, faded(years_between(orphan_date, as_of_date), 4), 0) as new_orphan,
    is_orphan * company_standing as active_orphan,
    is_orphan * ownership as owned_orphan,
    if(expanded_access_date <= as_of_date, faded(years_between(expanded_access_date, as_of_date), 2), 0)
        as expanded_access,
    (therapeutic_area = 'Oncology')::int as is_oncology,
    if(origins is null, null, drugs.is_antibody::int) as is_antibody,
    if(origins is null, null, drugs.is_biological::int) as is_biological,
    if(therapeutic_classes is null, null, is_generic::int) as is_generic,
    if(therapeutic_classes is null, null, (is_insulin or is_vaccine)::int) as is_routine,
    if(first_approval_date <= as_of_date, years_between(first_approval_date, as_of_date), null) as years_on_market,
    (drug_approval_count > 0 or years_on_market is not null)::int as is_marketed,
    -- Patents run out about 12 years after a launch, and with them the reason to file for a new use.
    coalesce(1 / (1 + exp((12 - years_on_market) / 2)), 0) as off_patent,
    coalesce(faded(years_on_market, 3), 0) as just_launched,
    is_marketed * ownership as marketed_by_owner,
    is_marketed * late_owner_standing as marketed_late_standing,
    (exp(new_company_trials) - 0.9) / (exp(new_company_trials) + exp(drug_recent_company_trials) - 1.5) as focus,
    programmes.* exclude (case_id),
    records.* exclude (case_id)
from cases
inner join pipeline_pairs using (pair_id)
inner join drugs using (drug_id)
inner join indication_classes using (indication_id)
inner join programmes using (case_id)
inner join records using (case_id)
inner join filings using (case_id)
order by case_id
