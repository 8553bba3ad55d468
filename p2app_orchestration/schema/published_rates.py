"""How company programmes fare in each phase, according to BIO's "Clinical Development Success Rates 2011-2020".

The figures are from secondary copies of the report and from memory, not from the report itself.
They are of programmes aimed at the US market. Academic trials of old drugs do far worse.
"""

SOURCE = "BIO, Clinical Development Success Rates 2011-2020"
PIPELINE_PHASES = ("Phase 1", "Phase 2", "Phase 3", "Review")
ALL_AREAS = "All areas"

# The chance of passing each of PIPELINE_PHASES. An area that is not here takes that of all areas.
PASS_RATES = {
    ALL_AREAS: (0.520, 0.289, 0.578, 0.906),
    "Oncology": (0.488, 0.246, 0.477, 0.920),
    "Autoimmune/Inflammation": (0.552, 0.314, 0.653, 0.941),
    "Cardiovascular": (0.500, 0.210, 0.552, 0.825),
    "Genitourinary": (0.409, 0.150, 0.692, 0.846),
    "Ophthalmology": (0.716, 0.355, 0.512, 0.911),
    "CNS": (0.477, 0.268, 0.531, 0.867),
}
PHASE_YEARS = (2.3, 3.6, 3.3, 1.3)
