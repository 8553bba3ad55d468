"""A real browser for tests: `from tests.browser import browser_page`, then `with browser_page() as (page, errors)`."""

import shutil
from contextlib import contextmanager

from tests.requirements import required

BROWSER_NAMES = ("chromium", "chromium-browser", "google-chrome")
# Left alone, Chromium calls its maker's hosts at every start.
QUIET_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def require_browser():
    """The browser's path. Without one the test is skipped, or fails in CI. Call it before any costly set-up."""
    return required(
        next(filter(None, map(shutil.which, BROWSER_NAMES)), None),
        "no chromium on PATH (on Debian: apt-get install chromium)",
    )


@contextmanager
def browser_page(*, offline=False, width=1400, height=900):
    """A Playwright page, and a list that collects its console errors and uncaught exceptions."""
    path = require_browser()
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET_FLAGS)
        try:
            page = browser.new_page(viewport={"width": width, "height": height}, offline=offline)
            errors = []
            page.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
            page.on("pageerror", lambda error: errors.append(str(error)))
            yield page, errors
        finally:
            browser.close()
