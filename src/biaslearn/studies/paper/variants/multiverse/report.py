"""The multiverse's tables, claims and page, from its stored scores and diagnostics."""

from pathlib import Path

import pandas as pd

from biaslearn.pipeline.kinds import Config
from biaslearn.report.page import Page, Tone
from biaslearn.report.tables import Format, ReportTable, format_p, write_csv
from biaslearn.stats.result import ALPHA
from biaslearn.studies.common.claims import claims_frame
from biaslearn.studies.common.report import StudyReport
from biaslearn.studies.paper.published import PAIRS
from biaslearn.studies.paper.report.tables import PAIR_HEADINGS
from biaslearn.studies.paper.report.units import RATE
from biaslearn.studies.paper.variants.multiverse import analysis, curves, distance, patterns
from biaslearn.studies.paper.variants.multiverse.factorial import combinations_of
from biaslearn.studies.paper.variants.multiverse.plan import FAMILY_CONTROL, SHARED_MATCHED
from biaslearn.studies.paper.variants.summary import by_claim

# Each method against separate training, and the manifold against shared layers.
_MAIN_PAIRS = PAIRS[:4]
_TONES: dict[str, Tone] = {
    patterns.NEARLY_ALL: "good",
    patterns.NEARLY_NONE: "bad",
    patterns.DEPENDS: "warning",
    patterns.VARIES: "neutral",
    patterns.UNSETTLED: "neutral",
}
_COUNTED = {
    patterns.NEARLY_ALL: "holding in nearly all specifications",
    patterns.NEARLY_NONE: "holding in nearly none",
    patterns.DEPENDS: "depending on a named factor or on the seed",
    patterns.VARIES: "varying with no factor that can be named",
    patterns.UNSETTLED: "unsettled",
}
_PATTERN = {"pattern": "pattern", "depends_on": "depends on", "by_level": "by level"}
_DOTS = "Below, a dot marks a factor's second level."


def write_report(config: Config, folder: Path, out: Path) -> None:
    results = analysis.read_results(config, folder)
    all_effects = analysis.all_effects(config, results)
    cells = analysis.summarise_cells(config, results.comparisons, all_effects)
    claims, claim_patterns = analysis.summarise_claims(config, results)
    claim_rows = claims_frame(claims).join(claim_patterns)
    matched = analysis.summarise_matched(results.matched)

    page = StudyReport(
        "Which of the paper's conclusions hold whatever its open choices were?",
        claims,
        _introduction(config),
    )
    page.callout(f"{_tally(cells, 'cells')} {_tally(claim_patterns, 'claims')}")
    if config.get("paired"):
        page.paragraph(
            "Specifications with the same seed have the same functions and data sets. So these "
            "counts show what the choices do, and say little of what further seeds would find."
        )
    if results.departures:
        departures = "; ".join(results.departures)
        page.callout(f"This is not the paper's design: {departures}.", "warning")
    page.paragraph(
        f"{patterns.RULE} Each cell has up to about a 5% chance of naming a factor by luck. "
        "Nothing here speaks for other levels."
    )
    _claims(page, claim_rows, results.claims)
    _cells(page, cells)
    _curves(page, config, results)
    _matched(page, matched)
    _effects(page, config, all_effects)
    _specifications(page, results.specifications)
    page.save(
        folder,
        out,
        specifications=results.specifications,
        cells=cells,
        effects=all_effects,
        matched=matched,
        figures=results.figures,
        comparisons=results.comparisons,
        matched_comparisons=results.matched,
        claims_by_specification=results.claims.drop(columns=["published", "rule"]),
    )
    write_csv(out / "claims.csv", claim_rows)


def _introduction(config: Config) -> str:
    n_factors, n_seeds = len(config["factors"]), len(config["seeds"])
    seeds = "a seed of its own"
    if config.get("paired"):
        seeds = "the same seed" if n_seeds == 1 else f"the same {n_seeds} seeds"
    return (
        f"The study of Ghosn and Bengio (2000) under {len(combinations_of(n_factors))} "
        f"combinations of {n_factors} choices that it leaves open, each on {seeds}. "
        "A specification is one combination on one seed."
    )


def _tally(rows: pd.DataFrame, noun: str) -> str:
    counts = rows["pattern"].value_counts()
    found = (f"{counts[pattern]} {text}" for pattern, text in _COUNTED.items() if pattern in counts)
    return f"Of {len(rows)} {noun}: {', '.join(found)}."


def _claims(page: Page, claims: pd.DataFrame, each: pd.DataFrame) -> None:
    page.section("The claims")
    shares = {"share_replicated": "holds", "share_failed": "fails"}
    headings = {"claim": "claim"} | shares | _PATTERN
    table = ReportTable.of_columns(claims, headings, "", **dict.fromkeys(shares, ".0%"))
    page.table(table, name="claims", tones=_TONES)
    page.table(claims[["claim", "verdict", "measured", "rule"]], folded="Each verdict and its rule")
    each = by_claim(each)
    columns = ["claim", "specification", "verdict", "measured"]
    page.table(
        each[columns], name="claims_by_specification", folded="Each specification's measurement"
    )


