"""Notes that are tied to code: anchoring them, finding the stale ones, and confirming them."""
