"""Sets itself up and runs the tests. Arguments go to pytest."""

import sys

from bootstrap import run_in_venv

sys.exit(run_in_venv("dev,embeddings", "-m", "pytest", "-q", "-n", "auto", *sys.argv[1:]))
