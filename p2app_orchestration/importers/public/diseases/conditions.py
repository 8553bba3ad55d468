"""Which diseases a trial studies."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache

import pandas as pd
from rapidfuzz import process
from rapidfuzz.distance import OSA

from p2app_orchestration.importers.public.diseases.areas import group_and_area, is_cancer
from p2app_orchestration.importers.public.diseases.disease import (
    IN_CANCER,
    KIDNEY_DISEASE,
    NEUROPATHIC_PAIN,
    PAIN,
    SUPPORTIVE_CARE,
    Role,
    Sense,
)
from p2app_orchestration.importers.public.diseases.hierarchy import (
    is_side_effect,
    narrowed,
    parents_of,
    role_of,
    specific,
)
from p2app_orchestration.importers.public.diseases.mentions import Phrases, mentions_in
from p2app_orchestration.importers.public.diseases.reading import (
    disease_named,
    diseases_in,
    treated_in,
)
from p2app_orchestration.importers.public.diseases.spelling import plain, title_case, without_qualifiers, word_set
from p2app_orchestration.importers.public.diseases.vocabulary import vocabulary
from p2app_orchestration.importers.public.study import Study
from p2app_orchestration.schema.columns import Column, Table
from p2app_orchestration.tables.reader.spelling import name_key, spelling_key
from p2app_orchestration.tables.reader.words import split_list

DISEASE_CORRECTIONS = Table(
    "conditions",
    key=("text",),
    columns=(
        Column("text", "id", "A trial's condition", required=True),
        Column("disease", "text", "The diseases that it stands for, separated by |; empty for none", required=True),
    ),
)

# A condition that the vocabulary lacks is a disease only if it has the shape of one's name.
_SHAPE_OF_A_DISEASE = re.compile(
    r"\w{3}(?:itis|osis|iasis|emia|uria|pathy|algia|plegia|paresis|penia|trophy|plasia|rrhea|oma)\b|"
    r"\w (?:disease|syndrome|deficiency|infection|injury|failure|dysfunction|dependence|ulcer|allergy|poisoning|"
    r"palsy|wound|headache|edema|incontinence|obstruction|overdose|withdrawal)\b"
)
_NO_DISEASE = re.compile(
    r"\b(?:healthy|volunteer|pharmaco\w+|diagnosis|prognosis|apoptosis|other|unspecified|and|or)\b"
)
_LONGEST_NAME_WORDS = 6
_SHORTEST_MISSPELT_WORD = 7
# A study of how a drug is cleared, in people whose kidneys or liver work poorly.
_ORGAN_IMPAIRMENT = re.compile(
    r"(?:renal|hepatic|kidney|liver) (?:impairment|insufficiency)|impaired (?:renal|hepatic)"
)
_TREATMENT_HARM = re.compile(
    r"\b(?:\w*therapy|radiation|treatment|\w+(?:platin|taxel|mab|nib|rubicin)|inhibitor) "
    r"(?:induced|related|associated) (?!acute myel|myel|aml|mds)"
)
_NEUROPATHIES = frozenset({NEUROPATHIC_PAIN, "Peripheral Neuropathy", "Diabetic Complications"})


class StudyDiseases:
    """Reads conditions and titles, with the user's corrections and the registry's own names for other diseases."""

    def __init__(self, studies: Iterable[Study], corrections: pd.DataFrame) -> None:
        # A disease outside the vocabulary keeps the spelling of its first study, which later ones cannot change.
        self._own_names: dict[str, str] = {}
        self._of_condition: dict[str, frozenset[str]] = {}
        self._phrases: dict[str, Sense] = {}
        for study in sorted(studies, key=lambda study: study.nct_id):
            for text in sorted(study.conditions):
                if text not in self._of_condition:
                    self._of_condition[text] = self._read(text, may_add=True)
        self._corrections = {
            name_key(text): frozenset(
                disease
                for name in filter(None, map(str.strip, split_list(cell)))
                for disease in specific(self.named(name)) or [name]
            )
            for text, cell in corrections[["text", "disease"]].fillna("").itertuples(index=False)
        }
        own = {name for meant in self._corrections.values() for name in meant if name not in vocabulary().diseases}
        self._phrases |= {plain(name): Sense(name, Role.DISEASE) for name in own if plain(name)}
        self.own_phrases = Phrases(self._phrases) if self._phrases else None

    def named(self, text: str) -> frozenset[str]:
        """The diseases that a user means by a name, which may be the extract's own."""
        if name := _names_by_spelling().get(spelling_key(text)):
            return frozenset([name])
        return self._read(text, may_add=False)

    def of_condition(self, text: str) -> frozenset[str]:
        if self._corrections and name_key(text) in self._corrections:
            return self._corrections[name_key(text)]
        return self._of_condition[text] if text in self._of_condition else self._read(text, may_add=False)

    def _read(self, text: str, may_add: bool) -> frozenset[str]:
        found = diseases_in(text)
        if specific(found):
            return frozenset(specific(found))
        spelled = plain(re.sub(r"\(.*?\)", " ", text))
        core = without_qualifiers(spelled)
        if respelt := specific(diseases_in(core) | diseases_in(" ".join(map(_respelt, spelled.split())))):
            return frozenset(respelt)
        if any(map(is_cancer, found)) or disease_named(spelled) or disease_named(core):
            return frozenset(found)
        key = word_set(core)
        is_disease = _SHAPE_OF_A_DISEASE.search(f"{spelled} {' '.join(reversed(spelled.split()))}")
        if may_add and is_disease and not _NO_DISEASE.search(spelled) and len(spelled.split()) <= _LONGEST_NAME_WORDS:
            name = self._own_names.setdefault(key, _display_name(text))
            self._phrases.setdefault(plain(name), Sense(name, Role.DISEASE))
        return frozenset([self._own_names[key]] if key in self._own_names else found)

    def of(self, study: Study) -> set[str]:
        """The conditions decide. The title settles a vague one, picks among several, and tells a mere setting."""
        corrected = [text for text in study.conditions if self._corrections and name_key(text) in self._corrections]
        given = {disease for text in corrected for disease in self.of_condition(text)}
        others = [text for text in study.conditions if text not in corrected]
        if corrected and not others:
            return given
        listed = {disease for text in others for disease in self.of_condition(text)}
        title = plain(study.brief_title)
        titled = set(treated_in(title))
        if not specific(listed) and not specific(titled):
            titled |= set(treated_in(plain(study.official_title)))
        if not specific(listed) and not specific(titled):
            listed |= diseases_in(*study.mesh_terms)
        if any(map(is_cancer, listed)):
            return given | _in_cancer(study, listed, titled, title)
        if _ORGAN_IMPAIRMENT.search(title) and study.phase == "phase1":
            listed = {disease for disease in listed if group_and_area(disease)[0] not in ("Renal", "Hepatic")}
        if PAIN in listed | titled and not _NEUROPATHIES.isdisjoint(listed):
            return given | {NEUROPATHIC_PAIN}
        return given | set(narrowed(_outside_cancer(listed, titled, title)))


