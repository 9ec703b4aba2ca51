"""Networks as files that pgmpy opens."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from xml.etree import ElementTree

from biaslearn.algorithms.bayes_nets.network import BayesNet, parents_of
from biaslearn.algorithms.bayes_nets.pgmpy_models import to_pgmpy
from biaslearn.report.escape import printable

_SPELT_OUT = {"<=": "le_", ">=": "ge_", "<": "lt_", ">": "gt_", "+": "_plus"}
# pgmpy's reader takes these for keywords wherever the start of a number follows them.
_KEYWORD = re.compile(r"(table|default)(?=[\d.eE-])")
_MAX_NAME_LENGTH = 80


def plain_names(names: Iterable[str]) -> dict[str, str]:
    """Names that BIF and any file system can hold, distinct even where case is ignored."""
    wanted = {name: _plain(name) for name in names}
    plain: dict[str, str] = {}
    taken: set[str] = set()
    for name in sorted(wanted, key=lambda name: wanted[name] != name):  # Plain ones stay as is.
        candidate, copy = wanted[name], 1
        while candidate.lower() in taken:
            copy += 1
            candidate = f"{wanted[name]}_{copy}"
        plain[name] = candidate
        taken.add(candidate.lower())
    return {name: plain[name] for name in wanted}


def bif(network: BayesNet, levels: Mapping[str, Sequence[str]], title: str) -> str:
    """BIF has no way to quote, so all names go through `plain_names`."""
    from pgmpy.readwrite import BIFWriter

    variables = plain_names(levels)
    plain = {variables[name]: list(plain_names(own).values()) for name, own in levels.items()}
    model = to_pgmpy(network, plain)
    model.name = "task_" + re.sub(r"variable|probability|\W", "_", title)
    return str(BIFWriter(model))


def xmlbif(network: BayesNet, levels: Mapping[str, Sequence[str]], title: str) -> str:
    """XMLBIF with every name as it is, which pgmpy reads; its own writer would alter levels."""

    def add(parent: ElementTree.Element, tag: str, *texts: str) -> None:
        for text in texts:
            ElementTree.SubElement(parent, tag).text = printable(text)

    root = ElementTree.Element("BIF", VERSION="0.3")
    body, names = ElementTree.SubElement(root, "NETWORK"), list(levels)
    add(body, "NAME", title)
    for name in names:
        variable = ElementTree.SubElement(body, "VARIABLE", TYPE="nature")
        add(variable, "NAME", name)
        add(variable, "OUTCOME", *levels[name])
    for child, name in enumerate(names):
        definition = ElementTree.SubElement(body, "DEFINITION")
        add(definition, "FOR", name)
        add(definition, "GIVEN", *(names[parent] for parent in parents_of(network.arcs, child)))
        add(definition, "TABLE", " ".join(map(repr, network.tables[child].ravel().tolist())))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _plain(name: str) -> str:
    text = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    for sign, word in _SPELT_OUT.items():
        text = text.replace(sign, word)
    text = "_".join(filter(None, re.split(r"[^A-Za-z0-9_.-]+", text))).lstrip(".")
    return _KEYWORD.sub(r"\1_", text)[:_MAX_NAME_LENGTH] or "unnamed"
