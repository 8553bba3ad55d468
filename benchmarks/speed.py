"""Times every feature as users call it. Run: python -m benchmarks.speed [PART ...] [--data DIR]

Inputs are simulated at three sizes, from a seed that nothing was tuned to. With --data, the reference extracts and
the public files are timed too, and the reference simulation stands in for the usual size.
"""

import argparse
import json
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from benchmarks.commands import P2APP, Cost, measure, p2app

SEED = 2027
SCALES = {"small": 0.1, "usual": 1.0, "ten-times": 10.0}
BACKTEST, LIVE, TEN_YEARS = 2015, 2019, range(2010, 2020)
OWN_TRIAL = {"drug": "Ours", "indication": "Asthma", "phase": "2", "end_date": "2015-03-31", "result": "positive"}


@dataclass
class Bench:
    work: Path
    data: Path | None
    sizes: list[str]
    other: Path | None

    def extract(self, size: str) -> Path:
        if self.data and size in ("reference", "oncology"):
            return self.data / {"reference": "simulated/extract", "oncology": "oncology"}[size]
        folder = self.work / f"extract-{size}"
        if not folder.exists():
            show(f"simulate, {size}", p2app("simulate", folder, "--seed", SEED, "--scale", SCALES[size]))
        return folder

    def home(self, size: str) -> Path:
        """With the backtest's result."""
        home = self.work / f"home-{size}"
        if not home.exists():
            show(f"run {BACKTEST}, {size}", p2app("run", self.extract(size), "--cutoff", BACKTEST, "--home", home))
        return home

    def fresh(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.work)) / "out"

    @property
    def usual(self) -> str:
        return "reference" if self.data else "usual"


def show(label: str, cost: Cost) -> Cost:
    print(f"{label:<44}", "  ".join(f"{name} {value:7.2f}" for name, value in asdict(cost).items()), flush=True)
    return cost


def runs(bench: Bench) -> None:
    stages = {}
    for size in [*bench.sizes, *(["reference", "oncology"] if bench.data else [])]:
        home = bench.home(size)
        show(f"run again, {size}", p2app("run", bench.extract(size), "--cutoff", BACKTEST, "--home", home))
        for path in home.glob("store/*/*/entry.json"):
            notes = json.loads(path.read_text())
            for name in ("cpu_seconds", "wall_seconds", "peak_gigabytes"):
                stages.setdefault((size, name.replace("_", " ")), {})[path.parts[-3]] = notes.get(name)
    print(pd.DataFrame(stages).round(2).to_string())


def beside(bench: Bench) -> None:
    """Against another installation's p2app, on the same extracts."""
    if not bench.other:
        return
    sheet = bench.work / "own.csv"
    pd.DataFrame([OWN_TRIAL]).to_csv(sheet, index=False)
    for size in bench.sizes:
        run = ("run", bench.extract(size), "--cutoff", BACKTEST, "--home")
        for label, program in (("other", bench.other), ("this", P2APP)):
            show(f"{label}: run, {size}", measure(program, *run, home := bench.fresh()))
            show(f"{label}: score one pair, {size}", measure(program, "score", sheet, "--home", home))
        show(f"this: run --only forecast, {size}", p2app(*run, bench.fresh(), "--only", "forecast"))


def lopsided(bench: Bench) -> None:
    """The usual extract, with 20,000 trials given to one sponsor and ten pairs given 500 trials each."""
    from benchmarks.lopsided import write_lopsided

    write_lopsided(bench.extract("usual"), extract := bench.fresh())
    for label, folder in (("usual", bench.extract("usual")), ("lopsided", extract)):
        show(f"run {BACKTEST}, {label}", p2app("run", folder, "--cutoff", BACKTEST, "--home", bench.fresh()))


def boosting(bench: Bench) -> None:
    from benchmarks.boosting import compare_with_plain

    print(compare_with_plain(bench.extract(bench.usual), bench.home(bench.usual), BACKTEST).round(4).to_string())


def backfill(bench: Bench) -> None:
    def run(cutoffs: object, cores: int) -> Cost:
        cost = p2app("run", bench.extract(bench.usual), "--cutoff", cutoffs, "--home", bench.fresh(), cores=cores)
        return show(f"run {cutoffs}, {cores} core(s)", cost)

    years = f"{TEN_YEARS[0]}-{TEN_YEARS[-1]}"
    alone, together = ({cores: run(cutoffs, cores) for cores in (1, 2)} for cutoffs in (LIVE, years))
    print(f"Two cores are {together[1].wall_seconds / together[2].wall_seconds:.2f} times as fast as one.")
    for cores, latest in alone.items():
        cpu, wall = together[cores].cpu_seconds / latest.cpu_seconds, together[cores].wall_seconds / latest.wall_seconds
        print(f"Ten cutoffs ÷ the latest alone, on {cores} core(s): {cpu:.2f} in CPU time, {wall:.2f} in wall time.")


