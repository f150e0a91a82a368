import subprocess
import sys

WRITER = """
import pathlib, sys
from memgraph.facades.shared.hook_files import HookFiles
file = pathlib.Path(sys.argv[1])
print(flush=True)
sys.stdin.read()
for number in range(1000):
    HookFiles(file.parent).append(file, f"{sys.argv[2]} {number}\\n")
"""


def test_processes_that_append_together_lose_no_line(tmp_path):
    file = tmp_path / "журнал"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, file, name], **pipes) for name in "abcd"]
    for writer in writers:
        with writer.stdout:
            writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0] * 4
    expected = [f"{name} {number}" for name in "abcd" for number in range(1000)]
    assert sorted(file.read_bytes().decode().split("\n")[:-1]) == sorted(expected)
