from xml.etree import ElementTree

import matplotlib

from p2app_orchestration.pages.figures.canvas import canvas, to_svg
from p2app_orchestration.pages.page import render

AWKWARD = "$5 <b>& $\\frac 药"


def draw():
    with canvas(height=2) as (figure, axes):
        axes.semilogx([1, 100], [1, 2], "o-", label=AWKWARD)
        axes.legend()
    return figure


def test_a_figure_shows_text_as_typed_and_plain_numbers_on_a_log_axis():
    texts = set(ElementTree.fromstring(to_svg(draw(), AWKWARD)).itertext())
    assert {AWKWARD, "1", "10", "100"} <= texts


def test_a_figure_is_the_same_whatever_came_before_and_changes_no_settings():
    settings, figure = dict(matplotlib.rcParams.copy()), draw()
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True}):
        assert to_svg(draw()) == to_svg(figure)
    assert matplotlib.rcParams["text.parse_math"] == settings["text.parse_math"] is True


def test_a_page_may_load_nothing():
    assert "default-src 'none'" in render("base.html")
