import pytest
from support import write

from memgraph.storage.paths import as_listed


@pytest.mark.parametrize(
    ("given", "listed"),
    [
        ("SRC/readme.MD", "src/README.md"),
        ("src/CAF\u00c9/menu.py", "src/caf\u00e9/Menu.py"),
        ("src/cafe\u0301/Menu.py", "src/caf\u00e9/Menu.py"),
        ("Src/New/File.py", "src/New/File.py"),
        (".", "."),
    ],
)
def test_a_path_is_spelled_as_its_folders_list_it(tmp_path, given, listed):
    write(tmp_path / "src/README.md", "")
    write(tmp_path / "src/cafe\u0301/Menu.py", "")
    assert as_listed(tmp_path, given) == listed
