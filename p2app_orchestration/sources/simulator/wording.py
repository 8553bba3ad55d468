"""The words of a simulated extract. Names of drugs, mechanisms, sponsors and people are made up."""

SYLLABLES = tuple(consonant + vowel for consonant in "bcdflmnprstvz" for vowel in "aeio")
STEMS = ("tinib", "stat", "pril", "vir", "parib", "sartan", "lukast", "setron", "platin", "zepam", "glitazar")
CODE_PREFIXES = tuple(first + second for first in "BDGKMPRTVZ" for second in ("X", "QL", "YN", "WT"))
TARGET_FAMILIES = ("Enzyme", "Receptor", "Protein kinase", "Ion channel", "Transporter", "Cytokine/Growth factor")
ACTIONS = ("inhibitor", "antagonist", "agonist", "modulator")

COUNTRIES = (
    *("United States", "United Kingdom", "Germany", "France", "Canada", "Japan", "Italy", "Spain", "China"),
    *("Australia", "Netherlands", "Belgium", "Korea, South", "Poland", "Sweden", "Switzerland", "Brazil", "India"),
)
COUNTRY_WEIGHTS = tuple(1 / rank for rank in range(1, len(COUNTRIES) + 1))

# A kind of drug's origin, and the therapeutic class that marks it.
KIND_WORDS = {
    "small molecule": ("Chemical, synthetic", ""),
    "antibody": ("Biological, protein, antibody", "Monoclonal antibody, humanized"),
    "protein": ("Biological, protein, recombinant", "Recombinant, other"),
    "gene therapy": ("Biological, nucleic acid, viral vector", "Gene therapy"),
    "combination": ("Chemical, synthetic", "Reformulation, fixed-dose combinations"),
    "reformulation": ("Chemical, synthetic", "Reformulation, modified-release, other"),
    "biosimilar": ("Biological, protein, antibody", "Biosimilar"),
    "insulin": ("Biological, protein, recombinant", "Insulin"),
    "flu vaccine": ("Biological, virus particles", "Vaccine, influenza"),
}

MODALITIES = {
    **dict.fromkeys(("small molecule", "combination", "reformulation"), "Small molecule"),
    **dict.fromkeys(("antibody", "biosimilar"), "Antibody"),
    **dict.fromkeys(("protein", "insulin"), "Protein"),
    "gene therapy": "Gene therapy",
    "flu vaccine": "Vaccine",
}

# These two follow the order of THERAPEUTIC_AREAS.
AREA_CLASSES = (
    ("Anti-inflammatory", "Immunosuppressant"),
    ("Cardiovascular", "Antithrombotic"),
    ("Neurological", "Antidepressant"),
    ("Urological", "Fertility enhancer"),
    ("Antiviral, other", "Antibacterial, other"),
    ("Metabolic and enzyme disorders", "Antidiabetic"),
    ("Anticancer, other", "Anticancer, antimetabolite"),
    ("Ophthalmological, other", "Antiglaucoma"),
    ("Prophylactic vaccine, anti-infective", "Recombinant vaccine"),
)
AREA_ENDPOINTS = (
    ("Change in disease activity score", "Clinical remission"),
    ("Change in blood pressure", "Major adverse cardiac events"),
    ("Change on a symptom rating scale", "Time to relapse"),
    ("Change in episodes per day", "Symptom-free days"),
    ("Change in pathogen load", "Clinical cure"),
    ("Change in a fasting blood marker", "Patients reaching the treatment goal"),
    ("Objective response rate", "Progression-free survival"),
    ("Change in retinal thickness", "Best corrected visual acuity"),
    ("Antibody titre", "Confirmed infections"),
)

CANCER_SEGMENTS = ("First line", "Second line", "Stage III", "Stage IV")
OTHER_SEGMENTS = ("Mild", "Moderate", "Severe", "Treatment resistant")
EXCLUSIONS = (
    "Pregnancy or breastfeeding",
    "Severe renal or hepatic impairment",
    "Another investigational drug in the past month",
    "Uncontrolled infection",
    "Recent myocardial infarction",
    "Known hypersensitivity to the study drug",
    "Major surgery in the past four weeks",
)

# In the order of world.SPONSORS.
SPONSOR_NOUNS = ("Pharma", "Therapeutics", "Generics", "University", "Institute", "Study Group", "Trust", "Research")
FEMALE_DISEASES = ("Breast", "Cervical", "Endometrial", "Ovarian", "Endometriosis", "Uterine fibroids")
MALE_DISEASES = ("Prostate", "Testicular", "Benign Prostatic Hyperplasia")
