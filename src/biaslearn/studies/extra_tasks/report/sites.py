"""The claims on sites of different sizes."""

from biaslearn.studies.common.claims import Claim
from biaslearn.studies.common.rules import decide
from biaslearn.studies.extra_tasks.report.results import (
    Pair,
    Results,
    control_claim,
    gain_claim,
    interval,
)
from biaslearn.studies.extra_tasks.report.spec import ReportSpec
from biaslearn.studies.extra_tasks.systems.sites import site_name

_ARMS = {
    "separate": "a net for each site.",
    "pooled": "one net on all cases, which is not told the site.",
    "shared": "one hidden layer for all sites, and an output for each.",
    "shuffled": "the control, shared for the smallest site, with the others' outcomes shuffled.",
}


def report_spec(results: Results) -> ReportSpec:
    sites = [site_name(cases) for cases in results.config["site_cases"]]
    small, contrast = sites[0], results.contrast
    changes = [results.errors("shared", task=s) - results.errors("separate", task=s) for s in sites]
    margins = [results.test(changes[0], change) for change in changes[1:]]
    gains_most = all(margin.ci_high < 0 for margin in margins)
    pairs = [Pair(arm, "separate", site) for site in sites for arm in ("pooled", "shared")]
    return ReportSpec(
        "Should hospitals of different sizes share a net?",
        "The patients are generated. Four hidden conditions raise the risk everywhere, but each "
        "site has its own mix of patients, its own base rate and its own risk from each condition. "
        "A quarter of each site's cases validate.",
        _ARMS,
        [*pairs, Pair("shuffled", "separate", small), Pair("shared", "shuffled", small)],
        [
            gain_claim(
                "Sharing helps the smallest site",
                "suggested, with no figures",
                contrast("shared", "separate", task=small),
            ),
            Claim(
                "The smallest site gains most",
                "suggested, with no figures",
                "its change in log loss minus that of the site of "
                + "; ".join(
                    f"{s}: {interval(m, 3)}" for s, m in zip(sites[1:], margins, strict=True)
                ),
                decide(replicated=gains_most, refuted=any(m.ci_low > 0 for m in margins)),
                "Replicated if its gain exceeds every other site's, by each 95% interval; not "
                "replicated if another's exceeds its own; else inconclusive",
            ),
            gain_claim(
                "Sharing beats pooling, on the mean over sites",
                "suggested, with no figures",
                contrast("shared", "pooled"),
            ),
            control_claim(
                "with the other sites' outcomes shuffled, the smallest site's gain goes",
                contrast("shuffled", "separate", task=small),
                contrast("shared", "shuffled", task=small),
            ),
        ],
        "site",
    )
