"""Provoking, comparing and recording new connections."""
