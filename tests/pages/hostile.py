"""Names that a page, a spreadsheet or a terminal would act on, if it were let."""

MARKUP = "</script><img src=x onerror=document.title=1><b class=injected>{{ 7*7 }}"
FORMULAS = ["=1+1", "+SUM(A1:A2)", "-2+3", "@SUM(A1)", "{=1+1}"]
HOSTILE_NAMES = [MARKUP, *FORMULAS, "<r><t>rich</t></r>", '<!--<script> "a", b', "Zoë's β-blocker"]
