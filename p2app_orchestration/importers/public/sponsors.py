"""A trial's sponsors as they were when it began, and the company that owns each drug."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date
from functools import lru_cache

from p2app_orchestration.importers.public.drug_words import is_english
from p2app_orchestration.importers.public.regulators.holders import Holders
from p2app_orchestration.importers.public.study import PHASES, Sponsor, Study
from p2app_orchestration.tables.company_names import Companies, company_key, listed_company
from p2app_orchestration.tables.reader.spelling import spelling_key, without_accents

INDUSTRY = "industry"
_CONTRACTOR = "Contract research organization"
_UNCLASSED = ("", "unknown", "ambig")
_DRUG_MAKER = re.compile(r"pharma(?:ceutical)?s?\b|therapeutics|biotech|biosciences")
_LEGAL_FORM = re.compile(r"\b(?:inc|ltd|limited|llc|gmbh|corp|plc|ag|s\.?a|s\.?p\.?a|s\.?r\.?l|b\.?v|a/s|ab)\b")
_NO_COMPANY = re.compile(r"univers|hospital|hopita|\bnhs\b|college|school|medical cent|foundation|society|associat")
_TYPES_BY_NAME = {
    "Academic": re.compile(r"univers|hospital|hopita|\bnhs\b|college|school|medical cent|clinic\b"),
    "Cooperative Group": re.compile(r"\b(?:group[eo]?|gruppo|grupo|network|alliance|consortium|intergroup)\b"),
    "Not for profit funding entity": re.compile(r"foundation|fondation|society|charit|\bfund\b|association"),
}
_TRADE = re.compile(r" (?:bio\w*|pharma\w*|therap\w+|medic\w+|(?:life ?)?sciences?|oncology|health\w*)\b.*")
_SHORTEST_OWN_WORD = 5

# After this long on the market, a drug is sold by anyone.
GENERIC_AFTER_YEARS = 20
# Trials show who owns a drug the better, the later their phase and the more recent they are.
_PHASE_WEIGHTS = {"1": 1, "1/2": 1, "2": 2, "2/3": 4, "3": 6, "4": 1}
_HALF_LIFE_YEARS = 5
_COLLABORATOR_WEIGHT = 0.5
# A company that has a hand in less of a drug's trials than this is only one of those who study it,
# unless it runs a phase 3 trial.
_LEAST_OWNER_SHARE = 0.2


class SponsorNames:
    """Gives each sponsor one spelling and a type."""

    def __init__(self, sponsors: Iterable[Sponsor], companies: Companies) -> None:
        self.companies = companies
        counts = Counter(sponsor.name for sponsor in sponsors)
        self._institutions: dict[str, str] = {}
        for name in sorted(counts, key=lambda name: (-counts[name], name)):
            self._institutions.setdefault(_institution_key(name), name)
        self.named = lru_cache(maxsize=None)(self._named)

    def on(self, sponsor: Sponsor, day: date) -> Sponsor:
        """The sponsor, or the company that had acquired it by that day."""
        named = self.named(sponsor)
        if named.kind != INDUSTRY or not self.companies.company(named.name).since:
            return named
        return self.named(Sponsor(INDUSTRY, self.companies.on(named.name, day).name))

    def _named(self, sponsor: Sponsor) -> Sponsor:
        if is_company(sponsor) or self.companies.is_corrected(sponsor.name):
            company = self.companies.company(sponsor.name)
            is_industry = is_company(sponsor) or company.parent
            kind = company.type or ("Industry, all other pharma" if is_industry else _institution_type(sponsor))
            return Sponsor(INDUSTRY if kind.startswith(("Industry", _CONTRACTOR)) else "other", company.name, kind)
        name = self._institutions.get(_institution_key(sponsor.name), sponsor.name)
        return Sponsor(sponsor.kind, name, _institution_type(sponsor))


@lru_cache(maxsize=1 << 17)
def is_company(sponsor: Sponsor) -> bool:
    if sponsor.kind not in (*_UNCLASSED, "other"):
        return sponsor.kind == INDUSTRY
    name = sponsor.name.casefold()
    signs = (_DRUG_MAKER.search(name), _LEGAL_FORM.search(name))
    # Companies class themselves, and a few choose "other".
    seems_one = all(signs) if sponsor.kind == "other" else any(signs) or listed_company(name)
    return bool(seems_one) and not _NO_COMPANY.search(name)


def _institution_key(name: str) -> str:
    return spelling_key(without_accents(name).casefold().removeprefix("the ").replace("centre", "center"))


def _institution_type(sponsor: Sponsor) -> str:
    if sponsor.kind in ("nih", "fed", "usfed"):
        return "Government"
    name = without_accents(sponsor.name).casefold()
    by_name = next((kind for kind, pattern in _TYPES_BY_NAME.items() if pattern.search(name)), None)
    by_class = {"network": "Cooperative Group", "othergov": "Government"}.get(sponsor.kind)
    return "Academic" if by_name == "Academic" else by_class or by_name or "Academic"


def owner_of(
    studies: Iterable[Study], launch: date | None, holders: Holders, companies: Companies, day: date
) -> str | None:
    """The parent, on that day, of the company that is most behind the drug's trials. An old generic has none.

    The holder of its authorisation is the owner while it has a fair part in them, even beside a larger partner.
    """
    if launch and day.year - launch.year >= GENERIC_AFTER_YEARS:
        return None
    weights: dict[str, float] = {}
    total, pivotal = 0.0, set()
    # Anyone can buy a marketed drug for a trial. A second one, or one before the launch, is a sign of more.
    signs: Counter[str] = Counter()
    for study in studies:
        age = day.year - min(study.start_date or study.study_first_posted_date or day, day).year
        weight = _PHASE_WEIGHTS[PHASES[study.phase]] * 0.5 ** (age / _HALF_LIFE_YEARS)
        total += weight
        backers = [(at, s) for at, s in enumerate(study.sponsors) if s.kind == INDUSTRY and s.type != _CONTRACTOR]
        for place, sponsor in backers:
            parent = companies.parent(sponsor.name, day)
            weights[parent] = weights.get(parent, 0) + weight * (_COLLABORATOR_WEIGHT if place else 1)
            pivotal.update([parent] if place == 0 and PHASES[study.phase] == "3" else [])
            signs[parent] += 1 if launch and study.start_date and launch < study.start_date else 2
    owner = max(sorted(weights), key=weights.__getitem__, default=None)
    holder = holders.current and companies.parent(holders.current, day)
    is_pivotal = holder in pivotal or owner not in pivotal
    if owner and is_pivotal and weights.get(holder, 0) >= _LEAST_OWNER_SHARE * weights[owner]:
        return holder
    if not owner or (owner not in pivotal and weights[owner] < _LEAST_OWNER_SHARE * total):
        return None
    listed = {house_of(companies.parent(name, day)) for name in holders.ever}
    is_customer = signs[owner] == 1 and listed and house_of(owner) not in listed
    return holder or None if is_customer else owner


@lru_cache(maxsize=1 << 16)
def house_of(company: str) -> str:
    """What a company's branches have in common. It is too loose to tell companies apart, unless in one disease.

    >>> house_of("Zorba Pharma Bone Diseases A/S"), house_of("AB Life Science"), house_of("Blue Sky Therapeutics")
    ('zorba', 'ab', 'blue sky')
    """
    name = _TRADE.sub("", company_key(company))
    first = name.partition(" ")[0]
    return first if len(first) >= _SHORTEST_OWN_WORD and not (is_english(first) or first.startswith("univ")) else name
