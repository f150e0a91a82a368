"""Which edits make a note stale, and what it then says."""

import pytest

from memgraph.graph.anchors.fingerprints import changes_since, take_fingerprint
from memgraph.storage.anchors import Anchor
from memgraph.text.globs import glob_matches


def changes(anchor, before, after, note=""):
    anchor = Anchor.parse(anchor)
    fingerprint = take_fingerprint(anchor, before, note)
    assert fingerprint.body or fingerprint.lines
    return changes_since(fingerprint, anchor, after)


# An anchor, a file in which its definition holds 40, and that file reformatted and edited elsewhere.
SYMBOLS = [
    (
        "a.py#Queue.flush",
        "class Queue:\n  @retry('x')\n  def flush(self, a):\n    '''Send.\n    Now.'''\n    return send(a, 40), 0XF\n",
        'import os\nclass Queue():\n    @retry("x")\n    def flush(\n        self,\n        a,\n    ):\n'
        '        """Send.\n        Now.\n        """\n        # why\n        return (send(a, 40,), 0xF)\n',
    ),
    ("a.py#LIMITS", "LIMITS: dict = {'a': 40}\nB = 1", 'B = 2\nLIMITS: dict = {\n    "a": 40,\n}'),
    (
        "a.js#flush",
        "export const flush = x => send({'size': 40, to: 'a'}, .50)",
        'export const flush = (x) =>\n  send(\n    { size: 40, to: "a" },\n    0.5,\n  );\nlet y;',
    ),
    (
        "a.js#Queue.#take",
        "class Queue { #take() { return 40 } }",
        "class Queue {\n  size = 1;\n  #take() {\n    return 40;\n  }\n}",
    ),
    (
        "a.js#flush",
        "module.exports.flush = function () { return 40 }",
        "module.exports.flush = function() {\n return 40;\n};",
    ),
    ("a.ts#Size", "type Size = 40 | 'all'", 'type Size =\n  | 40\n  | "all";'),
    (
        "a.ts#Queue.flush",
        "class Queue { async flush<T>(a: {b: T, c: T}) { await f(40) } }",
        "class Queue {\n  async flush<T>(a: { b: T; c: T }) {\n    await f(40);\n  }\n  other() {}\n}",
    ),
    (
        "a.tsx#Row",
        "function Row() { return <p w={40}>a b</p> }",
        "function Row() {\n  return (\n    <p w={40}>\n      a\n      b\n    </p>\n  );\n}",
    ),
    (
        "a.go#Queue.Flush",
        "package a\nfunc (q *Queue[T]) Flush() { q.send(1,40) }\nfunc (m Mail) Flush() {}\n",
        "package a\n\nfunc (q *Queue[T]) Flush() {\n\tq.send(\n\t\t1, 40,\n\t)\n}\nfunc (m Mail) Flush() { x() }\n",
    ),
    ("a.go#Max", "package a\nconst (\nMax=40\nMin=1\n)\n", "package a\n\nconst (\n\tMax = 40\n\tMin = 2\n)\n"),
    (
        "a.rs#Queue::flush",
        "impl<T> Send for Queue<T> { fn flush(&self) -> u8 { match self.a { A => f(40), _ => 0 } } }",
        "impl<T> Send for Queue<T> {\n fn flush(\n &self,\n ) -> u8 {\n match self.a {\n A => {\n f(40)\n }\n"
        " _ => 0,\n }\n }\n}",
    ),
    (
        "a.rs#Job",
        "#[repr(align(40))]\nstruct Job { a: u8 }",
        "/// A job.\n#[repr(align(40))]\nstruct Job {\n a: u8,\n}",
    ),
    (
        "A.java#flush",
        "class A { void flush() { f(1); } void flush(int a) { f(40); } }",
        "class A {\n void flush() {\n f(1);\n }\n void flush(long b) {}\n void flush(int a) {\n f(40);\n }\n}",
    ),
    ("A.java#MAX", "class A { static final int MAX=40; }", "class A {\n static final int MAX = 40;\n int b;\n}"),
    ("A.java#url", "class A { @Size(max=40) String url, b; }", "class A {\n @Size(max = 40)\n String url, c;\n}"),
    ("A.java#A.take(int)", "class A { int take(int a) { return 40; } }", "class A {\n int take(int a) {return 40;}\n}"),
    ("a.go#(*Q).Size", "package a\nfunc (q *Q) Size() { f(40) }", "package a\n\nfunc (q *Q) Size() {\n\tf(40)\n}"),
    ("a.py#HIGH", "LOW,HIGH = 1,40", "import os\nLOW, HIGH = 1, 40"),
    ("a.py#Size", "type Size=Literal[40]", "import os\ntype Size = Literal[40]"),
    ("a.ts#send", "export const {open,send} = connect(40)", "let a;\nexport const { open, send } = connect(40);"),
    ("a.js#default", "export default function(){return 40}", "let a;\nexport default function () {\n return 40;\n}"),
    ("a.yaml#server.port", "server:\n  port: 40\n  host: a", "server:\n    port:  40 # why\n    host: b"),
    ("a.c#MAX_BATCH", "#define MAX_BATCH 40\nint a;", "int b;\n#define MAX_BATCH  40 /* why */"),
]


