"""`--minutes`: which shortcuts a comparison takes, and the order in which methods are trained.

Both follow from forecasts alone. The clock decides only how far down that order a run gets.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config, Overhead
from biaslearn.studies.table.request import Request, read_request
from biaslearn.studies.table.source import Source
from biaslearn.tabular import learners

Shortcut = dict[str, Any]

# The forecasts may be half the truth, or the machine twice as slow, so they get only a share of
# the time: all methods, the first two stages, and the stage that cannot be left out.
_SHARE_FOR_ALL, _SHARE_FOR_TWO, _SHARE_FOR_FIRST = 0.8, 0.7, 0.35
# With fewer rows, one test fold is too small to show anything.
_ROWS_TO_HOLD_OUT = 1000
_MIN_TRAINING_ROWS = 500
# Families in the order in which they enter; the user's own come between. In a wide table forests go
# first, since they can always share there.
_LEADING, _TRAILING = ("linear", "forest"), ("nets", "boosting")


def stages(seconds: Mapping[str, float], wide: bool) -> list[list[str]]:
    """The methods with these costs in stages, of which any first few make a fair comparison.

    Each family of models enters on both sides at once, with its separate methods and one way of
    sharing. The other ways follow, cheapest first. The first stage has both sides.
    """
    side = {name: learners.get(name).side for name in seconds}
    families = defaultdict(list)
    # Plain pooling is the weakest way to share, so it stands for a family only if no other can.
    for name in sorted(seconds, key=lambda name: name.startswith("pooled")):
        families[learners.get(name).family].append(name)
    means, leading = families.pop("mean", []), _LEADING[::-1] if wide else _LEADING
    own = [family for family in families if family not in _LEADING + _TRAILING]
    entries, later = [], []
    for names in (families[one] for one in (*leading, *own, *_TRAILING) if one in families):
        later += [name for name in names if side[name] == "sharing"][1:]
        entries.append([name for name in names if name not in later])

    pairs = [names for names in entries if len({side[name] for name in names}) > 1]
    first = pairs[:1] or list({side[names[0]]: names for names in reversed(entries)}.values())
    return [
        [*means, *(name for names in first for name in names)],
        *(names for names in entries if names not in first),
        *([name] for name in sorted(later, key=seconds.__getitem__)),
    ]


def shortened(
    config: Config, cores: int, overhead: Overhead, batches_of: Callable[[Request], list[Batch]]
) -> Config:
    """The config with as few `shortcuts` as let enough of the methods fit."""
    # This process took as long to start as a job does. Shortcuts cannot save a few seconds.
    available = max(60 * config["minutes"] - 2 * overhead.start - overhead.finish, 10)
    config = config | {"shortcuts": {}}

    def take_until_fit(shortcuts: Iterable[Shortcut], stages: float, share: float) -> None:
        for shortcut in shortcuts:
            if shortcut.items() <= config["shortcuts"].items():
                continue
            batches = batches_of(read_request(config))
            seconds = [batch.seconds for batch in batches if batch.stage < stages]
            if max(*seconds, sum(seconds) / cores) <= share * available:
                return
            config["shortcuts"] |= shortcut
            config.update({key: value for key, value in shortcut.items() if key in config})

    take_until_fit(_mild_shortcuts(read_request(config)), math.inf, _SHARE_FOR_ALL)
    deep = _deep_shortcuts(read_request(config).source)
    take_until_fit(deep, 2, _SHARE_FOR_TWO)
    take_until_fit(deep, 1, _SHARE_FOR_FIRST)
    take_until_fit(_last_resorts(read_request(config).source), 1, _SHARE_FOR_FIRST)
    return config


def _mild_shortcuts(request: Request) -> Iterator[Shortcut]:
    """Those worth taking so that every method fits. Each is a key of the config."""
    if not request.options.quick:
        yield {"quick": True}
    if request.options.repeats != 1:
        yield {"repeats": 1}


def _deep_shortcuts(source: Source) -> list[Shortcut]:
    """Those worth taking so that a second stage fits."""
    found: list[Shortcut] = []
    if len(source.splits[-1].train) >= _ROWS_TO_HOLD_OUT and source.scheme == "cross_validation":
        found.append({"holdout": True})
    elif source.scheme != "test_file" and source.design["folds"] > 3:
        found.append({"folds": 3})
    return [*found, {"lean": True}]


def _last_resorts(source: Source) -> Iterator[Shortcut]:
    """Fewer rows favour sharing, so they are cut only if there would be no answer otherwise."""
    rows = len(source.splits[-1].train)
    while (rows := rows * 2 // 3) >= _MIN_TRAINING_ROWS:
        yield {"train_rows": rows}
