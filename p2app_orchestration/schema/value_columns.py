"""What a pair is worth and costs, for a portfolio's value. All amounts are in one unit of the user's choosing."""

from p2app_orchestration.schema.columns import Column

COSTS = ("cost_phase1", "cost_phase2", "cost_phase3", "cost_review")
VALUE_COLUMNS = (
    Column("value", "number", "What an approval is worth on its day, in any one unit. For a portfolio"),
    *(
        Column(name, "number", f"What is still to be spent on {words}, if the pair gets there. For a portfolio")
        for name, words in zip(COSTS, ("phase 1", "phase 2", "phase 3", "filing and review"), strict=True)
    ),
)
VALUE_HEADERS = {
    "npv": "value",
    "value at approval": "value",
    **{
        spelling: f"cost_phase{n}"
        for n, roman in ((1, "i"), (2, "ii"), (3, "iii"))
        for spelling in (f"phase {n} cost", f"phase {roman} cost", f"cost of phase {n}")
    },
    **dict.fromkeys(("review cost", "filing cost", "cost of review"), "cost_review"),
}
