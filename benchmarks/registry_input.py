"""Makes up a registry of the real one's size. Run: python -m benchmarks.registry_input DIR [--studies N]

DIR gets the same studies twice, as AACT's zip (`aact.zip`) and as the API's pages (`pages/`), and `lists/` with
their approvals and a drug dictionary. Drug trials come from the simulator. The numbers of distinct names follow
Heaps' law as measured on 42,000 real studies: they grow with the power 0.6 for conditions and sponsors, and 0.85 for
interventions. AACT's tables that no import reads are left out.
"""

import argparse
import json
import tempfile
import zipfile
from datetime import date
from pathlib import Path

import duckdb

from p2app_orchestration.schema.tables import EXTRACT_TABLES
from p2app_orchestration.sources.simulator.industry import SMALLEST_SCALE, simulate
from p2app_orchestration.sources.simulator.regimes import REGIMES

SNAPSHOT = date(2025, 12, 31)
WHOLE_REGISTRY = 600_000
DRUG_STUDY_SHARE = 0.37
PAGE_SIZE = 1000

_INTERVENTIONS = (
    "(select number, nct_id, unnest(interventions) as it, generate_subscripts(interventions, 1) as n from records)"
)
_DESCRIPTION = "concat('Given as the protocol describes, until the end of study ', nct_id, ' or withdrawal of consent')"
AACT_TABLES = {
    "studies": """nct_id, posted_date as study_first_submitted_date, posted_date as study_first_posted_date,
        results_date as results_first_submitted_date, results_date as results_first_posted_date,
        updated_date as last_update_posted_date, 'ACTUAL' as start_date_type, start_date,
        completion_type as completion_date_type, completion_date, completion_type as primary_completion_date_type,
        completion_date as primary_completion_date, study_type, brief_title, official_title, overall_status,
        phases as phase, enrollment, completion_type as enrollment_type, why_stopped from records""",
    "conditions": "nct_id, unnest(conditions) as name, lower(name) as downcase_name from records",
    "browse_conditions": """nct_id, mesh_term, lower(mesh_term) as downcase_mesh_term, mesh_type from (
        select nct_id, unnest(mesh_terms) as mesh_term, 'mesh-list' as mesh_type from records
        union all select nct_id, unnest(mesh_ancestors), 'mesh-ancestor' from records)""",
    "interventions": f"""number * 10 + n as id, nct_id, it.type as intervention_type, it.name,
        {_DESCRIPTION} as description from {_INTERVENTIONS}""",
    "intervention_other_names": f"""nct_id, number * 10 + n as intervention_id, unnest(it.other_names) as name
        from {_INTERVENTIONS}""",
    "design_groups": f"""distinct number * 2 + it.is_control::int as id, nct_id, arm_type(it) as group_type,
        arm_label(it) as title, {_DESCRIPTION} as description from {_INTERVENTIONS}""",
    "design_group_interventions": f"""nct_id, number * 2 + it.is_control::int as design_group_id,
        number * 10 + n as intervention_id from {_INTERVENTIONS}""",
    "sponsors": """nct_id, sponsor.class as agency_class, if(n = 1, 'lead', 'collaborator') as lead_or_collaborator,
        sponsor.name from (
        select nct_id, unnest(sponsor_list) as sponsor, generate_subscripts(sponsor_list, 1) as n from records)""",
    "designs": "nct_id, allocation, intervention_model, 'TREATMENT' as primary_purpose, masking from records",
    "eligibilities": """nct_id, 'ALL' as gender, '18 Years' as minimum_age, null as maximum_age,
        conditions[1] like '%Healthy%' as healthy_volunteers, criteria from records""",
    "countries": "nct_id, unnest(list_distinct(site_countries)) as name, 'f' as removed from records",
    "calculated_values": "nct_id, len(site_countries) as number_of_facilities from records",
    "overall_officials": """nct_id, 'PRINCIPAL_INVESTIGATOR' as role, official as name,
        sponsor_list[1].name as affiliation from records""",
    "design_outcomes": """nct_id, if(n = 0, 'primary', 'secondary') as outcome_type, primary_outcome as measure,
        '12 weeks' as time_frame from records, range(6) as outcome(n)""",
    "outcomes": """number as id, nct_id, 'PRIMARY' as outcome_type, primary_outcome as title
        from records where p_value is not null""",
    "outcome_analyses": """nct_id, number as outcome_id, 'SUPERIORITY' as non_inferiority_type, p_value,
        null as p_value_modifier from records where p_value is not null""",
}

_ARMS = """
create macro arm_label(it) as if(it.is_control, 'Control', 'Treatment');
create macro arm_type(it) as
    case when it.name like 'Placebo%' then 'PLACEBO_COMPARATOR' when it.is_control then 'ACTIVE_COMPARATOR'
    else 'EXPERIMENTAL' end;
"""