def _in_cancer(study: Study, listed: set[str], titled: set[str], title: str) -> set[str]:
    """Of a trial in patients with cancer: the cancers, or the side effects that it is really about."""
    cancers, titled_cancers = set(filter(is_cancer, listed)), set(filter(is_cancer, titled))
    harms = set(filter(is_side_effect, titled))
    is_supportive = study.primary_purpose == "supportivecare" or bool(_TREATMENT_HARM.search(title))
    if harms and specific(titled_cancers) and not is_supportive:
        harms = set()  # The title treats the cancer, in patients who also have these.
    elif not harms and (is_supportive or not titled_cancers):
        harms = set(filter(is_side_effect, listed))
    if harms or is_supportive:
        return set(narrowed({IN_CANCER.get(harm, harm) for harm in harms})) or {SUPPORTIVE_CARE}
    if study.primary_purpose == "prevention":
        return listed - cancers
    if not specific(titled_cancers) and len(specific(cancers)) != 1:
        titled_cancers = set(filter(is_cancer, treated_in(plain(study.official_title))))
    others = specific(listed - cancers)
    named = specific(listed & (titled | titled_cancers))
    rest = {
        disease for disease in others if not is_side_effect(disease) and group_and_area(disease)[0] == "Haematology"
    }
    return set(narrowed(named or specific(cancers) | rest or specific(titled_cancers) or others or cancers))


def _outside_cancer(listed: set[str], titled: set[str], title: str) -> set[str]:
    firm, firm_titled = specific(listed), specific(titled)
    if not firm:
        return firm_titled or listed or titled
    if KIDNEY_DISEASE in firm and (
        treated := {name for name in firm | firm_titled if role_of(name) == Role.COMPLICATION}
    ):
        return treated & firm_titled or treated
    subtypes = {disease for disease in firm_titled if firm & parents_of(disease).keys()}
    if named := (firm & firm_titled) | subtypes:
        return named
    if firm_titled and not firm & vocabulary().diseases.keys():
        return firm_titled  # A known disease in the title says more than a condition that the vocabulary lacks.
    if firm_titled and firm <= {mention.disease for mention in mentions_in(title)}:
        return firm_titled  # The title names the conditions, but only as its setting.
    # Without a title's word, a complication is what is treated, unless it is a feature of the disease beside it.
    groups = {group_and_area(disease)[0] for disease in firm if role_of(disease) == Role.COMPLICATION}
    kin = {name for name in firm if role_of(name) == Role.HEREDITARY or group_and_area(name)[0] in groups}
    return kin if groups else firm


def _display_name(condition: str) -> str:
    bare = re.sub(r"\s*\(.*?\)", "", condition).replace("|", "/").strip(" .;")
    return title_case(" ".join(reversed([part.strip() for part in bare.split(",")])).lower() if bare else condition)


@cache
def _names_by_spelling() -> dict[str, str]:
    return {spelling_key(name): name for name in vocabulary().diseases}


@cache
def _words_by_initial() -> dict[str, dict[str, None]]:
    known: dict[str, dict[str, None]] = defaultdict(dict)
    for phrase in vocabulary().phrases:
        for word in phrase.split():
            known[word[0]][word] = None
    return known


@lru_cache(maxsize=1 << 16)
def _respelt(word: str) -> str:
    """The vocabulary's word that is one slip of the hand away, as "Alzheimer" is from "Alzhiemer"."""
    known = _words_by_initial()[word[0]]
    if len(word) < _SHORTEST_MISSPELT_WORD or word in known:
        return word
    nearest = process.extractOne(word, known.keys(), scorer=OSA.distance, score_cutoff=1)
    # A different ending is a different word: "arthritic" is not "arthritis".
    return nearest[0] if nearest and nearest[0][-1] == word[-1] else word
