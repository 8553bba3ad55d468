"""The fields of a study in ClinicalTrials.gov's API, v2, that are read. The parser skips all others."""

from collections.abc import Iterator

from msgspec import Struct, inspect

Text = str | None


class _Fields(Struct, rename="camel", frozen=True, gc=False):
    pass


class Dated(_Fields, frozen=True):
    date: Text = None
    type: Text = None


class Identification(_Fields, frozen=True):
    nct_id: Text = None
    brief_title: Text = None
    official_title: Text = None
    acronym: Text = None


class Status(_Fields, frozen=True):
    overall_status: Text = None
    why_stopped: Text = None
    start_date_struct: Dated = Dated()
    primary_completion_date_struct: Dated = Dated()
    completion_date_struct: Dated = Dated()
    study_first_post_date_struct: Dated = Dated()
    results_first_submit_date: Text = None
    results_first_post_date_struct: Dated = Dated()
    last_update_post_date_struct: Dated = Dated()


class Organisation(Struct, rename={"kind": "class"}, frozen=True, gc=False):
    name: Text = None
    kind: Text = None


class Sponsors(_Fields, frozen=True):
    lead_sponsor: Organisation | None = None
    collaborators: tuple[Organisation, ...] = ()


class Conditions(_Fields, frozen=True):
    conditions: tuple[str, ...] = ()


class Masking(_Fields, frozen=True):
    masking: Text = None


class DesignInfo(_Fields, frozen=True):
    allocation: Text = None
    intervention_model: Text = None
    primary_purpose: Text = None
    masking_info: Masking = Masking()


class Enrollment(_Fields, frozen=True):
    count: float | None = None
    type: Text = None


class Design(_Fields, frozen=True):
    study_type: Text = None
    phases: tuple[str, ...] = ()
    design_info: DesignInfo = DesignInfo()
    enrollment_info: Enrollment = Enrollment()


class ArmGroup(_Fields, frozen=True):
    label: Text = None
    type: Text = None


class Treatment(_Fields, frozen=True):
    type: Text = None
    name: Text = None
    other_names: tuple[str, ...] = ()
    arm_group_labels: tuple[str, ...] = ()


class Arms(_Fields, frozen=True):
    arm_groups: tuple[ArmGroup, ...] = ()
    interventions: tuple[Treatment, ...] = ()


class Endpoint(_Fields, frozen=True):
    measure: Text = None


class Endpoints(_Fields, frozen=True):
    primary_outcomes: tuple[Endpoint, ...] = ()


class Eligibility(_Fields, frozen=True):
    sex: Text = None
    minimum_age: Text = None
    maximum_age: Text = None
    eligibility_criteria: Text = None


class Official(_Fields, frozen=True):
    name: Text = None


class Site(_Fields, frozen=True):
    country: Text = None


class Places(_Fields, frozen=True):
    overall_officials: tuple[Official, ...] = ()
    locations: tuple[Site, ...] = ()


class Oversight(_Fields, frozen=True):
    oversight_has_dmc: bool | None = None


class Protocol(_Fields, frozen=True):
    identification_module: Identification = Identification()
    status_module: Status = Status()
    sponsor_collaborators_module: Sponsors = Sponsors()
    conditions_module: Conditions = Conditions()
    oversight_module: Oversight = Oversight()
    design_module: Design = Design()
    arms_interventions_module: Arms = Arms()
    outcomes_module: Endpoints = Endpoints()
    eligibility_module: Eligibility = Eligibility()
    contacts_locations_module: Places = Places()


class PostedAnalysis(_Fields, frozen=True):
    non_inferiority_type: Text = None
    p_value: Text = None
    param_type: Text = None
    param_value: Text = None
    ci_lower_limit: Text = None
    ci_upper_limit: Text = None
    ci_pct_value: Text = None
    non_inferiority_comment: Text = None
    group_description: Text = None
    estimate_comment: Text = None


class Measure(_Fields, frozen=True):
    type: Text = None
    title: Text = None
    analyses: tuple[PostedAnalysis, ...] = ()


class Measures(_Fields, frozen=True):
    outcome_measures: tuple[Measure, ...] = ()


class Results(_Fields, frozen=True):
    outcome_measures_module: Measures = Measures()


class Miscellany(_Fields, frozen=True):
    version_holder: Text = None
    removed_countries: tuple[str, ...] = ()


class MeshTerm(_Fields, frozen=True):
    term: Text = None


class MeshTerms(_Fields, frozen=True):
    meshes: tuple[MeshTerm, ...] = ()


class Derived(_Fields, frozen=True):
    misc_info_module: Miscellany = Miscellany()
    condition_browse_module: MeshTerms = MeshTerms()


class Record(_Fields, frozen=True):
    protocol_section: Protocol | None = None
    results_section: Results = Results()
    derived_section: Derived = Derived()


def _paths(kind: inspect.Type, depth: int) -> Iterator[str]:
    kind = kind.types[0] if isinstance(kind, inspect.UnionType) else getattr(kind, "item_type", kind)
    assert isinstance(kind, inspect.StructType)
    for field in kind.fields:
        goes_on = depth > 1 or field.name in _BULKY
        below = [f".{path}" for path in _paths(field.type, depth - 1)] if goes_on else [""]
        yield from (field.encode_name + path for path in below)


# Addresses and measurements are most of the registry's bytes, so only parts of these are asked for.
_BULKY = ("locations", "outcome_measures")
# What to ask the API for, such as protocolSection.statusModule.whyStopped.
API_FIELDS = tuple(_paths(inspect.type_info(Record), depth=3))
