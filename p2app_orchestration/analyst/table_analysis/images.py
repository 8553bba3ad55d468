"""Reads the images that a column of a table names."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, UnidentifiedImageError

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.reader.problems import Problems

SIDE = 64
MAX_IMAGES = 20_000
MAX_PIXELS = 50_000_000
FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "PPM")
# White in fractions and in 8, 12 and 16 bits. A 16-bit file does not say how many of its bits a scanner used.
WHITES = (1, 255, 4095, 65535)


@dataclass(frozen=True)
class Images:
    """`paths` is indexed by the table's rows. `pixels` has a grey square for each, in that order; white is 1."""

    paths: pd.Series
    pixels: np.ndarray
    size_count: int

    def positions(self, rows: pd.Index) -> np.ndarray:
        """Where some rows' images are in `pixels`."""
        return self.paths.index.get_indexer(rows)

    def identities(self) -> pd.Series:
        """Equal for rows that show the same picture, under any file name."""
        return pd.Series(pd.util.hash_array(np.array([x.tobytes() for x in self.pixels], object)), self.paths.index)

    def measures(self) -> pd.DataFrame:
        """A few plain numbers for each image. The other learners get these, and so show what the network adds."""
        pixels, each = self.pixels, (1, 2)
        is_bright = pixels > (pixels.min(each, keepdims=True) + pixels.max(each, keepdims=True)) / 2
        is_white = pixels > pixels.max() - 0.01 * np.ptp(pixels)
        numbers = {
            "mean brightness": pixels.mean(each),
            "contrast": pixels.std(each),
            "bright part's width": np.sqrt(is_bright.mean(each)),
            "bright part's share of white": (is_bright & is_white).sum(each) / np.maximum(is_bright.sum(each), 1),
            "edge strength": np.hypot(*np.gradient(pixels, axis=each)).mean(each),
        }
        return pd.DataFrame(numbers, self.paths.index, dtype=float).add_prefix(f"{self.paths.name}: ")


def read_images(table_path: Path, column: pd.Series) -> Images:
    """Paths are relative to the table. Raises InputError with every row whose image cannot be read."""
    if len(column) > MAX_IMAGES:
        raise InputError(f"{table_path}: {len(column):,} images are over the limit of {MAX_IMAGES:,}; use a sample.")
    problems, names = Problems(), column.astype("str")
    problems.add_rows(table_path, str(column.name), names[names.isna()], "is empty, and every row needs an image")
    paths = names.map(lambda name: table_path.parent / name.replace("\\", "/"), na_action="ignore")
    pixels, is_deep = np.zeros((len(names), SIDE, SIDE), np.float32), np.zeros(len(names), bool)
    sizes, causes = set(), {}
    for position in np.flatnonzero(names.notna()):
        try:
            grey, is_deep[position] = _read_grey(paths.iloc[position])
        except UnidentifiedImageError:
            causes[names.iloc[position]] = f"is not an image in one of the formats {', '.join(FORMATS)}"
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            causes[names.iloc[position]] = f"cannot be read: {error}"
        else:
            pixels[position] = _fitted(grey)
            sizes.add(grey.shape)
    problems.add_rows(table_path, str(column.name), names[names.isin(list(causes))], causes)
    problems.raise_if_any()
    # One scale for all the deep images, so that a dark one stays darker than the rest.
    brightest = np.abs(pixels[is_deep]).max(initial=0)
    white = next((white for white in WHITES if brightest <= white), brightest)
    pixels /= np.where(is_deep, white, 255).astype(np.float32)[:, None, None]
    return Images(paths, pixels, len(sizes))


def _read_grey(path: Path) -> tuple[np.ndarray, bool]:
    """The brightnesses as stored, and whether they have more than 8 bits."""
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    with Image.open(path, formats=FORMATS) as image:
        if image.width * image.height > MAX_PIXELS:
            raise ValueError(f"it is over the limit of {MAX_PIXELS:,} pixels")
        if image.format == "TIFF" and getattr(image, "n_frames", 1) > 1:
            raise ValueError("it is a stack of images, and a row takes one slice")
        # Pillow's conversion to grey would cut these off at 255.
        is_deep = image.mode.startswith(("I", "F"))
        grey = np.asarray(image if is_deep else image.convert("L"), dtype=np.float32)
    if not np.isfinite(grey).all():
        raise ValueError("some of its pixels have no value")
    return grey, is_deep


def _fitted(grey: np.ndarray) -> np.ndarray:
    """Scaled to fit the square without being stretched. What is left over takes the brightness of its rim."""
    height, width = (max(round(SIDE * length / max(grey.shape)), 1) for length in grey.shape)
    # Averaging areas adds no brightness that the image lacks, and undoes an enlargement exactly.
    method = Image.Resampling.BOX if max(grey.shape) > SIDE else Image.Resampling.BILINEAR
    square = np.full((SIDE, SIDE), np.median(np.r_[grey[0], grey[-1], grey[:, 0], grey[:, -1]]))
    top, left = (SIDE - height) // 2, (SIDE - width) // 2
    square[top : top + height, left : left + width] = Image.fromarray(grey).resize((width, height), method)
    return square