def _cells(page: Page, cells: pd.DataFrame) -> None:
    page.section("The cells")
    headings = PAIR_HEADINGS | {"published_p": "published p", "share_agreeing": "agree"} | _PATTERN
    for number, rows in cells.groupby("table"):
        caption = f"Table {number}: the specifications that reach the published conclusion at 5%."
        table = ReportTable.of_columns(
            rows, headings, caption, published_p=format_p, share_agreeing=".0%"
        )
        page.table(table, name=f"table{number}", tones=_TONES)
    page.table(_spread(cells), folded="The differences behind the cells")


def _spread(rows: pd.DataFrame) -> ReportTable:
    headings = PAIR_HEADINGS | {"mean_difference": "difference", "sd": "SD", "seed_sd": "seed SD"}
    headings |= {"lower": "lower", "higher": "higher"}
    caption = (
        "Method minus versus, in points of test error: the mean and the standard deviation over "
        "specifications, the deviation to expect from seeds alone, and the number of "
        "specifications in which the method's error is lower or higher at 5%."
    )
    deviations = dict.fromkeys(["sd", "seed_sd"], lambda value: f"{100 * value:.2f}")
    return ReportTable.of_columns(
        rows, headings, caption, mean_difference=RATE.difference, **deviations
    )


def _curves(page: Page, config: Config, results: analysis.SpecificationResults) -> None:
    page.section("Specification curves")
    by_pair = results.comparisons.groupby(["method", "versus"])
    for method, versus in _MAIN_PAIRS:
        page.subsection(f"{method} − {versus}")
        sizes = dict(list(by_pair.get_group((method, versus)).groupby("train_size")))
        page.figure(
            [
                curves.comparison_curve(rows, config, f"{size} examples")
                for size, rows in sizes.items()
            ],
            [f"{method} against {versus} at {size} examples, by specification" for size in sizes],
            "Differences in test error with 95% intervals, and their p-values, shaded under 5% and "
            f"drawn no lower than {curves.MIN_P:g}. The paper prints only p-values. {_DOTS}",
            names=[f"{method}_{versus}_{size}" for size in sizes],
        )
    page.subsection("The published figures")
    figures = dict(list(results.figures.groupby("figure", sort=False)))
    page.figure(
        [curves.figure_curve(rows, config, name) for name, rows in figures.items()],
        [f"{name} examples, by specification" for name in figures],
        f"Mean test errors, and shares of wins over combinations and data sets. {_DOTS}",
        names=[name.replace(" ", "_") for name in figures],
    )


def _matched(page: Page, matched: pd.DataFrame) -> None:
    page.section("Matched comparisons")
    page.paragraph(
        "Under the paper's rules the methods choose among different architectures. Here "
        f"{SHARED_MATCHED} has only the manifold's, and {FAMILY_CONTROL} is family discovery's own "
        "starting nets, trained on with weight 0. Each control still has fewer candidates than "
        "the method that it is compared with. These tests are two-sided."
    )
    page.table(_spread(matched), name="matched")


def _effects(page: Page, config: Config, all_effects: pd.DataFrame) -> None:
    page.section("The factors' effects")
    page.paragraph(
        "An effect is the mean at the level named less that at the factor's other level. It is "
        "bold if its Holm p is under 5% within its row. Data sets and functions are random factors "
        "in its test, and specifications with the same seed are paired. No effect is confounded "
        "with an interaction of two factors."
    )
    columns = {
        factor["name"]: (_spaced(factor["name"]), _spaced(factor["levels"][1]["name"]))
        for factor in config["factors"]
    }

    def table(measure: str, caption: str, how: Format) -> ReportTable:
        rows = all_effects[all_effects["measure"] == measure]
        wide = rows.pivot(index="subject", columns="factor").loc[rows["subject"].unique()]
        frame = pd.DataFrame(
            {("", ""): wide.index.to_series()}
            | {heading: wide["effect", name] for name, heading in columns.items()}
        )
        bold = pd.DataFrame({head: wide["p_holm", name] < ALPHA for name, head in columns.items()})
        return ReportTable(frame, caption, dict.fromkeys(columns.values(), how), bold)

    page.table(table("agreement", "On agreement with the paper. These are not tested.", "+z.2f"))
    page.table(table("error", "On each method's test error, in points.", RATE.difference))
    page.table(table("difference", "In points.", RATE.difference), folded="On each difference")


def _specifications(page: Page, specifications: pd.DataFrame) -> None:
    page.section("The specifications")
    closest = specifications["closest"]
    page.paragraph(
        f"{distance.RULE} Being chosen to match, it is no independent replication, and its own "
        "agreement is flattered by the choice."
    )
    frame = specifications.drop(columns="closest").rename(columns=_spaced)
    frame = frame.astype({"seed": str}).rename(columns={"specification": "no."})
    bold = pd.DataFrame(dict.fromkeys(frame, closest))
    caption = (
        "The closest is bold. A large λ or learning rate can make the manifold's runs diverge. "
        "Those are never chosen, which bears on claims 11 and 12."
    )
    page.table(ReportTable(frame, caption, {"distance": ".2f", "manifold diverged": ".0%"}, bold))


def _spaced(name: str) -> str:
    return name.replace("_", " ")
