"""One company under its many spellings, and who owned it when."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path

import pandas as pd

from p2app_orchestration.schema.columns import Column, Table
from p2app_orchestration.schema.vocabularies import SPONSOR_TYPES
from p2app_orchestration.tables.corrections import read_corrections
from p2app_orchestration.tables.reader.spelling import plain_characters, without_accents

SPONSOR_CORRECTIONS = Table(
    "sponsors",
    key=("sponsor",),
    columns=(
        Column("sponsor", "id", "Any spelling of a sponsor", required=True),
        Column("same_as", "text", "The sponsor that this is another name for"),
        Column("parent", "text", "The company that owns it"),
        Column("since", "date", "When the parent acquired it; without this, the parent is only a label"),
        Column("type", "choice", "The kind of sponsor", choices=SPONSOR_TYPES),
    ),
)

# The registry renames a sponsor that was bought: "Genzyme, a Sanofi Company".
_PARENT_REMARK = re.compile(
    r"(?:[,(]| - | is | now )[\w ,-]*?\b(?:subsidiary of|affiliate of|division of|part of|acquired by) (?P<of>[^,(]+).*"
    r"|(?:,| -) an? (?P<company>.+?)(?: group| R&D)? company$",
    re.IGNORECASE,
)
_OTHER_REMARK = re.compile(r"\(.*?(?:\)|$)|[®™]")
_LEGAL_FORM = re.compile(
    r"[ ,.]+(?:(?:and|&) )?(?:inc|incorporated|corp|corporation|co|company|ltd|"
    r"ltda|limited(?: liability)?|l\.?l\.?c|l\.?p|plc|pty|"
    r"pvt|pte|gmbh|ag|kg|se|s\.? ?a|s\.?a\.?[sur]|s\.?p\.?a|s\.?r\.?l|"
    r"s\.?p\.?r\.?l|s[aà]rl|s\.?l|b\.?v|n\.?v|a/s|a\.?s|"
    r"aps|asa|ab|oyj?|k\.?k|ulc)\.?(?:,.*)?$",
    re.IGNORECASE,
)
# Last words that tell a company's branches apart, but not one company from another.
_BRANCH_WORDS = frozenset(
    """america americas and australia canada china development europe global group holding holdings industries
    international ireland japan korea laboratories labs pharma pharmaceutical pharmaceuticals rd research uk us usa
    """.split()  # noqa: SIM905
)


def short_name(name: str) -> str:
    """A company's name without its legal form and remarks.

    >>> short_name("Acme Pharma Co., Ltd."), short_name("Acme, Inc., a wholly owned subsidiary of Zenith")
    ('Acme Pharma', 'Acme')
    """
    short = " ".join(_OTHER_REMARK.sub(" ", _PARENT_REMARK.sub("", plain_characters(name))).split())
    while (shorter := _LEGAL_FORM.sub("", short.rstrip(" ,"))) != short:
        short = shorter
    return short or name.strip()


@lru_cache(maxsize=1 << 16)
def company_key(name: str) -> str:
    """What a company's spellings have in common.

    >>> company_key("ACME Pharmaceuticals USA, Inc.") == company_key("Acme Pharma") == "acme"
    True
    """
    text = without_accents(short_name(name)).casefold().replace("r&d", "rd").replace("&", " and ")
    parts = re.findall(r"[^\W_]+", text.replace(".", "").replace("'", "").removeprefix("the "))
    while len(parts) > 1 and parts[-1] in _BRANCH_WORDS:
        parts.pop()
    return " ".join(parts) or name.casefold()


@dataclass(frozen=True)
class Company:
    name: str
    same_as: str = ""
    parent: str = ""
    since: date | None = None
    type: str = ""


class Companies:
    """The user's rows hold for the sponsor that they name, and ours for any whose name starts with theirs."""

    def __init__(self, spellings: Iterable[str] = (), corrections: Iterable[Company] = ()) -> None:
        """Any other company is called by the commonest of its `spellings`."""
        self._corrections = {company_key(company.name): company for company in corrections}
        counts = Counter(spellings)
        self._others: dict[str, Company] = {}
        for spelling in sorted(counts, key=lambda text: (-counts[text], text)):
            known = self._others.get(company_key(spelling), Company(short_name(spelling)))
            remark = _PARENT_REMARK.search(spelling)
            parent = known.parent or (short_name(remark["of"] or remark["company"]) if remark else "")
            self._others[company_key(spelling)] = Company(known.name, parent=parent)
        self._found: dict[str, Company] = {}

    def is_corrected(self, name: str) -> bool:
        return company_key(name) in self._corrections

    def company(self, name: str) -> Company:
        if name not in self._found:
            company, seen = self._row(name), set()
            while company.same_as and company not in seen:
                seen.add(company)
                company = self._row(company.same_as)
            self._found[name] = company
        return self._found[name]

    def on(self, name: str, day: date) -> Company:
        """The company, or the one that had acquired it by that day."""
        return self._top(name, day, follows_undated=False)

    def parent(self, name: str, day: date = date.max) -> str:
        """Its owner as a label, which may be hindsight: a parent without a date counts too."""
        return self._top(name, day, follows_undated=True).name

    def _top(self, name: str, day: date, follows_undated: bool) -> Company:
        company, seen = self.company(name), set()
        while company.parent and company not in seen and (company.since <= day if company.since else follows_undated):
            seen.add(company)
            company = self.company(company.parent)
        return company

    def _row(self, name: str) -> Company:
        key = company_key(name)
        if key in self._corrections:
            return self._corrections[key]
        return listed_company(name) or self._others.get(key) or Company(short_name(name))


def listed_company(name: str) -> Company | None:
    """Our row for the longest name with which this one starts."""
    parts, known = company_key(name).split(), _known_companies()
    starts = (" ".join(parts[:count]) for count in range(len(parts), 0, -1))
    return next((known[start] for start in starts if start in known), None)


def read_companies(extract_folder: Path, spellings: Iterable[str] = (), date_order: str | None = None) -> Companies:
    """With the user's corrections/sponsors.csv."""
    rows = read_corrections(extract_folder, SPONSOR_CORRECTIONS, date_order)
    rows = rows.fillna(dict.fromkeys(("same_as", "parent", "type"), ""))
    corrections = [
        Company(row.sponsor, row.same_as, row.parent, None if pd.isna(row.since) else row.since.date(), row.type)
        for row in rows.itertuples()
    ]
    return Companies(spellings, corrections)


@cache
def _known_companies() -> dict[str, Company]:
    """Model-labelled: the large drug makers, their other names, and the month of each acquisition."""
    companies = {}
    for row in csv.DictReader(files(__package__).joinpath("companies.csv").read_text(encoding="utf-8").splitlines()):
        since = pd.Period(row["since"]).end_time.date() if row["since"] else None
        company = Company(row["company"], "", row["parent"], since, row["type"] or "")
        companies[company_key(company.name)] = company
        for other in filter(None, (row["other_names"] or "").split("|")):
            companies[company_key(other)] = Company(other, same_as=company.name)
    return companies


def listed_names() -> list[str]:
    """Every name in our table, the other names included."""
    return [company.name for company in _known_companies().values()]
