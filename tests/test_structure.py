"""Rules of the source tree that `lint-imports` cannot state."""

import ast
import re
import subprocess
import sys

import pytest
from support import ROOT

from memgraph.wiring import FEATURES

PACKAGE = ROOT / "memgraph"
TABLES = "nodes|links|link_rows|holding_links|graphs|commits|versions|attributes|json_each"
SQL = re.compile(rf"\b(FROM|JOIN|INTO|UPDATE) ({TABLES})\b|^WHERE [a-z(]|^ORDER BY [a-z]")
# It reads another program's database.
FOREIGN_SQL = "features/transfer/importing/understanding_database.py"


def texts_in(source):
    constants = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant))
    return [node.value for node in constants if isinstance(node.value, str)]


def sources():
    return {path.relative_to(PACKAGE).as_posix(): path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")}


def has_sql(source):
    runs_sql = re.search(r"catalog\.(execute|executemany|rows|column|scalar)\(", source)
    return bool(runs_sql) or any(map(SQL.search, texts_in(source)))


@pytest.mark.parametrize(
    "source", ['view.nodes("WHERE model = ?", model)', 'sql = f"SELECT id FROM nodes {more}"', "view.catalog.rows(sql)"]
)
def test_sql_is_recognised(source):
    assert has_sql(source)


def test_sql_stands_only_in_the_core_and_in_queries_files():
    def may_have_sql(name):
        return name.startswith(("storage/", "graph/", "search/")) or name.endswith("/queries.py") or name == FOREIGN_SQL

    assert [name for name, source in sources().items() if not may_have_sql(name) and has_sql(source)] == []


def test_sys_terms_are_constants():
    spelt_out = {
        name: text
        for name, source in sources().items()
        for text in texts_in(source)
        if re.fullmatch(r"sys:\w+", text) and name != "storage/vocabulary.py"
    }
    assert spelt_out == {}


def test_the_wiring_names_every_feature_operation_and_review():
    features = {name.split("/", 1)[1]: source for name, source in sources().items() if name.startswith("features/")}
    assert {name.split("/")[0] for name in features if "/" in name} == {feature.name for feature in FEATURES}
    operations = {f"{feature.name}/operations/{module}.py" for feature in FEATURES for module in feature.operations}
    assert {name for name, source in features.items() if "\n@operation(" in source} == operations
    reviews = {f"{feature.name}/{module}.py" for feature in FEATURES for module in feature.reviews}
    assert {name for name, source in features.items() if "\ndef review(tx" in source} == reviews


def test_the_operation_in_the_contributing_guide_runs(harbour, store):
    query, operation = re.findall(r"```python\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text("utf-8"), re.DOTALL)[:2]
    program = [
        "import sys; from memgraph import Memory; from memgraph.features.memory import queries",
        f"exec({query!r}, vars(queries))",
        operation,
        "print(Memory(sys.argv[1]).call('memory_oldest', {'limit': '1'}))",
    ]
    # In a process of its own, since an operation cannot be taken out of the registry again.
    printed = subprocess.run([sys.executable, "-c", "\n".join(program), store], capture_output=True, text=True)
    assert re.fullmatch(r"Ada \[Person \w+\]\n", printed.stdout), printed.stderr
