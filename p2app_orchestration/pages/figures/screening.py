"""Screening: each predictor's evidence on the rows that found it, against that on the rows that checked it."""

from matplotlib.figure import Figure

from p2app_orchestration.pages.figures.canvas import canvas, shorten
from p2app_orchestration.pages.figures.colours import BLUE, GREY, INK, ORANGE
from p2app_orchestration.stats.screening.selection import Screening

STRONGEST_COUNT = 12


def learn_and_confirm_figures(screening: Screening) -> list[Figure]:
    """All predictors in discovery and validation, and the strongest by name."""
    table = screening.table
    colours = table.is_confirmed.map({True: BLUE}).fillna(table.is_learned.map({True: ORANGE, False: GREY}))
    with canvas(4.5, 3.8) as (everything, both_halves):
        for colour, label in ((GREY, "Not learned"), (ORANGE, "Learned, not confirmed"), (BLUE, "Confirmed")):
            part = table[colours == colour]
            both_halves.plot(
                part.discovery_z, part.validation_z, "o", color=colour, markersize=3 if colour == GREY else 5,
                markeredgewidth=0, alpha=0.8, label=f"{label} ({len(part):,})", rasterized=len(part) > 1000,
            )  # fmt: skip
        both_halves.axhline(0, color=INK, linewidth=0.6)
        both_halves.axvline(0, color=INK, linewidth=0.6)
        both_halves.set(title="Every predictor", xlabel="z where it was learned", ylabel="z where it was checked")
        everything.legend(loc="outside lower center", ncols=2)
    with canvas(4.5, 3.8) as (by_name, strongest):
        top = table.head(STRONGEST_COUNT).dropna(subset="z")
        strongest.barh(range(len(top)), top.z, color=colours[top.index].tolist(), height=0.65)
        strongest.set_yticks(range(len(top)), [shorten(name, 32) for name in top.name])
        strongest.set(title="The strongest", xlabel="z on all the data", ylim=(max(len(top), 6) - 0.5, -0.6))
        strongest.grid(visible=False, axis="y")
    return [everything, by_name]
