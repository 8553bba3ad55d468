"""The record of a search's finished evaluations, from which it resumes."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any


def candidate_key(candidate: Mapping[str, Any]) -> str:
    return json.dumps(candidate, sort_keys=True)


@dataclass(frozen=True)
class Journal:
    """A file with a line of JSON per evaluation, only ever appended to.

    `context` must name all that a score depends on besides its candidate, such as the data and the other settings:
    lines written under another context are not replayed.
    """

    path: Path
    context: str

    def scores(self) -> dict[str, float]:
        """By `candidate_key`."""
        scores = {}
        for line in self.path.read_bytes().splitlines() if self.path.exists() else []:
            # A kill can cut a line short. That candidate is evaluated again.
            with suppress(ValueError):
                entry = json.loads(line)
                if entry["context"] == self.context:
                    scores[candidate_key(entry["candidate"])] = entry["score"]
        return scores

    def append(self, candidate: Mapping[str, Any], score: float) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a", encoding="utf-8") as file:
            # The line break comes first, so that an entry never joins a line that was cut short.
            file.write("\n" + json.dumps({"context": self.context, "candidate": candidate, "score": score}))
