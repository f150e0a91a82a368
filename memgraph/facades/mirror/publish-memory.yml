# Mirrors this repository's memory to a SPARQL store after each merge.
# Save as .github/workflows/publish-memory.yml, and set the repository's secrets named below.
name: Publish memory

on:
  push:
    branches: [main]
    paths: ["**/.memgraph/**", ".memgraph/**"]
  workflow_dispatch:

permissions:
  contents: read

# One push at a time, so that an older state never overwrites a newer one.
concurrency:
  group: publish-memory
  cancel-in-progress: false

jobs:
  publish:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install memgraph-memory
      - name: Push and verify
        env:
          MEMGRAPH_MIRROR_BRANCH: main
          MEMGRAPH_MIRROR_URL: ${{ secrets.MEMGRAPH_MIRROR_URL }}
          # The rest are optional.
          MEMGRAPH_MIRROR_QUERY_URL: ${{ secrets.MEMGRAPH_MIRROR_QUERY_URL }}
          MEMGRAPH_MIRROR_TOKEN: ${{ secrets.MEMGRAPH_MIRROR_TOKEN }}
          MEMGRAPH_MIRROR_USER: ${{ secrets.MEMGRAPH_MIRROR_USER }}
          MEMGRAPH_MIRROR_PASSWORD: ${{ secrets.MEMGRAPH_MIRROR_PASSWORD }}
        run: |
          memgraph push --require-mirror
          memgraph push --require-mirror --verify
