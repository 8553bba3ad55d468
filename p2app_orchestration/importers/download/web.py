"""Asks a public server for something, at a polite pace, and again if the reply is not whole."""

import gzip
import ssl
import time
import zlib
from collections.abc import Callable, Mapping
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from http.client import HTTPException
from typing import TypeVar
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, build_opener

from p2app_orchestration.schema.errors import InputError

SILENCE_SECONDS = 120
# A server that asks for a longer pause than this is better left for another day.
LONGEST_PAUSE_SECONDS = 600
_PASSING_STATUSES = frozenset({408, 429, 500, 502, 503, 504})

Content = TypeVar("Content")


class DownloadError(InputError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Web:
    """urllib, since public clients report that the registry turns httpx away, and requests would send ~/.netrc."""

    def __init__(self, requests_per_minute: float, say: Callable[[str], None]) -> None:
        self._gap_seconds = 60 / requests_per_minute
        self._say = say
        self._next_request = 0.0
        self._opener = build_opener()

    def get(
        self, url: str, parse: Callable[[bytes], Content], tries: int, headers: Mapping[str, str] | None = None
    ) -> tuple[Content, Message]:
        """The reply's content and headers. `parse` raises ValueError for a body that is not what was asked for."""
        request = Request(url, headers={"User-Agent": "p2app", "Accept-Encoding": "gzip", **(headers or {})})
        host = urlsplit(url).netloc
        for attempt in range(1, tries + 1):
            time.sleep(max(0.0, self._next_request - time.monotonic()))
            self._next_request = time.monotonic() + self._gap_seconds
            pause_seconds = self._gap_seconds * 2**attempt
            try:
                with self._opener.open(request, timeout=SILENCE_SECONDS) as reply:
                    return parse(_body(reply.read(), reply.headers)), reply.headers
            except HTTPError as error:
                cause = f"answered {error.code} {error.reason}{_explanation(error)}"
                if error.code not in _PASSING_STATUSES:
                    raise DownloadError(f"{host} {cause}.", error.code) from error
                pause_seconds = max(pause_seconds, _asked_pause_seconds(error.headers))
            except (HTTPException, EOFError, zlib.error, gzip.BadGzipFile, ValueError) as error:
                cause = f"sent a reply that is cut off or of the wrong kind ({error})"
            except OSError as error:
                reason = getattr(error, "reason", error)
                cause = f"cannot be reached ({reason})"
                if isinstance(reason, ssl.SSLCertVerificationError):
                    break
            if pause_seconds > LONGEST_PAUSE_SECONDS:
                cause += f", and is not to be asked again for {pause_seconds / 60:,.0f} minutes"
                break
            if attempt < tries:
                self._say(f"{host} {cause}. Trying again in {pause_seconds:.0f} s.")
                self._next_request = time.monotonic() + pause_seconds
        raise DownloadError(f"{host} {cause}.")


def _body(sent: bytes, headers: Message) -> bytes:
    return gzip.decompress(sent) if headers["Content-Encoding"] == "gzip" else sent


def _explanation(error: HTTPError) -> str:
    """The registry says in plain text what is wrong with a query."""
    try:
        with error:
            text = _body(error.read(), error.headers) if error.code == HTTPStatus.BAD_REQUEST else b""
    except (OSError, HTTPException, EOFError, zlib.error):
        return ""
    return f": {text[:200].decode(errors='replace').strip()!r}" if text else ""


def _asked_pause_seconds(headers: Message) -> float:
    """Retry-After is a number of seconds, or a date."""
    text = headers.get("Retry-After", "").strip()
    if text.isdecimal():
        return float(text)
    return mktime_tz(moment) - time.time() if (moment := parsedate_tz(text)) else 0.0
