import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


def changes(*arguments, **variables):
    command = [sys.executable, Path(__file__).with_name("process_state.py"), *arguments]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@pytest.mark.parametrize("rdflib", ["ready", "absent"])
def test_importing_and_using_the_library_changes_nothing_process_wide(rdflib):
    assert changes(rdflib) == {}


def test_nor_does_the_embedding_model(model):
    """Whoever imports numpy gets its own warnings filters, so that is done beforehand."""
    assert changes("numpy", **model) == {}
