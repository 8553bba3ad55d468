"""What a pair is worth and costs, for a portfolio's value. All amounts are in one unit of the user's choosing."""

from p2app_orchestration.schema.columns import Column
from p2app_orchestration.schema.results import PROBABILITY, ResultColumn

COSTS = ("cost_phase1", "cost_phase2", "cost_phase3", "cost_review")
VALUE_COLUMNS = (
    Column("value", "number", "What an approval is worth on its day, in any one unit. For a portfolio"),
    *(
        Column(name, "number", f"What is still to be spent on {words}, if the pair gets there. For a portfolio")
        for name, words in zip(COSTS, ("phase 1", "phase 2", "phase 3", "filing and review"), strict=True)
    ),
)
WORTH_COLUMNS = {
    column.name: ResultColumn(column.name, column.kind, column.meaning, unit=column.unit, heading=column.name)
    for column in (
        *VALUE_COLUMNS,
        Column("risk_adjusted_value", "number", "value times prob_approval, without costs or discounting"),
        Column("expected_present_value", "number", "The same, discounted from the years in which approval may come"),
        Column("expected_present_cost", "number", "Each phase's discounted cost, times the chance of reaching it"),
        Column("rnpv", "number", "Risk-adjusted net present value: expected_present_value less expected_present_cost"),
        Column("share_of_risk", "number", "The pair's share of the variance of the total", unit=PROBABILITY),
    )
}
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