def ui(bench: Bench) -> None:
    from benchmarks.ui import time_backfill, time_loading

    extract = bench.extract(bench.usual)
    for name, cost in time_loading(extract, bench.home(bench.usual)).items():
        show(f"UI {name}", cost)
    show("UI backfill of ten", time_backfill(extract, bench.fresh(), TEN_YEARS))


def analyst(bench: Bench) -> None:
    from tests.browser import browser_page

    show("--help", p2app("--help"))
    sheet = bench.work / "own.csv"
    pd.DataFrame([OWN_TRIAL]).to_csv(sheet, index=False)
    for size in bench.sizes:
        home = bench.home(size)
        result = home / "results" / str(BACKTEST)
        pairs = pd.read_csv(result / "forecast.csv", dtype=str)[["drug_id", "indication_id"]]
        pairs.set_axis(["drug", "indication"], axis=1).to_csv(bench.work / "all.csv", index=False)
        call = (
            f"import pandas, p2app_orchestration.api as api; api.score(pandas.read_csv({str(sheet)!r}), {str(home)!r})"
        )
        show(f"check, {size}", p2app("check", bench.extract(size)))
        show(f"score one pair, {size}", p2app("score", sheet, "--home", home))
        show(f"Python function, with its import, {size}", measure(sys.executable, "-c", call))
        everything = ("score", bench.work / "all.csv", "--out", bench.fresh().with_suffix(".csv"), "--home", home)
        show(f"score {len(pairs):,} pairs, {size}", p2app(*everything))
        everything = ("portfolio", bench.work / "all.csv", "--out", bench.fresh(), "--home", home)
        show(f"portfolio of them, {size}", p2app(*everything))
        show(f"explain, {size}", p2app("explain", *pairs.iloc[0], "--home", home))
        show(f"diff, {size}", p2app("diff", result, result, "--home", home))
        with browser_page(offline=True) as (page, _):
            started = time.perf_counter()
            page.goto((result / "report.html").as_uri())
            print(f"{f'load the report, {size}':<44} wall_seconds {time.perf_counter() - started:7.2f}")


def imports(bench: Bench) -> None:
    from p2app_orchestration.tables.extract import read_extract
    from tests.importers.challenge_files import write_challenge_files
    from tests.importers.citeline_exports import write_citeline_exports

    for size in bench.sizes:
        extract = read_extract(bench.extract(size))
        files = write_challenge_files(extract, bench.fresh().parent)
        show(f"import challenge, {size}", p2app("import", "challenge", *files, "--out", bench.fresh()))
        exports = write_citeline_exports(extract, bench.fresh())
        show(f"import citeline, {size}", p2app("import", "citeline", exports, "--out", bench.fresh()))
    if bench.data:
        show("import public", p2app("import", "public", bench.data / "public", "--out", bench.fresh()))


def on_demand(bench: Bench) -> None:
    from sklearn.datasets import load_breast_cancer

    for size in bench.sizes:
        place = (bench.extract(size), "--cutoff", BACKTEST, "--home", bench.home(size))
        show(f"tune four candidates, {size}", p2app("tune", *place, "--method", "grid", "--vary", "max_depth=3,4,5,6"))
        show(f"analyses, {size}", p2app("analyses", *place))
    load_breast_cancer(as_frame=True).frame.to_csv(bench.work / "cancer.csv", index=False)
    page = bench.fresh().with_suffix(".html")
    show("analyse breast cancer", p2app("analyse", bench.work / "cancer.csv", "--outcome", "target", "--out", page))


PARTS = {part.__name__: part for part in (runs, beside, lopsided, boosting, backfill, analyst, imports, on_demand, ui)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Any of {', '.join(PARTS)}. By default all.")
    parser.add_argument("--data", type=Path, help="The folder with simulated/, oncology/ and public/.")
    parser.add_argument("--beside", type=Path, help="Another p2app program, for the part `beside`.")
    parser.add_argument("--sizes", nargs="*", choices=SCALES, default=list(SCALES))
    parser.add_argument("--work", type=Path, help="Keep the extracts and homes here, and reuse them.")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"expected parts among {', '.join(PARTS)}, got {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.work or Path(scratch), options.data, options.sizes, options.beside)
        bench.work.mkdir(exist_ok=True)
        for name in options.parts or PARTS:
            print(f"\n== {name}")
            PARTS[name](bench)


if __name__ == "__main__":
    main()
