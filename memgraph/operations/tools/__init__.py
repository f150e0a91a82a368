"""One module per family of operations. The registry imports every module here."""
