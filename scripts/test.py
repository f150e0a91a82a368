"""Sets itself up and runs the tests. Arguments go to pytest."""

import sys

from bootstrap import run_in_venv

# ONNX Runtime has no build for some Pythons and systems; the tests that need it then skip.
sys.exit(run_in_venv("dev", "-m", "pytest", "-q", "-n", "auto", *sys.argv[1:], optional_extra="embeddings"))
