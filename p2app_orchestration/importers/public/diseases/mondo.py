"""The human diseases of the MONDO ontology."""

from dataclasses import dataclass

# A disease's group is that of the first of these terms above it.
_GROUP_OF_TERM = {
    "hematopoietic and lymphoid cell neoplasm": "Blood cancers",
    "neoplasm": "Solid tumours",
    "viral infectious disease": "Viral infections",
    "infectious disease": "Bacterial and other infections",
    "inborn errors of metabolism": "Metabolic",
    "neurodegenerative disease": "Neurodegenerative",
    "neuromuscular disease": "Neurodegenerative",
    "neurological pain disorder": "Pain",
    "neurodevelopmental disorder": "Neuroscience",
    "vasculitis": "Autoimmune",
    "disorder of visual system": "Ophthalmology",
    "nervous system disorder": "Neuroscience",
    "psychiatric disorder": "Neuroscience",
    "sleep disorder": "Neuroscience",
    "auditory system disorder": "Neuroscience",
    "integumentary system disorder": "Dermatology",
    "hematologic disorder": "Haematology",
    "hepatobiliary disorder": "Hepatic",
    "kidney disorder": "Renal",
    "respiratory system disorder": "Respiratory",
    "cardiovascular disorder": "Cardiovascular",
    "female reproductive system disorder": "Women's health",
    "obstetric disorder": "Women's health",
    "endocrine system disorder": "Metabolic",
    "metabolic disease": "Metabolic",
    "nutritional disorder": "Metabolic",
    "digestive system disorder": "Gastrointestinal",
    "mouth disorder": "Gastrointestinal",
    "urinary system disorder": "Urinary",
    "reproductive system disorder": "Urinary",
    "immune system disorder": "Autoimmune",
    "inflammatory disease": "Autoimmune",
    "connective tissue disorder": "Autoimmune",
    "musculoskeletal system disorder": "Bone",
}


@dataclass(frozen=True)
class Term:
    label: str
    synonyms: list[str]
    # By label, with the number of steps.
    ancestors: dict[str, int]

    @property
    def group(self) -> str:
        return next((group for above, group in _GROUP_OF_TERM.items() if above in (*self.ancestors, self.label)), "")


def mondo_terms() -> dict[str, Term]:
    """Human diseases by label, each after its ancestors."""
    from cellxgene_ontology_guide.supported_versions import CXGSchema, clear_ontology_file_cache

    entries = CXGSchema().ontology("MONDO")
    clear_ontology_file_cache()
    terms = [
        Term(
            entry["label"],
            entry.get("synonyms", []),
            {entries[above]["label"]: steps for above, steps in entry["ancestors"].items()},
        )
        for entry in entries.values()
        if not entry["deprecated"]
    ]
    human = [term for term in terms if "human disease" in term.ancestors]
    return {term.label: term for term in sorted(human, key=lambda term: (len(term.ancestors), term.label))}


def is_true_subtype(term: Term, above: Term) -> bool:
    """MONDO files a syndrome under each of its features, and a benign tumour beside the cancers of its organ."""
    if above.label == "lysosomal storage disease" or (above.label in term.label and "benign" not in term.label):
        return True
    return not any(
        kind in term.ancestors and kind not in above.ancestors
        for kind in ("syndromic disease", "benign neoplasm", "hereditary neoplastic syndrome")
    )
