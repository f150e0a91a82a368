"""Copies of the plugin's skills, for Claude Code without the plugin."""

import re

from memgraph.facades.setup import files
from memgraph.facades.setup.editor import Editor
from memgraph.storage.ontology import data_folder

SKILL_PREFIX = "memgraph-"
EVERY_SKILL = "all"
# In a skill's front matter, this keeps its description out of the model's context until the user calls it.
_ON_REQUEST = "\ndisable-model-invocation: true\n"


def skill_copies() -> dict[str, str]:
    """By folder name. Outside a plugin a skill has no namespace, and `init` would shadow Claude Code's own."""
    copies = {}
    for path in sorted(data_folder("skills").glob("*/SKILL.md")):
        text = re.sub(r"(?m)^name: *", f"name: {SKILL_PREFIX}", path.read_text("utf-8"), count=1)
        copies[SKILL_PREFIX + path.parent.name] = text.replace("/memgraph:", f"/{SKILL_PREFIX}")
    return copies


def installed_skills(editor: Editor) -> dict[str, str]:
    paths = sorted((editor.root / ".claude" / "skills").glob(f"{SKILL_PREFIX}*/SKILL.md"))
    return {path.parent.name: editor.text(path) for path in paths if files.is_copy(editor.text(path))}


def wanted_skills(editor: Editor, requested: tuple[str, ...]) -> dict[str, str]:
    """The default ones, and those that were requested, now or earlier."""
    copies = skill_copies()
    if EVERY_SKILL in requested:
        return copies
    names = {SKILL_PREFIX + name for name in requested}
    names |= {name for name, text in installed_skills(editor).items() if _ON_REQUEST in text}
    return {name: text for name, text in copies.items() if name in names or _ON_REQUEST not in text}


def set_skills(editor: Editor, copies: dict[str, str]) -> None:
    for name in {**copies, **installed_skills(editor)}:
        editor.set_copy(editor.root / ".claude" / "skills" / name / "SKILL.md", copies.get(name))
