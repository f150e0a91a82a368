"""Document trees, the sources they are read from, and the themes they carry."""
