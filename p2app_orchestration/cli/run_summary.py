"""What `p2app run` says about a finished cutoff."""

import json
from pathlib import Path

from p2app_orchestration.storage.results import read_provenance

HEADLINE_MODELS = ("prob_approval", "top_team", "second_team", "base_rate")


def describe_result(result: Path, *, was_current: bool) -> str:
    provenance = read_provenance(result)
    models = json.loads((result / "metrics.json").read_text(encoding="utf-8"))["models"]
    state = "was up to date" if was_current else "is done"
    lines = [
        f"Cutoff {provenance['cutoff']} {state}{' (simulated data)' if provenance['is_simulated'] else ''}: {result}"
    ]
    losses = [
        f"{name} {models[name]['holdout']['per_row']['log_loss']:.3f}"
        for name in HEADLINE_MODELS
        if "holdout" in models.get(name, {})
    ]
    if losses:
        lines.append(f"  Holdout log-loss: {', '.join(losses)}")
    if provenance["is_presplit"]:
        lines.append(
            "  This extract came split, without dates, open pairs or test labels: no forecast or holdout scores."
        )
    return "\n".join(lines)
