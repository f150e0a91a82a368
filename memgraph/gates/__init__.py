"""The PURE gates: Python measures facts and the SHACL shapes judge them."""
