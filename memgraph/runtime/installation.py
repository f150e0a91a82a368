"""How another machine, such as a CI runner, installs the memgraph that runs here."""

import json
import re
import shlex
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from memgraph.storage.git import ask_git

DISTRIBUTION = "memgraph-memory"
UNKNOWN_SOURCE = "https://HOST/OWNER/memgraph"
NAME_THE_SOURCE = (
    f"This memgraph was installed from local files, which CI cannot reach. In the workflow, replace {UNKNOWN_SOURCE} "
    "with the git URL of memgraph."
)


def with_install_source(workflow: str) -> str:
    """A workflow's `pip install` takes memgraph from where this one came, not from whoever holds its name on PyPI."""
    # Installers write this file for anything that did not come from an index.
    try:
        recorded = metadata.distribution(DISTRIBUTION).read_text("direct_url.json")
    except metadata.PackageNotFoundError:
        recorded = '{"url": ""}'
    requirement = f"{DISTRIBUTION} @ {_source(json.loads(recorded))}" if recorded else DISTRIBUTION
    return workflow.replace(f"pip install {DISTRIBUTION}", f"pip install {shlex.quote(requirement)}")


def _source(origin: dict[str, Any]) -> str:
    url, commit = origin["url"], origin.get("vcs_info", {}).get("commit_id")
    if url.startswith("file:"):
        clone = Path(url2pathname(urlsplit(url).path))
        url = ask_git(clone, "config", "--get", "remote.origin.url") or "" if (clone / ".git").exists() else ""
        commit = None  # it may never have been pushed
    elif url and not commit:
        return _https(url) or f"git+{UNKNOWN_SOURCE}"  # an archive
    return f"git+{remote}{f'@{commit}' if commit else ''}" if (remote := _https(url)) else f"git+{UNKNOWN_SOURCE}"


def _https(url: str) -> str:
    """Without credentials. A runner has no SSH key, and forges serve the same path over HTTPS."""
    forms = (r"https?://(?:[^/]*@)?([^/]+)/", r"ssh://(?:[^/]*@)?([^/:]+)(?::\d+)?/", r"[\w.-]+@([\w.-]+):/?")
    found = next(filter(None, (re.fullmatch(rf"{form}([\w./~%+-]+)", url) for form in forms)), None)
    return f"https://{found[1]}/{found[2]}" if found else ""
