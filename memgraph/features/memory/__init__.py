"""The everyday memory: storing, linking, revising, recalling and searching."""
