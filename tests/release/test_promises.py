"""What was released keeps working. Neither fixture is ever regenerated to make a test pass."""

import shutil
from pathlib import Path

from release.surface import recorded, surface
from support import cli, store_resource

from memgraph import Memory

FROZEN = Path(__file__).with_name("format-1")


def test_nothing_public_has_gone():
    assert sorted(recorded() - surface()) == []


def test_everything_public_is_recorded():
    assert sorted(surface() - recorded()) == [], "run: python tests/release/surface.py"


def test_a_format_1_store_opens_whole_and_takes_writes(tmp_path):
    store = shutil.copytree(FROZEN / "store", tmp_path / "store")
    done = cli("export", store=store, env={"TOOL_MODE": "synthetic_reader"})
    assert done.stderr == ""
    assert done.stdout.split("\n") == (FROZEN / "export.nq").read_bytes().decode().replace("\r\n", "\n").split("\n")
    with Memory(store) as memory:
        ada = memory.recall("Ada")
        assert ada.conflicts
        assert store_resource(memory, "Person", "Ada", desk="7").id == ada.id
