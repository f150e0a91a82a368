"""Ordinary lines damaged and credentials missed: python -m benchmarks.redaction [SET] [--verbose] [--code FOLDER]

The sets are model-labelled. A line that holds «KIND LENGTH» has a credential there, which is drawn when the set is
read; every other line must stay as it is. With detect-secrets installed, its rules are scored on the same lines.
"""

import argparse
import base64
import importlib
import importlib.util
import random
import re
import string
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from memgraph.text.redaction import redact

SETS = Path(__file__).with_name("redaction_sets")
_LETTERS_AND_DIGITS = string.ascii_letters + string.digits
_ALPHABETS = {
    "mixed": _LETTERS_AND_DIGITS,
    "symbols": _LETTERS_AND_DIGITS + "!@#$%^&*",
    "base64": _LETTERS_AND_DIGITS + "+/",
    "urlsafe": _LETTERS_AND_DIGITS + "-_",
    "hex": "0123456789abcdef",
    "upper": string.ascii_uppercase + string.digits,
    "lower": string.ascii_lowercase + string.digits,
    "letters": string.ascii_letters,
    "digits": string.digits,
}
_WORDS = ["Summer", "Falcon", "maple", "Harbour", "tiger", "Winter", "Orchid", "dragon"]
_SLOT = re.compile(r"«(\w+) ?(\d*)»")


class Cases(NamedTuple):
    ordinary: list[str]
    credentials: list[tuple[str, str]]  # the line, and the secret in it


def draw(kind: str, length: int, dice: random.Random) -> str:
    match kind:
        case "chosen":
            return f"{dice.choice(_WORDS)}{dice.randrange(10, 2030)}{dice.choice(['', '!', '#'])}"
        case "uuid":
            return str(uuid.UUID(int=dice.getrandbits(128), version=4))
        case "basic":
            return base64.b64encode(f"admin:{draw('mixed', 12, dice)}".encode()).decode()
        case "jwt":
            return ".".join(start + draw("urlsafe", 30, dice) for start in ("eyJ", "eyJ", ""))
        case "pem":
            edge = "-----{} RSA PRIVATE" + " KEY-----"
            return "\\n".join([edge.format("BEGIN"), draw("base64", 64, dice), edge.format("END")])
    return "".join(dice.choices(_ALPHABETS[kind], k=length))


def read_cases(name: str, seed: int = 0) -> Cases:
    dice = random.Random(seed)
    cases = Cases([], [])
    for line in (SETS / f"{name}.txt").read_text("utf-8").splitlines():
        if slot := _SLOT.search(line):
            secret = draw(slot[1], int(slot[2] or 0), dice)
            cases.credentials.append((line.replace(slot[0], secret), secret))
        else:
            cases.ordinary.append(line)
    return cases


def memgraph_rules(line: str) -> str:
    return str(redact(line, []))


def damaged(lines: list[str], clean: Callable[[str], str] = memgraph_rules) -> list[str]:
    return [line for line in lines if clean(line) != line]


def missed(cases: Cases, clean: Callable[[str], str] = memgraph_rules) -> list[str]:
    """A credential is missed if six of its characters in a row remain."""
    lines = []
    for line, secret in cases.credentials:
        left = clean(line)
        if any(secret[start : start + 6] in left for start in range(len(secret) - 5)):
            lines.append(line)
    return lines


def detect_secrets_rules(*, as_config: bool) -> Callable[[str], str]:
    """Generous: any finding counts as removing the whole line. In a config file it needs no quotes round a value."""
    plugins = importlib.import_module("detect_secrets.core.plugins.util").get_mapping_from_secret_type_to_class()
    keyword = importlib.import_module("detect_secrets.plugins.keyword")
    rules = [plugin() for kind, plugin in plugins.items() if "Public IP" not in kind]

    def finds(rule: Any, line: str) -> bool:
        if as_config and isinstance(rule, keyword.KeywordDetector):
            return any(rule.analyze_string(line, keyword.CONFIG_DENYLIST_REGEX_TO_GROUP))
        found = list(rule.analyze_string(line))
        if hasattr(rule, "entropy_limit"):
            return any(rule.calculate_shannon_entropy(text) > rule.entropy_limit for text in found)
        return bool(found)

    return lambda line: "" if any(finds(rule, line) for rule in rules) else line


def code_lines(folder: Path) -> list[str]:
    """Real lines that mention the subject. They are not labelled, so a few may hold real example credentials."""
    texts = (path.read_text("utf-8", "replace") for path in sorted(folder.rglob("*.py")))
    lines = {line.strip() for text in texts for line in text.splitlines() if len(line) < 200}
    return sorted(line for line in lines if re.search(r"(?i)token|passw|secret|api.?key", line))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", nargs="?", default="held_out")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true")
    parser.add_argument("--code", type=Path, help="Take the ordinary lines from this folder's Python files.")
    options = parser.parse_args()
    cases = read_cases(options.set, options.seed)
    ordinary = code_lines(options.code) if options.code else cases.ordinary
    contenders: dict[str, Callable[[str], str]] = {"memgraph": memgraph_rules}
    if importlib.util.find_spec("detect_secrets"):
        contenders["detect-secrets, as for code"] = detect_secrets_rules(as_config=False)
        contenders["detect-secrets, as for config files"] = detect_secrets_rules(as_config=True)
    for name, clean in contenders.items():
        harmed, left = damaged(ordinary, clean), missed(cases, clean)
        print(f"{name}: damaged {len(harmed)} of {len(ordinary)}, missed {len(left)} of {len(cases.credentials)}")
        if options.verbose and clean is memgraph_rules:
            print(*(f"  damaged: {line}" for line in harmed), *(f"  missed: {line}" for line in left), sep="\n")


if __name__ == "__main__":
    main()
