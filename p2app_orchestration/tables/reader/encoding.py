"""Bytes as text. Light: the manifest is read with it."""

from pathlib import Path

from charset_normalizer import from_bytes

from p2app_orchestration.schema.errors import InputError

# In order of preference. Left to rank all code pages, the detector takes a short Western file for a Baltic one.
ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be"]


def decode(path: Path, data: bytes) -> str:
    if not data:
        return ""
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False)
    for match in sorted(matches, key=lambda match: min(map(ENCODINGS.index, match.could_be_from_charset))):
        # Any even number of bytes decodes as UTF-16, but only the right reading has lines.
        if "\0" not in str(match) and (b"\0" not in data or "\n" in str(match) or "\r" in str(match)):
            return str(match).removeprefix("\ufeff")
    raise InputError(f"{path}: damaged, or not text in UTF-8, UTF-16 or Windows-1252. Save it again as CSV UTF-8.")
