"""The files and the terminal text that `compare` makes from its stored evidence."""

import textwrap
from pathlib import Path

from biaslearn.files import write_json
from biaslearn.studies.common.claims import Claim, verdict_of
from biaslearn.studies.table.evidence import Evidence
from biaslearn.studies.table.report import wording
from biaslearn.studies.table.verdict import Outcome


def write_report(config: object, folder: Path, out: Path) -> None:
    from biaslearn.studies.table.report.page import build_page

    outcome = Outcome(Evidence.load(folder))
    write_json(out / "verdict.json", outcome.to_json())
    claim = Claim(
        "Training these tasks together beats training them apart",
        "asked of this table",
        wording.size_of_effect(outcome) or wording.headline(outcome),
        verdict_of({"helps": True, "harms": False}.get(outcome.verdict)),
        "The sharing procedure beats both the separate one and the shrunk means, two-sided at 5%",
    )
    page = build_page(outcome, claim, folder)
    tables = {"comparisons": outcome.comparisons, "tasks": outcome.tasks}
    tables |= {"ways": outcome.ways, "sizes": outcome.sizes}
    if outcome.importance is not None:
        tables["importance"] = outcome.importance
    page.save(folder, out, **tables)


def _transfer(folder: Path) -> list[str]:
    from biaslearn.studies.table.relations.collect import read_relations

    pairs = read_relations(folder).get("transfer")
    return [wording.transfer(pairs)] if pairs else []


def summary(folder: Path) -> str:
    outcome = Outcome(Evidence.load(folder))
    paragraphs = [wording.headline(outcome), *wording.answer(outcome), *_transfer(folder)]
    ranked = wording.ranking(outcome)
    rows = [("method", "kind", outcome.evidence.metric.title)]
    names = ranked["method"].map(wording.method_name)
    rows += zip(names, ranked["side"], map(wording.number, ranked["score"]), strict=True)
    skipped = {wording.method_name(name): why for name, why in outcome.about["skipped"].items()}
    width = max(map(len, [*names, *skipped, "method"]))
    table = [f"  {name:{width}}  {side:8}  {score}" for name, side, score in rows]
    table += [f"  {name:{width}}  skipped: {why}" for name, why in skipped.items()]
    return "\n\n".join([*(textwrap.fill(text, 88) for text in paragraphs), "\n".join(table)])
