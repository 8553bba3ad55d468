"""Diseases: their names, and which of them a condition, a title or a label is about."""

from p2app_orchestration.importers.public.diseases.areas import group_and_area, is_cancer
from p2app_orchestration.importers.public.diseases.hierarchy import is_covered_by, specific
from p2app_orchestration.importers.public.diseases.reading import diseases_in

__all__ = ["diseases_in", "group_and_area", "is_cancer", "is_covered_by", "specific"]
