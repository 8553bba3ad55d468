"""Tables packed for the browser, column by column. `templates/report/data.js` unpacks them.

As JSON, the whole registry would take ten times the room, and seconds to write and to read.
"""

import base64
import json
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

DECIMALS = 4


def packed(table: pd.DataFrame, decimals: Mapping[str, int] | None = None) -> dict[str, str]:
    """A `layout` in JSON, and a `body` in Base64.

    Every column becomes whole numbers, with 0 for a missing value: a text's place among the column's distinct texts,
    a date's day, or a number rounded to its `decimals`.
    """
    columns, parts = [], []
    for name, values in table.items():
        described, numbers, texts = _as_numbers(values, (decimals or {}).get(str(name), DECIMALS))
        is_known = ~np.isnan(numbers)
        offset = int(numbers[is_known].min()) - 1 if is_known.any() else 0
        whole = np.where(is_known, numbers - offset, 0).astype("<u4")
        width = (int(whole.max(initial=0)).bit_length() + 7) // 8
        # All the first bytes, then all the second: like stands beside like, which compresses better and faster.
        parts += [whole.view(np.uint8).reshape(-1, 4)[:, :width].T.tobytes(), texts]
        columns.append({"name": name, "offset": offset, "width": width, "textBytes": len(texts), **described})
    body = base64.b64encode(zlib.compress(b"".join(parts), level=2)).decode()
    return {"layout": json.dumps({"count": len(table), "columns": columns}), "body": body}


def _as_numbers(values: pd.Series, decimals: int) -> tuple[dict[str, Any], np.ndarray, bytes]:
    if values.dtype.kind == "M":
        return {"scale": 1}, (values - pd.Timestamp(0)).dt.days.to_numpy(float, na_value=np.nan), b""
    if values.dtype.kind in "biuf":
        scale = 10**decimals if values.dtype.kind == "f" else 1
        return {"scale": scale}, np.rint(values.to_numpy(float, na_value=np.nan) * scale), b""
    codes, texts = pd.factorize(values)
    return {}, np.where(codes < 0, np.nan, codes), json.dumps(texts.tolist(), ensure_ascii=False).encode()
