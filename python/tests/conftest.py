"""These tests use the installed wheel, as `check.sh` sets it up. The server is that of the checkout."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.env = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "SIGNALS_ACTOR": "tester"}

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else "".join(f"{json.dumps(one)}\n" for one in content))

    def run(self, *command, **env):
        env = {**os.environ, **self.env, **env}
        return subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True, timeout=300)

    def json(self, *arguments):
        done = self.run("signals", *arguments, "--json")
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def queue(self, *arguments, **env):
        """Runs pytest, and builds the queue from its report."""
        self.output = self.run("pytest", "--junitxml=report.xml", *arguments, **env)
        return self.json("queue", "build", "--report", "report.xml", "--exit-code", str(self.output.returncode))

    def blockers(self):
        return [blocker["kind"] for blocker in self.json("queue", "gate")["blockers"]]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def start_server(project):
    started = []

    def start():
        command = ["node", str(CHECKOUT / "dist/cli/main.js"), "serve", "--port", "0", "--no-grpc"]
        started.append(subprocess.Popen(command, cwd=project.folder, stdout=subprocess.PIPE, text=True))
        url = next(found[1] for line in started[0].stdout if (found := re.search(r"at (http:\S+?:\d+)", line)))
        project.env |= {"SIGNALS_URL": url, "OTEL_EXPORTER_OTLP_ENDPOINT": url}
        return url

    yield start
    for server in started:
        server.terminate()
        server.wait()
