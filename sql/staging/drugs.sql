-- One row per drug: what it is, from the columns that carry no hindsight.
select
    drug_id,
    coalesce(
        modality,
        case
            when mentions(origins, 'conjugate') then 'Antibody-drug conjugate'
            when mentions(origins, 'antibody') or mentions(therapeutic_classes, 'monoclonal antibod') then 'Antibody'
            when mentions(therapeutic_classes, 'vaccine') then 'Vaccine'
            when mentions(origins, 'cell') then 'Cell therapy'
            when mentions(origins, 'oligo|nucleic') then 'Nucleic acid'
            when mentions(origins, 'gene|virus') or mentions(therapeutic_classes, 'gene therapy') then 'Gene therapy'
            when mentions(origins, 'protein|peptide') then 'Protein or peptide'
            when mentions(origins, 'biolog') then 'Other biological'
            when mentions(origins, 'chemical|small molecule|natural') then 'Small molecule'
        end
    ) as modality,
    origins,
    mechanisms,
    targets,
    therapeutic_classes,
    routes,
    len(members(mechanisms)) as mechanism_count,
    mentions(origins, 'antibody') or mentions(therapeutic_classes, 'monoclonal antibod') as is_antibody,
    mentions(origins, 'biolog|antibody|protein|cell|gene|oligo') as is_biological,
    mentions(therapeutic_classes, 'biosimilar|reformulation') as is_generic,
    mentions(therapeutic_classes, '\binsulin\b') or mentions(mechanisms, '(^|\|)insulin (receptor )?agonist')
        as is_insulin,
    mentions(therapeutic_classes, 'vaccine') as is_vaccine,
    mentions(therapeutic_classes, 'anti-?cancer, immunological') as is_anticancer_immunological,
    mentions(therapeutic_classes, 'anti-?cancer, (alkylating|antimetabolite|antibiotic)') as is_anticancer_cytotoxic,
    mentions(therapeutic_classes, 'anti-?cancer, hormonal') as is_anticancer_hormonal,
    mentions(therapeutic_classes, 'anti-?cancer, vaccine') as is_anticancer_vaccine,
    mentions(therapeutic_classes, 'anti-?cancer, other') as is_anticancer_other,
    mentions(therapeutic_classes, 'immunosuppressant') as is_immunosuppressant,
    mentions(therapeutic_classes, 'gene therapy') as is_gene_therapy,
    mentions(therapeutic_classes, 'fixed-dose') as is_fixed_dose,
    mentions(routes, 'oral') as is_oral
from source_drugs
order by drug_id
