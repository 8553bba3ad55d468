"""The images that the network got most right and most wrong."""

import pandas as pd
from matplotlib.figure import Figure

from p2app_orchestration.analyst.table_analysis.images import Images
from p2app_orchestration.pages.figures.canvas import canvas, shorten

SHOWN_PER_CLASS = 6


def images_figure(images: Images, rows: pd.DataFrame, labels: tuple[str, str], *, right: bool) -> Figure | None:
    """A line for each class, of the images that it put most surely on the right or the wrong side of one half."""
    rows = rows.dropna(subset="network_probability")
    error = (rows.network_probability - rows.outcome).abs().sort_values(ascending=right, kind="stable")
    chosen = rows.loc[error.index[(error < 0.5) == right]].groupby("outcome").head(SHOWN_PER_CLASS)
    if not (line_count := chosen.outcome.nunique()):
        return None
    scale = {"vmin": images.pixels.min(), "vmax": images.pixels.max()}
    with canvas(height=1.9 * line_count, rows=line_count, columns=SHOWN_PER_CLASS, squeeze=False) as (figure, grid):
        for line, (outcome, shown) in zip(grid, chosen.groupby("outcome"), strict=True):
            line[0].set_ylabel(f"Truly {shorten(labels[int(outcome)], 16)}", fontweight="bold")
            for axes, row, position in zip(line, shown.itertuples(), images.positions(shown.index), strict=False):
                axes.imshow(images.pixels[position], cmap="gray", interpolation="none", **scale)
                axes.set(xticks=[], yticks=[], xlabel=f"{row.network_probability:.1%}, row {row.Index}")
            for axes in line[len(shown) :]:
                axes.set_axis_off()
    return figure
