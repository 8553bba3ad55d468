"""What kind of drug it is. Every drug gets an answer, so that having one tells nothing of how the drug fared."""

import re
from collections.abc import Iterable

from p2app_orchestration.importers.public.drug_words import has_stem, is_formula
from p2app_orchestration.importers.public.study import Intervention

SMALL_MOLECULE, BIOLOGIC, GENE_THERAPY = "Small molecule", "Protein or other biologic", "Gene therapy"

# Words that describe a drug, and the WHO's stems. The first that fits holds.
_SIGNS = {
    modality: re.compile(pattern)
    for modality, pattern in {
        "Radiopharmaceutical": r"lutetium|actinium|yttrium|radium|radiolabel|\b(?:lu.?177|"
        r"177.?lu|i.?131|131.?i|225.?ac)",
        "Antibody-drug conjugate": r"(?:antibody.)?drug.conjugate|\badc\b|immunoconjugate|mab \w+(?:in|ine|can|tox)\b",
        "Vaccine": r"vaccin|meran\b|toxoid|motide\b",
        "Cell therapy": r"\bcar.?(?:t|nk)\b|(?<!small )\bcells\b|cell therapy|^cell\b|"
        r"lymphocytes|\w{4}cel\b|\btcr.?t\b|stem cell",
        GENE_THERAPY: r"gene (?:therapy|transfer)|^gene$|\w{4}vec\b|\br?aav|adenovir|"
        r"lentivir|oncolytic|plasmid|virus\b",
        "Antibody": r"antibod|mab\b|bispecific|\w{4}(?:bart|tug|mig)\b",
        "Oligonucleotide": r"oligonucleotide|antisense|sirna|rsen\b|siran\b|aptamer",
        BIOLOGIC: r"protein\b(?! kinase|.*inhibitor)|recombinant|peptide|insulin|"
        r"interferon|interleukin|globulin|\btoxin|botulinum|enzyme$|"
        r"\w{3}(?:cept|fusp|kin|kinra|stim|poetin|tide|tropin|relin|cog)\b|\w{5}ase(?: alfa| beta)?$| alfa\b",
    }.items()
}
_ANTIBODY = re.compile(r"(?:monoclonal|bispecific|humani[sz]ed) antibod|antibody.drug")
_BIOLOGICAL = re.compile(
    r"vaccine|recombinant|fusion protein|gene (?:therapy|transfer)|stem cells|\bcar.?t\b|oncolytic"
)
_INHIBITOR = re.compile(r"small.molecule|inhibitor|agonist|modulator|degrader")
# A description of one of these often has the words of another.
_ALIKE = (
    {"Antibody", "Antibody-drug conjugate", "Radiopharmaceutical", BIOLOGIC},
    {"Vaccine", "Cell therapy", GENE_THERAPY, "Oligonucleotide", BIOLOGIC},
)


def origin_of(first_listed_as: Iterable[Intervention], first_title: str) -> str:
    """For the forecast: only what the drug's first trial says. A stem such as -mab comes with success."""
    items = list(first_listed_as)
    text = " ".join([first_title, *(item.name for item in items)]).casefold()
    if _ANTIBODY.search(text):
        return "Biological, antibody"
    is_biological = any(item.kind in ("biological", "genetic") for item in items) or _BIOLOGICAL.search(text)
    return "Biological" if is_biological else "Chemical"


def modality_of(names: Iterable[str], first_listed_as: Iterable[Intervention]) -> str:
    """For a label: from the drug's own names, the surest first; else from the type that its first trial gave it."""
    items = list(first_listed_as)
    for name in (*names, *(item.name for item in items)):
        name = name.casefold()
        modality = next((modality for modality, pattern in _SIGNS.items() if pattern.search(name)), None)
        if modality and not (modality in (BIOLOGIC, GENE_THERAPY) and _INHIBITOR.search(name)):
            return modality
        if has_stem(name) or _INHIBITOR.search(name):
            return SMALL_MOLECULE
    kinds = {item.kind for item in items}
    return GENE_THERAPY if "genetic" in kinds else BIOLOGIC if "biological" in kinds else SMALL_MOLECULE


def could_describe(description: str, drug: str) -> bool:
    """Whether nothing in a drug's name shows it to be of another kind."""
    if is_formula(description):
        described = SMALL_MOLECULE
    elif (described := modality_of([description], ())) == SMALL_MOLECULE:
        return True
    named = modality_of([drug], ())
    is_unknown = named == SMALL_MOLECULE and not any(map(has_stem, drug.split()))
    return is_unknown or named == described or any({named, described} <= kinds for kinds in _ALIKE)
