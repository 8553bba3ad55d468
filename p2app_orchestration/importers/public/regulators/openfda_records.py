"""The fields of openFDA's downloads of Drugs@FDA and of drug labels that are read. The rest are never parsed."""

from collections.abc import Iterable

import msgspec

_NEW_DRUG_APPLICATIONS = ("NDA", "BLA")


class _Fields(msgspec.Struct, omit_defaults=True, frozen=True):
    pass


class Ingredient(_Fields, frozen=True):
    name: str | None = None


class Product(_Fields, frozen=True):
    brand_name: str | None = None
    active_ingredients: tuple[Ingredient, ...] = ()


class Submission(_Fields, frozen=True):
    # ORIG or SUPPL.
    submission_type: str | None = None
    # AP, or TA if the approval is only tentative.
    submission_status: str | None = None
    submission_status_date: str | None = None
    submission_class_code: str | None = None


class Names(_Fields, frozen=True):
    application_number: tuple[str, ...] = ()
    brand_name: tuple[str, ...] = ()
    generic_name: tuple[str, ...] = ()
    product_type: tuple[str, ...] = ()


class Record(_Fields, frozen=True):
    """An application has the first three fields, and a label the others."""

    application_number: str = ""
    products: tuple[Product, ...] = ()
    submissions: tuple[Submission, ...] = ()
    indications_and_usage: tuple[str, ...] = ()
    effective_time: str = ""
    openfda: Names = Names()

    @property
    def number(self) -> str:
        """Empty for a generic, an unapproved drug, and the label of one that is sold over the counter."""
        numbers = [self.application_number] if self.application_number else self.openfda.application_number
        is_over_the_counter = not self.application_number and any("OTC" in kind for kind in self.openfda.product_type)
        found = (number for number in numbers if number.startswith(_NEW_DRUG_APPLICATIONS))
        return "" if is_over_the_counter else next(found, "")


class Meta(_Fields, frozen=True):
    terms: str = ""
    last_updated: str = ""


class Download(_Fields, frozen=True):
    meta: Meta
    results: list[Record]


def read_download(data: bytes) -> Download:
    """Without the records that say nothing of an approval. Raises ValueError for anything else than a download."""
    download = msgspec.json.decode(data, type=Download)
    return Download(download.meta, needed(download.results))


def needed(records: Iterable[Record]) -> list[Record]:
    """The new drug applications, and the newest label of each of their brands: repackagers copy labels many times."""
    newest = {
        (record.number, bool(record.application_number), "".join(record.openfda.brand_name[:1]).casefold()): record
        for record in sorted(records, key=lambda record: record.effective_time)
        if record.number and (record.submissions or record.indications_and_usage)
    }
    return [newest[key] for key in sorted(newest)]
