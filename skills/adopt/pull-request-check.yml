# Writes what a pull request teaches the memory to the job summary.
# Fails one that changes files without a record, or that breaks a rule of the memory.
name: memgraph

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install memgraph-memory
      - run: memgraph diff "origin/$BASE" --fail-on "$FAIL_ON" >> "$GITHUB_STEP_SUMMARY"
        env:
          BASE: ${{ github.base_ref }}
          # Set this repository variable to stale, conflicts or stale,conflicts.
          FAIL_ON: ${{ vars.MEMGRAPH_FAIL_ON }}
      - if: ${{ !cancelled() }}
        run: memgraph check --since "origin/$BASE"
        env:
          BASE: ${{ github.base_ref }}
