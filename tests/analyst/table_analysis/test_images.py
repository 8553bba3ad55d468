import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image
from sklearn.metrics import roc_auc_score

from p2app_orchestration.analyst.table_analysis.analysis import analyse
from p2app_orchestration.analyst.table_analysis.images import Images, read_images
from p2app_orchestration.analyst.table_analysis.roles import Roles
from p2app_orchestration.analyst.table_analysis.study import prepare_study
from p2app_orchestration.cli.commands.analyse import command
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.stats.ensemble import learner_library
from tests.drawn_shapes import discs_and_rings, require_images_extra

PIXELS, IS_RING = discs_and_rings(60)
RING = PIXELS[1]


def read(folder, files):
    for name, pixels in files.items():
        Image.fromarray(pixels).save(folder / name)
    return read_images(folder / "table.csv", pd.Series(list(files), name="image")).pixels


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("16 bits.png", RING.astype(np.uint16) * 257),
        ("12 of 16 bits.tif", (RING * (4095 / 255)).round().astype(np.uint16)),
        ("fractions.tif", RING.astype(np.float32) / 255),
        ("colour.png", np.dstack([RING] * 3)),
        ("larger.bmp", RING.repeat(3, axis=0).repeat(3, axis=1)),
        ("not square.png", RING[4:-4]),
    ],
)
def test_the_same_picture_saved_another_way_reads_the_same(tmp_path, name, pixels):
    plain, other = read(tmp_path, {"plain.png": RING, name: pixels})
    assert plain == pytest.approx(RING / 255) and other == pytest.approx(plain, abs=0.001)


def test_a_dark_16_bit_image_stays_darker_than_a_bright_one(tmp_path):
    dark, bright = read(tmp_path, {"dark.png": RING.astype(np.uint16), "bright.png": RING.astype(np.uint16) * 200})
    assert bright == pytest.approx(200 * dark, rel=1e-5)


def test_every_image_that_cannot_be_read_is_refused_by_row(tmp_path):
    image = Image.fromarray(RING)
    image.save(tmp_path / "good.png")
    image.save(tmp_path / "stack.tif", save_all=True, append_images=[image])
    (tmp_path / "cut.png").write_bytes((tmp_path / "good.png").read_bytes()[:150])
    (tmp_path / "text.png").write_text("not an image")
    names = pd.Series([".\\good.png", None, "gone.png", "text.png", "cut.png", "stack.tif"], range(2, 8), name="ct")
    with pytest.raises(InputError, match="5 problems") as refusal:
        read_images(tmp_path / "table.csv", names)
    causes = ["is empty", "no file", "not an image", "truncated", "a stack"]
    for row, line, cause in zip(range(3, 8), str(refusal.value).splitlines()[1:], causes, strict=True):
        assert f"table.csv, row {row}, column ct" in line and cause in line


def test_one_picture_under_two_names_stays_in_one_group():
    table = pd.DataFrame({"y": IS_RING.astype(float), "scan": np.arange(60.0) // 2, "image": "a.png"})
    images = Images(table.image, PIXELS[[*range(59), 0]] / 255, 1)
    assert prepare_study(table.drop(columns="scan"), Roles("y"), images).groups.nunique() == 59
    groups = prepare_study(table, Roles("y", group="scan"), images).groups
    assert groups.nunique() == 29 and groups[[0, 1, 58, 59]].nunique() == 1
    with pytest.raises(InputError, match="--image needs an outcome of two classes"):
        prepare_study(table, Roles("scan"), images)


def test_without_the_extra_the_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    with pytest.raises(InputError, match=r"p2app\[images\]"):
        analyse(tmp_path / "table.csv", Roles("y", image="image"))


def test_the_network_joins_the_other_learners_and_shows_a_wrong_label(tmp_path, monkeypatch):
    require_images_extra()
    from p2app_orchestration.stats.images import network

    quick = network.ImageNetwork(steps=40, network_count=1)
    monkeypatch.setattr(network, "ImageNetwork", quick.set_params)
    monkeypatch.setattr(learner_library, "TREE_COUNT", 5)
    table = pd.DataFrame({"shape": np.where(IS_RING, "ring", "disc"), "age": np.arange(60) % 7})
    table["picture"] = [f"{row}.png" for row in table.index]
    table.loc[[0, 58, 59], "shape"] = ["ring", None, None]
    table.to_csv(tmp_path / "shapes.csv", index=False)
    for name, pixels in zip(table.picture, PIXELS, strict=True):
        Image.fromarray(pixels).save(tmp_path / name)
    options = ["--outcome", "shape", "--positive", "ring", "--image", "picture", "--out", str(tmp_path / "out")]
    result = CliRunner().invoke(command, [str(tmp_path / "shapes.csv"), *options], catch_exceptions=False)
    assert "Image network alone: AUC 0.9" in result.stdout
    assert roc_auc_score(IS_RING[1:], pd.read_csv(tmp_path / "out/predictions.csv").probability[1:]) > 0.95
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    right, _, wrong = page.partition("Most wrong")
    assert ", row 2<" in wrong and ", row 2<" not in right and right.count("<image") >= 12