@pytest.mark.parametrize(("anchor", "before", "reformatted"), SYMBOLS)
def test_a_symbol_is_stale_only_when_its_code_changes(anchor, before, reformatted):
    assert changes(anchor, before, reformatted) == []
    [change] = changes(anchor, before, before.replace("40", "100"))
    assert "40" in change.split(" is now ")[0]
    assert "100" in change.split(" is now ")[1]
    assert changes(anchor, before, "")[0].endswith("is gone")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("return (a + b) * c", "return a + b * c"),
        ("return g()", "return g"),
        ("return (1,)", "return (1)"),
        ("return 1.0", "return 1"),
        ("return 'a b'", "return 'ab'"),
        ("return b'a'", "return 'a'"),
        ("return f'{a}'", "return '{a}'"),
        ("return {'a': 1}", "return {a: 1}"),
        ("if a:\n  b()\n  c()", "if a:\n  b()\n c()"),
    ],
)
def test_what_only_looks_like_formatting(before, after):
    assert changes("a.py#f", f"def f():\n {before}", f"def f():\n {after}")


SETTINGS = """\
import os
MAX_BATCH = 40
WIDTH = 40
RETRY_ON = (500, 502)
timeout = 30_000
REGION = 'eu-west-1'
def flush(rows):
    result = 1
    result = 2
"""


@pytest.mark.parametrize(
    ("note", "old", "new", "said"),
    [
        ("MAX_BATCH is 40", "H = 40\nW", "H = 100\nW", "MAX_BATCH = 40 is now MAX_BATCH = 100"),
        ("MAX_BATCH is 40", "H = 40\nW", "H = 40 * 2\nW", "MAX_BATCH = 40 is now MAX_BATCH = 40 * 2"),
        ("MAX_BATCH is 40", "MAX_BATCH = 40\n", "", "MAX_BATCH = 40 is gone"),
        ("MAX_BATCH is 40", "MAX_BATCH = 40\n", "# MAX_BATCH = 40\n", "MAX_BATCH = 40 is gone"),
        ("MAX_BATCH is 40", "WIDTH = 40", "WIDTH = 41", None),
        ("MAX_BATCH is 40", "import os", "import os\nprint(MAX_BATCH)", None),
        ("A batch holds 40 rows", "H = 40\nW", "H = 100\nW", "MAX_BATCH = 40 is now MAX_BATCH = 100"),
        ("A batch holds 40 rows", "WIDTH = 40", "WIDTH = 41", None),
        ("The limit is 40", "H = 40\nW", "H = 100\nW", "MAX_BATCH = 40 is now MAX_BATCH = 100"),
        ("`RETRY_ON` lacks some", "502)", "502, 503)", "RETRY_ON = (500, 502) is now RETRY_ON = (500, 502, 503)"),
        ("`RETRY_ON` lacks some", "(500, 502)", "(\n    500,\n    502,\n)", None),
        ("The timeout must stay high", "30_000", "5", "timeout = 30_000 is now timeout = 5"),
        ("We wait 30,000 ms", "30_000", "5", "timeout = 30_000 is now timeout = 5"),
        ("Data stays in eu-west-1", "eu-west-1", "us-east-1", "REGION = 'eu-west-1' is now REGION = 'us-east-1'"),
        ("Data stays in eu-west-1", "'", '"', None),
        ("flush() loses the result", "(rows)", "(rows, force)", "def flush(rows): is now def flush(rows, force):"),
        ("flush() loses the result", "result = 1", "result = 3", None),
    ],
)
def test_a_whole_file_goes_by_the_lines_that_the_note_names(note, old, new, said):
    assert changes("settings.py", SETTINGS, SETTINGS.replace(old, new), note) == ([said] if said else [])


