"""Finds drugs, indications and sponsors as people type them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from difflib import get_close_matches

import pandas as pd

from p2app_orchestration.schema.columns import LIST_SEPARATOR
from p2app_orchestration.schema.disease_synonyms import disease_synonyms
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.extract_links import is_among
from p2app_orchestration.tables.reader.problems import quoted
from p2app_orchestration.tables.reader.spelling import name_key, plain_characters, without_accents

SUGGESTION_COUNT = 3
# Each search for near matches reads all names, so a long file gets them for its first few strangers only.
MAX_SEARCHES = 10
# Trialtrove calls a cancer by its organ alone.
CANCER_WORDS = frozenset(("cancer", "carcinoma", "tumor", "tumour", "neoplasm"))
_IDLE_WORDS = CANCER_WORDS | {"of", "the", "and"}
# A stage or a line of therapy makes no new disease.
_STAGE = re.compile(
    r"\b(?:metastatic|(?:locally )?advanced|unresectable|recurrent|relapsed|refractory|r/r|(?:neo)?adjuvant|"
    r"(?:first|second|third|1st|2nd|3rd)[- ]line|[123]l|stage [iv1-4]+[abc]?|mild|moderate|severe|early)\b\+?"
    r"(?:[ ,/-]+(?:or|to)\b)?",
    re.IGNORECASE,
)

Key = Callable[[pd.Series], pd.Series]


class Directory:
    """The ids, names and synonyms of one kind of thing."""

    def __init__(self, kind: str, table: pd.DataFrame) -> None:
        self.kind = kind
        self._ids = table[f"{kind}_id"].astype("str")
        self._names = table["name"].astype("str").fillna(self._ids)
        self._synonyms = table.get("synonyms", self._ids.head(0)).dropna().astype("str")

    def matches(self, texts: pd.Series) -> dict[str, list[str]]:
        """The ids that each distinct text may mean, by the strictest way of matching that finds any."""
        left = texts.dropna().drop_duplicates()
        found: dict[str, list[str]] = {}
        for spellings, key in self._ways():
            # Only what was typed loses its stage: the extract's "Early breast cancer" is not all breast cancer.
            keys, wanted = (_word_keys if key is _unstaged_keys else key)(spellings), key(left)
            is_wanted = is_among(keys, wanted).to_numpy()
            if not is_wanted.any():
                continue
            keys = keys[is_wanted & (keys != "")]
            by_key: dict[str, dict[str, None]] = {}
            for spelling, id_ in zip(keys, self._ids[keys.index], strict=True):
                by_key.setdefault(spelling, {})[id_] = None
            found |= {text: list(by_key[word]) for text, word in zip(left, wanted, strict=True) if word in by_key}
            left = left[[text not in found for text in left]]
            if left.empty:
                break
        return found

    def find(self, text: str) -> str:
        """The id of the one thing that the text means."""
        ids = self.matches(pd.Series([text.strip()], dtype="str")).get(text.strip(), [])
        if len(ids) != 1:
            raise InputError(f"{quoted(text)} {self.ambiguity(ids) if ids else self.absence(text)}")
        return ids[0]

    def labels(self, ids: pd.Series) -> pd.Series:
        """Each id's name; the id itself if it has none."""
        is_wanted = is_among(self._ids, ids)
        return ids.map(dict(zip(self._ids[is_wanted], self._names[is_wanted], strict=True))).astype("str").fillna(ids)

    def ambiguity(self, ids: list[str]) -> str:
        shown = zip(ids, self.labels(pd.Series(ids[:10], dtype="str")), strict=False)
        choices = ", ".join(quoted(id_) + f" ({quoted(name)})" * (name != id_) for id_, name in shown)
        return f"names {len(ids)} {self.kind}s; use one of their ids: {choices}."

    def absence(self, text: str) -> str:
        return f"is no {self.kind}'s name or id in the extract.{self.suggestion(text)}"

    def suggestion(self, text: str) -> str:
        hint = did_you_mean(text, self._names)
        if not hint and self.kind == "indication":
            # Perhaps a subtype: "triple-negative breast cancer" has all the words of "Breast".
            words, keys = set(disease_words(text)), _word_keys(self._names).str.split()
            wider = keys[[bool(key) and words.issuperset(key) for key in keys]].map(len)
            hint = f" Did you mean {quoted(self._names[wider.idxmax()])}?" if len(wider) else ""
        return hint

    def _ways(self) -> Iterator[tuple[pd.Series, Key]]:
        """Spellings, indexed as their ids are, and what must be equal in them. The later ones cost more."""
        yield self._ids, lambda texts: texts
        yield self._ids, _id_keys
        yield self._names, _name_keys
        synonyms = self._synonyms.str.split(LIST_SEPARATOR, regex=False)
        if self.kind == "indication":
            synonyms = pd.concat([synonyms, self._names.map(disease_synonyms)])
        synonyms = synonyms.explode().dropna().astype("str")
        yield synonyms, _name_keys
        loose_keys = _word_keys if self.kind == "indication" else _code_keys
        yield self._names, loose_keys
        yield synonyms, loose_keys
        if self.kind == "indication":
            yield pd.concat([self._names, synonyms]), _unstaged_keys


