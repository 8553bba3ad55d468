"""Which names are one drug, as the registry shows by "Zorbatinib (ACM-1234)", other names and slips of the pen."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations

from rapidfuzz import process
from rapidfuzz.distance import OSA

from p2app_orchestration.importers.public.drug_search import REMARK, Drugs, DrugSearch
from p2app_orchestration.importers.public.drug_words import (
    FILLER,
    PRODUCTS,
    UNSAID_RADICALS,
    has_stem,
    is_payload,
    is_placebo,
    is_radical,
)
from p2app_orchestration.importers.public.study import DRUG_KINDS, Intervention, Study
from p2app_orchestration.importers.public.words import words

_COMBINES = re.compile(r"[+&]|\b(?:and|plus|with|or|then|combin\w+)\b", re.IGNORECASE)
_WORDING = re.compile(r"^(?:recombinant |human |therapeutic )+| vaccine$")
_GLOBULIN_WORDING = re.compile(r"\b(?:human|normal|therapeutic|g)\b|immun[eo]| ")
_COPY = re.compile(r"biosimilar|similarity|equivalence|\b(?:eu|us).(?:sourced|licensed|approved)")
_BIOLOGIC = re.compile(r"(?:mab|cept|stim|poetin alfa|tropin|tropin alfa)$|^insulin ")
_ALIAS_SEPARATOR = re.compile(r";|, |/")
_CODE_DIGITS = re.compile(r"\d\d|^(?:\w )?\w+\d")
_LEADING_ZEROS = re.compile(r"(?<=[a-z])0+(?=\d{4})")
_SHORTEST_MISSPELLING = 9
# A slip occurs once or twice, and its right spelling many times.
_MOST_SLIPS, _LEAST_RIGHT_SPELLINGS = 2, 8


class Aliases:
    """Maps each name that the search finds to the drug's id."""

    def __init__(self, search: DrugSearch, listed: Collection[str], records: Sequence[Study]) -> None:
        """`listed` are the drugs of the dictionaries. `records` are in the order of their registration."""
        self._search, self._listed = search, listed
        self._merged: dict[str, str] = {}
        # The ingredients of each code or brand that stands for a fixed combination.
        self._ingredients: dict[str, Drugs] = {}
        # In how many studies each name is an intervention.
        self.uses: Counter[str] = Counter()
        # Names that a study gives as different interventions, or votes to be the same.
        apart: Counter[tuple[str, str]] = Counter()
        same: Counter[tuple[str, str]] = Counter()
        titled: set[str] = set()
        copies: set[tuple[str, str]] = set()
        self._first_used: dict[str, str] = {}
        links: dict[Intervention, list[tuple[str, str]]] = {}
        for study in records:
            items = [item for item in study.interventions if item.kind in DRUG_KINDS]
            given = sorted({drug for item in items for drug in search.find(item.name)})
            self.uses.update(given)
            for drug in given:
                self._first_used.setdefault(drug, study.nct_id)
            apart.update(combinations(given, 2))
            title = study.title
            titled.update(drug for drug in given if self.uses[drug] <= _MOST_SLIPS and drug in title.lower())
            for item in items:
                if item not in links:
                    links[item] = list(self._links_in(item))
            votes = {link for item in items for link in links[item]}.union(self._links_in_title(title, given))
            same.update(votes)
            if len(given) > 1 and _COPY.search(title.lower()):
                copies.update(self._copy_among(given))
        self._join_spellings(titled)
        self._join_wordings()
        self._join_globulins()
        self._join_liposomes()
        self._join_shortened_names()
        self._join_linked(same, apart)
        for copy, original in sorted(copies):
            if not self._is_established(self(copy)):
                self._merged[self(copy)] = self(original)
        self._split_combinations(links)

    def __call__(self, drug: str) -> str:
        while drug in self._merged:
            drug = self._merged[drug]
        return drug

    def ingredients(self, drug: str) -> Drugs:
        """The drug's id, or those of a fixed combination's members."""
        return self._ingredients.get(self(drug)) or (self(drug),)

    def is_unnamed(self, drug: str) -> bool:
        """Whether it is known only by a code, a brand or a description."""
        return not self._is_established(self(drug)) and self(drug) not in self._ingredients

    def join(self, name: str, drug: str) -> None:
        if self(name) != self(drug):
            self._merged[self(name)] = self(drug)

    def other_names(self) -> dict[str, list[str]]:
        others = defaultdict(list)
        for name in sorted(self._merged):
            others[self(name)].append(name)
        return others

    def _only(self, text: str) -> str | None:
        found = self._search.find(text.strip())
        return found[0] if len(found) == 1 else None

    def _links_in(self, item: Intervention) -> Iterator[tuple[str, str]]:
        remarks = REMARK.findall(item.name)
        if not (remarks or item.other_names) or is_placebo(item.name) or not (drug := self._only(item.name)):
            return
        texts = [*remarks, *item.other_names]
        # A long description may name an ingredient or a target rather than the product.
        rest = [word for word in words(REMARK.sub(" ", item.name)) if word not in FILLER and word not in drug]
        is_described = sum(map(str.isalpha, rest)) > 2 and drug in self._listed and not has_stem(drug)
        if is_described or any(map(_COMBINES.search, [item.name, *texts])):
            return
        aliases = (alias for text in texts for alias in _ALIAS_SEPARATOR.split(text))
        others = {other for alias in aliases if len(alias.split()) <= 3 and (other := self._only(alias))} - {drug}
        # With two established names among them, these are a regimen's members.
        if sum(map(self._is_established, {drug, *others})) <= 1:
            yield from (_ordered(*link) for link in combinations({drug, *others}, 2))

    def _links_in_title(self, title: str, given: Collection[str]) -> Iterator[tuple[str, str]]:
        for match in REMARK.finditer(title):
            remark, preceding = match[1], title[: match.start()].rsplit(maxsplit=2)[-2:]
            if not preceding or len(remark.split()) > 2 or len(remark) < 3 or _COMBINES.search(remark):
                continue
            before, last_word = " ".join(preceding), preceding[-1]
            is_two_words = last_word.isdigit() or is_payload(last_word.lower()) or is_radical(last_word.lower())
            first, second = self._only(before if is_two_words else last_word), self._only(remark)
            # Most remarks in a title are the trial's acronym, or its disease's.
            is_drug = second and (second in given or second in self._listed or not second.replace(" ", "").isalpha())
            is_drug = is_drug or (second and has_stem(second))
            if first and second and is_drug and first != second and (first in given or second in given):
                yield _ordered(first, second)

    def _copy_among(self, given: Collection[str]) -> Iterator[tuple[str, str]]:
        """Regulators list a biosimilar under its original's name, so apart from it every one would seem to fail."""
        new = [drug for drug in given if not self._is_established(drug)]
        originals = [drug for drug in given if _BIOLOGIC.search(drug)]
        if len(new) == len(originals) == 1 and new != originals:
            yield new[0], originals[0]

    def _split_combinations(self, items: Iterable[Intervention]) -> None:
        """As in "ACM-1234 (zorbaterol/quorlatropium)"."""
        votes: dict[str, Counter[Drugs]] = defaultdict(Counter)
        for item in items:
            for text in (*REMARK.findall(item.name), *item.other_names):
                name = self._only(item.name) if "/" in text and not _COMBINES.search(item.name) else None
                members = {self(drug) for drug in self._search.find(text)} if name else set()
                if name and len(members) > 1 and all(map(self._is_established, members)):
                    votes[self(name)][tuple(sorted(members))] += 1
        for name in self.uses:
            parts = name.split()
            if len(parts) > 2 and all(part in self._listed and len(part) > 6 for part in parts):
                self._ingredients[self(name)] = tuple(map(self, parts))
        for name, counts in votes.items():
            if len(counts) == 1 and not self._is_established(name):
                self._ingredients[name] = next(iter(counts))

    def _is_established(self, drug: str) -> bool:
        """A non-proprietary name, which is never another name for a different one."""
        parts = drug.split()
        is_name = len(parts) <= 3 and not _CODE_DIGITS.search(drug)
        return is_name and (drug in self._listed or any(map(has_stem, parts)) or any(map(is_radical, parts[1:])))

    def _rank(self, drug: str) -> tuple[bool, bool, bool, bool, int, str]:
        """Of two names, the higher becomes the id."""
        is_word = drug.isalpha() and len(drug) > 6
        return self._is_established(drug), drug in self._listed, drug in self.uses, is_word, self.uses[drug], drug

    def _join_spellings(self, titled: Collection[str]) -> None:
        by_code = defaultdict(list)
        for drug in self.uses:
            key = _LEADING_ZEROS.sub("", drug)
            by_code[key].append(drug)
        for key, drugs in by_code.items():
            best = max([*drugs, *self._search.known.get(key, ())[:1]], key=self._rank)
            self._merged |= {drug: best for drug in drugs if drug != best and drug not in self._listed}
        common = defaultdict(list)
        for drug, count in sorted(self.uses.items()):
            if count >= _LEAST_RIGHT_SPELLINGS and drug.isalpha():
                common[drug[0]].append(drug)
        for drug, count in self.uses.items():
            # A new drug's name may resemble an old one's, if both are short, but then the trial's title has it too.
            is_slip = count <= _MOST_SLIPS and drug not in self._listed and (drug not in titled or len(drug) > 11)
            others = common[drug[0]] if is_slip and drug.isalpha() and len(drug) >= _SHORTEST_MISSPELLING else ()
            if near := process.extractOne(drug, others, scorer=OSA.distance, score_cutoff=1):
                self._merged[drug] = near[0]

    def _join_liposomes(self) -> None:
        """Lists and trials often leave out that a liposome is pegylated."""
        for drug in self.uses:
            if drug.startswith("pegylated liposomal "):
                self.join(drug, drug.removeprefix("pegylated "))

    def _join_wordings(self) -> None:
        """A recombinant X is X, and an acid is its salts."""
        for drug in sorted(self.uses.keys() | set(self._listed)):
            plain = _WORDING.sub("", drug) if not drug.endswith("ic acid") else drug.removesuffix("ic acid") + "ate"
            is_drug = plain in self.uses and plain not in PRODUCTS
            # A disease's vaccine is not the germ or antigen of that name.
            if plain != drug and is_drug and self(plain) != self(drug) and (len(plain) < 5 or "vaccine" not in drug):
                lower, higher = sorted((self(plain), self(drug)), key=lambda name: (self.uses[name], name))
                self._merged[lower] = higher

    def _join_globulins(self) -> None:
        """Dictionaries and regulators each have their own wording for an immune globulin."""
        by_wording = defaultdict(list)
        for drug in self.uses.keys() | set(self._listed):
            if "globulin" in drug:
                by_wording[_GLOBULIN_WORDING.sub("", drug)].append(drug)
        for drugs in by_wording.values():
            best = max(drugs, key=self._rank)
            for drug in sorted(drugs):
                self.join(drug, best)

    def _join_shortened_names(self) -> None:
        """Trials drop the second word of a name whose first word is no drug by itself."""
        longer = defaultdict(list)
        for drug in self.uses:
            first, _, second = drug.partition(" ")
            if first in self.uses and (is_payload(second) or is_radical(second)):
                longer[first].append(drug)
        for first, drugs in longer.items():
            unsaid = [drug for drug in drugs if drug.split()[1] in UNSAID_RADICALS]
            full = max(unsaid or drugs, key=lambda drug: (self.uses[drug], drug))
            is_ambiguous = full.endswith(" alfa") and len(drugs) > 1
            # An antibody that was tried by itself was tried before its conjugate.
            is_shortened = self._first_used[first] > self._first_used[full] and 2 * self.uses[first] <= self.uses[full]
            if (unsaid and not is_ambiguous) or is_shortened:
                self._merged.setdefault(first, full)

    def _join_linked(self, same: Counter[tuple[str, str]], apart: Counter[tuple[str, str]]) -> None:
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        for link, count in same.items():
            lower, higher = sorted(map(self, link), key=self._rank)
            if count > apart[link] and lower != higher and not self._is_established(lower):
                votes[lower][higher] += count
        # From the top, so that votes for a drug's several names add up.
        for name in sorted(votes, key=self._rank, reverse=True):
            counts = _summed((self(other), count) for other, count in votes[name].items())
            drug = max(counts, key=lambda other: (counts[other], self._rank(other)))
            # A name that is listed with several drugs is their partner or their class.
            if counts[drug] > counts.total() / 2 and self._is_same_kind(name, drug, counts[drug]):
                self._merged[name] = drug

    def _is_same_kind(self, name: str, drug: str, votes: int) -> bool:
        """A description that many trials use is not the one product that a few of them mean by it."""
        is_description = " " in name and name not in self._listed
        return self(drug) != name and drug not in PRODUCTS and (not is_description or 2 * votes >= self.uses[name])


def _ordered(first: str, second: str) -> tuple[str, str]:
    return (first, second) if first < second else (second, first)


def _summed(counts: Iterable[tuple[str, int]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for name, count in counts:
        total[name] += count
    return total
