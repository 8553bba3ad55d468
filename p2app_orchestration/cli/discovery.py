"""Finds the commands of a package, so that adding one is adding a module."""

import importlib
import pkgutil

import click


def commands_in(package: str) -> list[click.Command]:
    """The `command` of each module in a package."""
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return [importlib.import_module(f"{package}.{module.name}").command for module in modules]
