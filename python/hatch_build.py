"""Puts the TypeScript engine in the package when it is built from a checkout. A source archive has it already."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleEngine(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        checkout = Path(self.root).parent
        if not (checkout / "src" / "cli").is_dir():
            return
        npm = shutil.which("npm")
        if not npm:
            raise RuntimeError("Building llm-signals from a checkout needs Node.js 20.19 or later, with npm.")
        if not (checkout / "node_modules").is_dir():
            subprocess.run([npm, "ci"], cwd=checkout, check=True)
        subprocess.run([npm, "run", "build:wheel-engine"], cwd=checkout, check=True)
