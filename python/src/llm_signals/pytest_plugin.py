"""The `evidence` fixture, and all else that `signals queue build` needs to know of a pytest run.

It goes into the JUnit report, so it always belongs to the run that the report describes. The text is written as it
is, and `queue build` scrubs what it puts in the queue: upload the queue, and not the report.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Generator, Sequence
from decimal import Decimal
from typing import Any

import pytest

Record = Callable[..., dict[str, Any]]

# The evidence of the try that is under way.
RECORDED = pytest.StashKey[dict[str, Any]]()


def _canonical_number(number: float) -> str:
    """As JavaScript prints it: 1.0 is 1, and only very large and very small numbers have an exponent."""
    if number == 0:
        return "0"
    exact = Decimal(repr(float(number))).normalize()
    return format(exact, "f" if -7 < exact.adjusted() < 21 else "e")


def _canonical_json(value: object) -> str:
    """RFC 8785. `json.dumps` differs from it in numbers and in the order of keys."""
    if isinstance(value, dict):
        items = sorted(value.items(), key=lambda item: item[0].encode("utf-16-be", "surrogatepass"))
        return "{" + ",".join(f"{_canonical_json(key)}:{_canonical_json(item)}" for key, item in items) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_canonical_json, value)) + "]"
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return _canonical_number(value)
    return json.dumps(value, ensure_ascii=False)


def plain(value: object) -> Any:
    """A copy that JSON can hold. A number that is not finite becomes None, and any other object its text."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if hasattr(value, "model_dump"):
        return plain(value.model_dump(mode="json"))
    return json.loads(json.dumps(value, default=str), parse_constant=lambda _: None)


def case_id(suite: str, name: str, case_input: object) -> str:
    text = f"{suite}|{name}|{_canonical_json(plain(case_input))}"
    well_formed = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return hashlib.sha256(well_formed.encode()).hexdigest()


def _junit_names(node: pytest.Item) -> tuple[str, str]:
    """The classname and name that pytest gives this test in its JUnit report."""
    path, *classes = (node.parent or node).nodeid.split("::")
    return ".".join([path.removesuffix(".py").replace("/", "."), *classes]), node.name


@pytest.fixture
def evidence(request: pytest.FixtureRequest) -> Record:
    """Call it with the input before the model runs, and set "output" on the dict that it returns."""

    def record(case_input: object, **fields: object) -> dict[str, Any]:
        suite, name = _junit_names(request.node)
        identity = {"format": 1, "caseId": case_id(suite, name, case_input), "suite": suite, "name": name}
        # Agents append to the list of messages that they are given.
        recorded = {**identity, "input": plain(case_input), **fields}
        request.node.stash[RECORDED] = recorded
        return recorded

    return record


@pytest.fixture
def _signals_node(request: pytest.FixtureRequest) -> pytest.Item:
    """The test itself, under a name that a dataset's test function does not use."""
    node: pytest.Item = request.node
    return node


class _Witness:
    """Writes each try's evidence and failure into its own reports, and counts the tests that never ran."""

    def __init__(self) -> None:
        self.failure: dict[str, str] | None = None
        self.collected: set[str] = set()
        self.finished: set[str] = set()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.failed and not self.failure and hasattr(item, "execution_count"):
            crash = getattr(report.longrepr, "reprcrash", None)
            message = crash.message if crash else str(report.longrepr)
            if report.when != "call":
                message = f'failed on {report.when} with "{message}"'
            # JUnit says nothing about a try that pytest-rerunfailures runs again.
            self.failure = {"@message": message, "#text": str(report.longrepr)}
        if self.failure:
            report.user_properties.append(("signals.failure", json.dumps(self.failure)))
        if RECORDED in item.stash:
            report.user_properties.append(("signals.evidence", json.dumps(plain(item.stash[RECORDED]))))
        if report.when == "teardown":
            self.failure = None
            if RECORDED in item.stash:
                del item.stash[RECORDED]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.collected.update(item.nodeid for item in session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self.collected.update(ids)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when != "setup" or not report.passed:
            self.finished.add(report.nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        # Only this plugin can add a property to the suite after the tests, or under xdist.
        for plugin in session.config.pluginmanager.get_plugins():
            if type(plugin).__name__ == "LogXML":
                plugin.add_global_property("signals.notRun", len(self.collected - self.finished))


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_Witness(), f"witness of {__name__}")
