"""Line charts for the report, laid out once as plain shapes and painted as SVG or PNG.

Every run draws these, and importing matplotlib alone would cost more than the whole report.
"""

import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from p2app_orchestration.pages.figures.colours import GREY, INK, LIGHT_GREY

# In pixels.
_LEFT, _RIGHT, _TOP, _BOTTOM, _LEGEND_LINE = 48, 24, 54, 44, 19
_MAX_TICKS = 6

Point = tuple[float, float]


@dataclass(frozen=True)
class Line:
    kind: ClassVar[str] = "line"
    points: list[Point]
    colour: str
    width: float = 1


@dataclass(frozen=True)
class Dot:
    kind: ClassVar[str] = "dot"
    at: Point
    colour: str
    radius: float = 3.5


@dataclass(frozen=True)
class Text:
    kind: ClassVar[str] = "text"
    at: Point
    text: str
    anchor: Literal["start", "middle", "end"] = "start"
    size: int = 13


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    is_percent: bool = True

    def ticks(self) -> dict[float, str]:
        """Round values with their labels; whole percents or whole numbers.

        >>> list(Axis("", 0, 0.23).ticks().values()), list(Axis("", 2013, 2015, is_percent=False).ticks().values())
        (['0%', '5%', '10%', '15%', '20%'], ['2013', '2014', '2015'])
        """
        scale, unit = (100, "%") if self.is_percent else (1, "")
        low, high = math.ceil(scale * self.low), math.floor(scale * self.high)
        step = next((step for step in (1, 2, 5, 10, 20) if high - low < step * _MAX_TICKS), 50)
        return {tick / scale: f"{tick}{unit}" for tick in range(low, high + 1) if tick % step == 0}

    def place(self, values: ArrayLike, start: float, end: float) -> list[float]:
        return np.interp(np.asarray(values, dtype=float), (self.low, self.high), (start, end)).round(1).tolist()


@dataclass(frozen=True)
class Series:
    x: ArrayLike
    y: ArrayLike
    colour: str
    # One without a label stays out of the legend.
    label: str = ""
    width: float = 2
    has_dots: bool = False
    # The lower and upper ends of each point's interval.
    intervals: tuple[ArrayLike, ArrayLike] | None = None


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    # The first is drawn on top.
    series: Sequence[Series]
    width: int = 480
    plot_height: int = 230

    @property
    def height(self) -> int:
        return _TOP + self.plot_height + _BOTTOM + _LEGEND_LINE * len(self._legend) + 4

    def shapes(self) -> Iterator[Line | Dot | Text]:
        right, bottom = self.width - _RIGHT, _TOP + self.plot_height
        yield Text((2, 17), self.title, size=15)
        yield Text((2, _TOP - 14), self.y.label)
        yield Text(((_LEFT + right) / 2, bottom + 37), self.x.label, "middle")
        for value, label in self.y.ticks().items():
            ((_, y),) = self._points([self.x.low], [value])
            yield Line([(_LEFT, y), (right, y)], LIGHT_GREY)
            yield Text((_LEFT - 7, y + 4), label, "end", 12)
        for value, label in self.x.ticks().items():
            ((x, _),) = self._points([value], [self.y.low])
            yield Line([(x, _TOP), (x, bottom)], LIGHT_GREY)
            yield Text((x, bottom + 18), label, "middle", 12)
        yield Line([(_LEFT, _TOP), (_LEFT, bottom), (right, bottom)], GREY)
        for series in reversed(self.series):
            yield from self._shapes_of(series)
        for position, series in enumerate(self._legend, start=1):
            y = bottom + _BOTTOM + _LEGEND_LINE * position - 3
            yield Line([(_LEFT, y - 4), (_LEFT + 20, y - 4)], series.colour, series.width)
            yield Text((_LEFT + 27, y), series.label)

    @property
    def _legend(self) -> list[Series]:
        return [series for series in self.series if series.label]

    def _points(self, x: ArrayLike, y: ArrayLike) -> list[Point]:
        across, up = self.x.place(x, _LEFT, self.width - _RIGHT), self.y.place(y, _TOP + self.plot_height, _TOP)
        return list(zip(across, up, strict=True))

    def _shapes_of(self, series: Series) -> Iterator[Line | Dot]:
        points = self._points(series.x, series.y)
        if series.intervals:
            for ends in zip(*(self._points(series.x, end) for end in series.intervals), strict=True):
                yield Line(list(ends), series.colour)
        # A curve over many rows puts most of them on the same pixels.
        yield Line(list(dict.fromkeys(points)), series.colour, series.width)
        if series.has_dots:
            yield from (Dot(point, series.colour) for point in points)


def png_of(charts: Sequence[Chart]) -> bytes:
    """The charts side by side. The SVG painter is a macro in `templates/report/charts.html`."""
    from PIL import Image, ImageDraw, ImageFont

    # Pillow does not smooth lines, so they are drawn large and then reduced.
    zoom, left = 2, 0
    size = (zoom * sum(chart.width for chart in charts), zoom * max(chart.height for chart in charts))
    image = Image.new("RGB", size, "white")
    pen = ImageDraw.Draw(image)
    for chart in charts:
        for shape in chart.shapes():
            spots = [
                (zoom * (left + x), zoom * y) for x, y in (shape.points if isinstance(shape, Line) else [shape.at])
            ]
            if isinstance(shape, Line):
                pen.line(spots, shape.colour, round(zoom * shape.width))
            elif isinstance(shape, Dot):
                pen.circle(spots[0], zoom * shape.radius, shape.colour)
            else:
                anchor = {"start": "ls", "middle": "ms", "end": "rs"}[shape.anchor]
                pen.text(spots[0], shape.text, INK, ImageFont.load_default(zoom * shape.size), anchor)
        left += chart.width
    buffer = io.BytesIO()
    image.reduce(zoom).save(buffer, "png")
    return buffer.getvalue()
