"""Hatch's build hook: adds the web UI's JavaScript libraries, and builds without them if npm cannot get them."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class WebLibraries(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        script = runpy.run_path(str(Path(self.root, "scripts", "web_libraries.py")))
        if problem := script["bring_in"]():
            self.app.display_warning(f"Building without the web UI's graph picture: {problem}.")
