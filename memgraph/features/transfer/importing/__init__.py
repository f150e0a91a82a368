"""`memgraph import`: a reader per format fills a Plan, which becomes one sealed group of commits."""
