"""An `evidence` fixture that writes what `signals queue build` reads. Copy this file beside your tests.

It writes the text as it is. `queue build` scrubs what it puts in the queue, so upload the queue and not the evidence.
"""

import copy
import hashlib
import json
from decimal import Decimal
from pathlib import Path

import pytest

EVIDENCE_FOLDER = Path(".artifacts/evidence").resolve()


def canonical_number(number):
    """As JavaScript prints it: 1.0 is 1, and only very large and very small numbers have an exponent."""
    if number == 0:
        return "0"
    exact = Decimal(repr(float(number))).normalize()
    if not exact.is_finite():
        return "null"
    return format(exact, "f" if -7 < exact.adjusted() < 21 else "e")


def canonical_json(value):
    """RFC 8785. `json.dumps` differs from it in numbers and in the order of keys."""
    if isinstance(value, dict):
        items = sorted(value.items(), key=lambda item: str(item[0]).encode("utf-16-be"))
        return "{" + ",".join(f"{canonical_json(str(key))}:{canonical_json(item)}" for key, item in items) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join(map(canonical_json, value)) + "]"
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return canonical_number(value)
    return json.dumps(value, ensure_ascii=False, default=str)


def case_id(suite, name, case_input):
    return hashlib.sha256(f"{suite}|{name}|{canonical_json(case_input)}".encode()).hexdigest()


def junit_names(node):
    """The classname and name that pytest gives this test in its JUnit report."""
    path, *classes = node.parent.nodeid.split("::")
    return ".".join([path.removesuffix(".py").replace("/", "."), *classes]), node.name


RECORDED = pytest.StashKey[dict]()


@pytest.fixture
def evidence(request):
    """Call it with the input before the model runs, and set "output" on the dict that it returns."""

    def record(case_input, **fields):
        suite, name = junit_names(request.node)
        identity = {"format": 1, "caseId": case_id(suite, name, case_input), "suite": suite, "name": name}
        request.node.user_properties.append(("signals.caseId", identity["caseId"]))
        request.node.stash[RECORDED] = {**identity, "input": copy.deepcopy(case_input), **fields}
        return request.node.stash[RECORDED]

    return record


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if call.when == "call" and RECORDED in item.stash and not report.skipped:
        recorded = {**item.stash[RECORDED], "status": report.outcome}
        EVIDENCE_FOLDER.mkdir(parents=True, exist_ok=True)
        file = EVIDENCE_FOLDER / f"{recorded['caseId']}.{report.outcome}.json"
        file.write_text(json.dumps(recorded, default=str))
