-- One row per described pair: for each reason of `forecast/terms.py`, the facts behind it in a few plain words.
-- What the extract does not know is called unknown, never none.
with earlier as (
    select
        *,
        trial_count - late_count as earlier_count,
        positive_count - late_positive_count as earlier_positive_count,
        negative_count - late_negative_count as earlier_negative_count,
        stopped_count - late_stopped_count as earlier_stopped_count
    from states
)

select
    if(
        late_count = 0,
        'none begun',
        format('{}, {} led by a company, {} under way', counted(late_count, 'trial'), late_company_count, late_running_count)
    ) as "Phase 3 trials",
    results_in_words(late_ended_count, late_positive_count, late_negative_count, late_stopped_count)
        as "Phase 3 results",
    if(
        earlier_count = 0,
        'none recorded',
        format('{} of phase 1 or 2, {} under way', counted(earlier_count, 'trial'), running_count - late_running_count)
    ) as "Earlier trials",
    results_in_words(ended_count - late_ended_count, earlier_positive_count, earlier_negative_count, earlier_stopped_count)
        as "Earlier results",
    case
        when lead_sponsor is null then 'the sponsor is not stated'
        when company_trial_count = 0 then 'no company leads a trial'
        else concat(
            format('companies lead {} of {}', company_trial_count, counted(trial_count, 'trial')),
            if(ownership = 1, ', the drug''s first company among them', ', but not the drug''s first company'),
            if(has_large_company = 1, '; a top 20 company takes part', '')
        )
    end as "Who runs the trials",
    concat(
        case
            when running_count > 0 then counted(running_count, 'trial') || ' under way'
            when years_since_activity < 1 then 'the last trial ended within a year'
            else 'no trial under way for ' || counted(floor(years_since_activity), 'year')
        end,
        ', ' || nullif(new_count, 0) || ' begun in the last two years',
        format('; the first began {:.1f} years ago', exp(programme_age) - 1)
    ) as "Recent activity",
    coalesce(nullif(concat_ws(
        '; ',
        counted(patient_total, 'patient') || ' in ended trials',
        'up to ' || counted(most_sites, 'site'),
        case
            when randomized = 1 then 'randomized'
            when randomized > 0 then 'partly randomized'
            when randomized = 0 then 'not randomized'
        end,
        if(blinded > 0, 'blinded', null),
        if(monitored > 0, 'has a data monitoring committee', null),
        if(uses_biomarker, 'uses a biomarker', null)
    ), ''), 'not stated') as "Size and design",
    coalesce(nullif(concat_ws(
        '; ',
        'filed ' || counted(12 * years_since_filing, 'month') || ' ago',
        if(is_orphan = 1, 'orphan designation', null),
        if(expanded_access > 0, 'expanded access', null),
        if(extension > 0, 'an extension study', null),
        if(registrational = 1, 'a registration trial', null),
        if(drug_recent_pharmacology > 0.2, 'recent pharmacology studies', null)
    ), ''), 'none recorded') as "Designations and filing",
    coalesce(lower(modality), 'not stated') || if(is_generic = 1, ', a copy of a known product', '') as "Kind of drug",
    concat(
        'on the market for ' || counted(years_on_market, 'year') || '; ',
        record_in_words(drug_approval_count, drug_advanced_count, drug_pair_count, 'other indication'),
        '; about ' || counted(nullif(round(drug_new_trial_count), 0), 'new company trial') || ' there'
    ) as "The drug in other indications",
    if(
        mechanisms is null,
        'the mechanism is not stated',
        record_in_words(mechanism_approval_count, mechanism_advanced_count, mechanism_pair_count, 'other pair')
    ) as "Mechanism's record",
    coalesce(
        lead_sponsor || ': '
        || record_in_words(sponsor_approval_count, sponsor_advanced_count, sponsor_pair_count, 'other pair'),
        'the sponsor is not stated'
    ) as "Sponsor's record",
    record_in_words(indication_approval_count, indication_advanced_count, indication_pair_count, 'other drug')
        as "Indication's record",
    'a second model, of decision trees, reads the same facts together' as "The facts in combination",
    case
        when years_since_filing is not null then 'it is filed, and the extract has too few filings to learn from'
        when coalesce(years_since_own_success, years_since_own_proof) is not null then format(
            'a company''s phase {} that ended {} ago was positive, and the extract has too few such cases to learn from',
            if(years_since_own_success is null, 2, 3),
            counted(12 * coalesce(years_since_own_success, years_since_own_proof), 'month')
        )
    end as "Published rates"
from earlier
order by case_id