def sponsor_spellings(typed: Iterable[str], known: pd.Series, day: date | None = None) -> dict[str, list[str]]:
    """For each typed sponsor, the `known` spellings of the same company: its own first, and the rest in their order.

    Given a day, the companies that it had bought by then count too.
    """
    from p2app_orchestration.tables.company_names import Companies, company_key, listed_names

    companies = Companies()

    def keys_of(name: str) -> list[str]:
        own = companies.company(name).name
        return list(dict.fromkeys(map(company_key, (own, companies.parent(name, day) if day else own))))

    known, wanted = known.dropna().drop_duplicates().astype("str"), {name: keys_of(name)[0] for name in typed}
    # Keys are slow to make, so only the names that could have a wanted one get theirs.
    keys = set(wanted.values())
    others = [name for name in listed_names() if not keys.isdisjoint(keys_of(name))]
    words = {company_key(name).split()[0] for name in (*wanted, *others)}
    plain = known.str.lower().str.replace(r"^the |[.']", "", regex=True)
    is_near = is_among(plain.str.replace(r"(?s)\W.*", "", regex=True), pd.Series(list(words), dtype="str"))
    by_key: dict[str, list[str]] = {}
    for name in known[is_near | ~known.str.isascii() | ~known.str.match(r"\w")]:
        for key in keys_of(name):
            by_key.setdefault(key, []).append(name)
    return {
        name: sorted(by_key.get(key, []), key=lambda spelling: name_key(spelling) != name_key(name))
        for name, key in wanted.items()
    }


def disease_words(name: str) -> list[str]:
    """In lower case and the singular.

    >>> disease_words("Wilms' Tumors, HER2+")
    ['wilm', 'tumor', 'her2+']
    """
    text = re.sub(r"'s?\b|(?<=\w{3})s\b", "", without_accents(plain_characters(name)).casefold())
    return re.findall(r"[^\W_]+\+?", text.replace("aemia", "emia"))


def did_you_mean(text: str, names: Sequence[str] | pd.Series) -> str:
    """A sentence with the names that contain or resemble the text, to follow another; empty if there are none.

    >>> did_you_mean("pembrolizimab", ["Pembrolizumab", "nivolumab"])
    " Did you mean 'Pembrolizumab'?"
    """
    typed, spellings = text[:100].lower(), pd.Series(names, dtype="str")
    keys = spellings.str.lower()
    # A few letters turn up inside many words by chance.
    contains = (" " + keys).str.contains(typed if len(typed) > 5 else f" {typed}", regex=False)
    near = sorted(keys[contains & (len(typed) > 2)].unique().tolist(), key=len)
    if not near:
        # A slip seldom changes both ends of a word, and comparing with every name would be slow.
        is_alike = (keys.str.startswith(typed[:2]) | keys.str.endswith(typed[-3:])) & (
            (keys.str.len() - len(typed)).abs() <= 1 + len(typed) // 4
        )
        near = get_close_matches(typed, keys[is_alike].unique().tolist(), SUGGESTION_COUNT, cutoff=0.8)
    shown = [quoted(spellings[keys == key].iloc[0]) for key in near[:SUGGESTION_COUNT]]
    return f" Did you mean {' or '.join(shown)}?" if shown else ""


def _id_keys(ids: pd.Series) -> pd.Series:
    # A spreadsheet drops leading zeros.
    return ids.str.lower().str.replace(r"^0+(\d+)$", r"\1", regex=True)


def _name_keys(names: pd.Series) -> pd.Series:
    """`name_key`, which for plain ASCII can be taken of a whole column at once."""
    keys, is_other = names.str.lower().str.replace(r"\s+", "", regex=True), ~names.str.isascii().to_numpy()
    if is_other.any():
        keys[is_other] = [name_key(name) for name in names[is_other]]
    return keys


def _code_keys(names: pd.Series) -> pd.Series:
    """MK3475 is MK-3475, and a brand needs no sign."""
    return _name_keys(names).str.replace(r"([a-z])-|[®™]", r"\1", regex=True)


def _word_keys(names: pd.Series) -> pd.Series:
    """The words in any order: "non-small cell lung cancer" is "Lung, Non-Small Cell"."""
    return names.map(lambda name: " ".join(sorted(set(disease_words(name)) - _IDLE_WORDS))).astype("str")


def _unstaged_keys(names: pd.Series) -> pd.Series:
    return _word_keys(names.map(lambda name: _STAGE.sub(" ", name)))