# Merging into an empty object drops the fields that are null, as the API does.
API_RECORD = """json_merge_patch('{}', to_json({
    'protocolSection': {
        'identificationModule': {'nctId': nct_id, 'briefTitle': brief_title, 'officialTitle': official_title},
        'statusModule': {
            'overallStatus': overall_status, 'whyStopped': why_stopped,
            'startDateStruct': {'date': start_date, 'type': 'ACTUAL'},
            'primaryCompletionDateStruct': {'date': completion_date, 'type': completion_type},
            'completionDateStruct': {'date': completion_date, 'type': completion_type},
            'studyFirstSubmitDate': posted_date, 'studyFirstPostDateStruct': {'date': posted_date},
            'resultsFirstSubmitDate': results_date,
            'resultsFirstPostDateStruct': if(results_date is null, null, {'date': results_date}),
            'lastUpdatePostDateStruct': {'date': updated_date}
        },
        'sponsorCollaboratorsModule': {'leadSponsor': sponsor_list[1], 'collaborators': sponsor_list[2:]},
        'conditionsModule': {'conditions': conditions},
        'designModule': {
            'studyType': study_type, 'phases': string_split(phases, '/'),
            'designInfo': {'allocation': allocation, 'interventionModel': intervention_model,
                           'primaryPurpose': 'TREATMENT', 'maskingInfo': {'masking': masking}},
            'enrollmentInfo': {'count': enrollment, 'type': completion_type}
        },
        'armsInterventionsModule': {
            'armGroups': list_distinct([{'label': arm_label(it), 'type': arm_type(it)} for it in interventions]),
            'interventions': [{'type': it.type, 'name': it.name, 'otherNames': coalesce(it.other_names, []),
                               'armGroupLabels': [arm_label(it)]} for it in interventions]
        },
        'outcomesModule': {'primaryOutcomes': [{'measure': primary_outcome}]},
        'eligibilityModule': {'sex': 'ALL', 'minimumAge': '18 Years', 'eligibilityCriteria': criteria,
                              'healthyVolunteers': conditions[1] like '%Healthy%'},
        'contactsLocationsModule': {'overallOfficials': [{'name': official}],
                                    'locations': [{'country': country} for country in site_countries]}
    },
    'resultsSection': if(p_value is null, null, {'outcomeMeasuresModule': {'outcomeMeasures': [{
        'type': 'PRIMARY', 'title': primary_outcome,
        'analyses': [{'pValue': p_value, 'nonInferiorityType': 'SUPERIORITY'}]}]}}),
    'derivedSection': {
        'miscInfoModule': {'versionHolder': getvariable('snapshot')},
        'conditionBrowseModule': {'meshes': [{'term': term} for term in mesh_terms],
                                  'ancestors': [{'term': term} for term in mesh_ancestors]}
    }
}))"""

LISTS = {
    "approvals": """drug, disease as indication, outcome_date::date as date
        from named_pairs where status = 'approved' order by all""",
    "dictionary": "name, synonyms, mechanisms from drugs order by all",
}


def made_up_registry(study_count: int, seed: int = 2027) -> duckdb.DuckDBPyConnection:
    """A database whose table `records` has the studies."""
    share = study_count / WHOLE_REGISTRY
    extract = simulate(seed, max(2 * share, SMALLEST_SCALE), SNAPSHOT, REGIMES["registry"]).extract
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    for table in EXTRACT_TABLES:
        database.register(table.name, getattr(extract, table.name))
    sizes = {
        "snapshot": SNAPSHOT,
        "studies": study_count,
        "drug_studies": round(DRUG_STUDY_SHARE * study_count),
        "rare_diseases": 3000 * share**0.6,
        "institutions": 60_000 * share**0.6,
    }
    for name, size in sizes.items():
        database.execute(f"set variable {name} = ?", [size])
    database.execute(Path(__file__).with_suffix(".sql").read_text() + _ARMS)
    return database


def write_aact(database: duckdb.DuckDBPyConnection, path: Path) -> None:
    with (
        tempfile.TemporaryDirectory(dir=path.parent) as scratch,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, query in AACT_TABLES.items():
            table, text = database.sql(f"select {query}"), Path(scratch) / "table.txt"
            if name != "studies" and "id" not in table.columns:
                table = table.select("row_number() over () as id, *")
            table.write_csv(str(text), sep="|")
            archive.write(text, f"{name}.txt")


def write_pages(database: duckdb.DuckDBPyConnection, folder: Path, study_count: int) -> None:
    folder.mkdir()
    for first in range(0, study_count, PAGE_SIZE):
        query = f"select {API_RECORD} from records where number > {first} and number <= {first + PAGE_SIZE}"
        studies = ",\n".join(study for (study,) in database.sql(query).fetchall())
        total = f'"totalCount":{study_count},' if first == 0 else ""
        token = f',"nextPageToken":"{first + PAGE_SIZE}"' if first + PAGE_SIZE < study_count else ""
        (folder / f"page-{first // PAGE_SIZE:04}.json").write_text(f'{{{total}"studies":[\n{studies}\n]{token}}}')


def write_lists(database: duckdb.DuckDBPyConnection, folder: Path) -> None:
    folder.mkdir()
    for name, query in LISTS.items():
        database.sql(f"select {query}").write_csv(str(folder / f"{name}.csv"))


def distinct_names(database: duckdb.DuckDBPyConnection) -> dict[str, int]:
    names = {name: f"select {AACT_TABLES[name]}" for name in ("conditions", "interventions", "sponsors")}
    names["drugs"] = "select unnest(tested) as name from drug_studies"
    names["diseases"] = "select unnest(diseases) as name from drug_studies"
    return {
        kind: database.sql(f"select count(distinct name) from ({rows})").fetchall()[0][0]
        for kind, rows in names.items()
    }


def write_registry(folder: Path, study_count: int) -> None:
    folder.mkdir(parents=True)
    database = made_up_registry(study_count)
    write_lists(database, folder / "lists")
    write_aact(database, folder / "aact.zip")
    write_pages(database, folder / "pages", study_count)
    print(f"{study_count:,} made-up studies in {folder}. Distinct names: {json.dumps(distinct_names(database))}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="A new folder")
    parser.add_argument("--studies", type=int, default=WHOLE_REGISTRY)
    arguments = parser.parse_args()
    write_registry(arguments.folder, arguments.studies)
