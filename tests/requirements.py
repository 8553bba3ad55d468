"""Tests that need a program which pip does not install."""

import os

import pytest


def required(found, reason):
    """`found`, if there is one. If not, the test is skipped, or fails in CI."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return found
