"""The claims on sites of different sizes."""

from biaslearn.studies.common.claims import Claim
from biaslearn.studies.common.rules import decide
from biaslearn.studies.extra_tasks.report.scores import Pair, ReportSpec, TrialScores, interval
from biaslearn.studies.extra_tasks.systems.sites import site_name

_ARMS = {
    "separate": "a net for each site.",
    "pooled": "one net on all cases, which is not told the site.",
    "shared": "one hidden layer for all sites, and an output for each.",
    "shuffled": "the control, shared for the smallest site, with the others' outcomes shuffled.",
}
_PUBLISHED = "suggested, with no figures"


def report_spec(results: TrialScores) -> ReportSpec:
    sites = [site_name(cases) for cases in results.config["site_cases"]]
    small, smallest = sites[0], results.at(task=sites[0])
    pairs = [Pair(arm, "separate", site) for site in sites for arm in ("pooled", "shared")]
    helps = smallest.headline("Sharing helps the smallest site", _PUBLISHED, "shared", "separate")
    beats = results.headline(
        "Sharing beats pooling, on the mean over sites", _PUBLISHED, "shared", "pooled"
    )
    control = "with the other sites' outcomes shuffled, the smallest site's gain goes"
    return ReportSpec(
        title="Should hospitals of different sizes share a net?",
        setting="The patients are generated. Four hidden conditions raise the risk everywhere, but "
        "each site has its own mix of patients, its own base rate and its own risk from each "
        "condition. A quarter of each site's cases validate.",
        arms=_ARMS,
        pairs=[*pairs, Pair("shuffled", "separate", small), Pair("shared", "shuffled", small)],
        headlines=[helps, beats],
        claims=[
            *helps.claims(),
            *results.each_protocol(lambda own: _gains_most(own, sites)),
            *beats.claims(),
            *smallest.controls(control, "shuffled", "separate", "shared"),
        ],
        axis="site",
    )


def _gains_most(results: TrialScores, sites: list[str]) -> Claim:
    changes = [results.errors("shared", task=s) - results.errors("separate", task=s) for s in sites]
    margins = [results.test(changes[0], change) for change in changes[1:]]
    return Claim(
        "The smallest site gains most",
        _PUBLISHED,
        "its change in log loss minus that of the site of "
        + "; ".join(f"{s}: {interval(m, 3)}" for s, m in zip(sites[1:], margins, strict=True)),
        decide(
            replicated=all(margin.ci_high < 0 for margin in margins),
            refuted=any(margin.ci_low > 0 for margin in margins),
        ),
        "Replicated if its gain exceeds every other site's, by each 95% interval; not replicated "
        "if another's exceeds its own; else inconclusive",
    )