@pytest.mark.parametrize(
    ("path", "one", "other"),
    [
        ("a.json", '{"a": 1, "maxBatch": 40, "b": [1]}', '{\n  "a": 1,\n  "maxBatch": 40,\n  "b": [\n    1\n  ]\n}'),
        ("a.ts", "const maxBatch = pick(a).or(40)", "const maxBatch =\n  pick(a)\n    .or(40);"),
        ("a.ts", "f({ maxBatch: a ? 40 : 1 })", "f({\n  maxBatch: a\n    ? 40\n    : 1,\n});"),
        ("a.rs", "if maxBatch > 40 {\n f()\n}", "if maxBatch > 40\n{\n f()\n}"),
        ("a.py", "maxBatch = a if b else 40", "maxBatch = (\n    a\n    if b\n    else 40\n)"),
        ("a.md", "* Keep maxBatch at 40 rows\n  or fewer.", "- Keep maxBatch at 40\n  rows or fewer."),
    ],
)
def test_named_lines_may_be_joined_or_spread(path, one, other):
    for before, after in ((one, other), (other, one)):
        assert changes(path, before, after, "maxBatch is 40") == []
        assert changes(path, before, after.replace("40", "41"), "maxBatch is 40")


@pytest.mark.parametrize(
    ("glob", "path", "matches"),
    [
        ("*.py", "src/a.py", True),
        ("src/*.py", "src/deep/a.py", False),
        ("src/**/*.{ts,tsx}", "src/a.tsx", True),
        ("src/**", "src/deep/a.py", True),
        ("src/*", "lib/src/a.py", False),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", True),
        ("**/a/" * 30 + "b", "a/" * 60 + "c", False),
    ],
)
def test_globs(glob, path, matches):
    assert glob_matches(glob, path) is matches


VARIABLES = "".join(
    f'variable "{name}" {{\n  type = string\n  default = "{size}"\n}}\n\n'
    for name, size in [("web", "c5.large"), ("database", "r5.xlarge"), ("worker", "r5.2xlarge")]
)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"r5.xlarge"', '"r6g.large"', 'is now default = "r6g.large"'),
        ('  default = "r5.xlarge"\n', "", "has changed or gone"),
        ('"database" {\n  type = string\n  default = "r5.xlarge"', '"db" {\n  default = "m7"', "has changed or gone"),
    ],
)
def test_a_line_is_not_taken_for_its_namesake_in_another_block(work, old, new, said):
    work.write("variables.tf", VARIABLES)
    work.note("Anything smaller than r5.xlarge swaps", "variables.tf")
    work.edit("variables.tf", old, new)
    assert work.changes() == [f'default = "r5.xlarge" {said}']


def test_a_quoted_line_takes_no_marks_from_its_neighbours():
    before = 'A = 1\n"""About A."""\nMAX_BATCH = 40\n(a, b) = f()\n'
    said = changes("a.py", before, before.replace("40", "100"), "MAX_BATCH is 40")
    assert said == ["MAX_BATCH = 40 is now MAX_BATCH = 100"]
