"""Finds recognisable credentials in text, so that they are never written."""

import re
from functools import partial
from typing import Any

_SECRET_WORD = r"(?:pass(?:word|wd|phrase)|_pass|_pwd|secret(?:[_-]?(?:access[_-]?)?key)?|api[_ -]?key|token)"
# A placeholder, a path, a call, an attribute, or words joined by hyphens.
_HARMLESS = (
    r"[$<{%*\[~.].*|\w+://.*|/[a-z]+/.*|[\w.]+[(\[].*|[a-z_]\w*(\.[a-z_]\w*)+|[a-z0-9]{1,12}([-_/][a-z0-9]{1,12})+"
)

_OPENERS = {")": "(", "]": "[", "}": "{"}

# The `secret` group, if there is one, is the part that goes.
_PATTERNS = {
    "private key": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:[\s\S]{0,20000}?-----END [A-Z ]{0,30}-----|(?:\s+[A-Za-z0-9+/=]{16,})+)",
    "AWS access key": r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "GitHub token": r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})",
    "GitLab token": r"\bglpat-[\w-]{20,}",
    "Slack token": r"\b(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}|https://hooks\.slack\.com/services/[\w/]{20,}",
    "Stripe key": r"\b(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    "API key": (
        r"\bsk-(?:(?:ant|proj)-[\w-]{20,}|(?=[\w-]{0,40}[A-Za-z0-9]{20})[\w-]{20,})|"
        r"\bSG\.[\w-]{20,}\.[\w-]{30,}"
    ),
    "Google key": r"\bAIza[\w-]{35}|\bya29\.[\w-]{30,}",
    "package token": r"\b(?:npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40,}|hf_[A-Za-z0-9]{30,})",
    "JSON web token": r"(?<![\w-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}",
    "URL password": r"://[^\s:/@]{0,100}:(?P<secret>(?![$<{*\[]|(?:password|pass)@|\d+[?#])[^\s/]{3,200})@",
    "bearer token": r"\b(?:[Bb]earer|Authorization: Basic) (?P<secret>(?=[\w.~+/-]{0,200}\d)[\w.~+/-]{20,}=*)",
    "secret value": rf"(?i:{_SECRET_WORD})[\"']?[ \t]{{0,8}}[:=][ \t]{{0,8}}[\"'`]?(?P<secret>[^\s\"'`,;]{{8,500}})",
}
# A pattern is run only on text that has one of its clues, which are far quicker to look for.
_CLUES = {
    "private key": ("private key",),
    "AWS access key": ("akia", "asia"),
    "GitHub token": ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
    "GitLab token": ("glpat-",),
    "Slack token": ("xox", "xapp-", "hooks.slack"),
    "Stripe key": ("k_live_", "k_test_", "whsec_"),
    "API key": ("sk-", "sg."),
    "Google key": ("aiza", "ya29."),
    "package token": ("npm_", "pypi-", "hf_"),
    "JSON web token": ("eyj",),
    "URL password": ("://",),
    "bearer token": ("bearer ", ": basic "),
    "secret value": ("pass", "_pwd", "secret", "key", "token"),
}


def redact(value: Any, found: list[str], key: str = "") -> Any:
    """A copy of JSON-like data with credentials replaced by a marker. Their kinds are added to `found`."""
    if isinstance(value, dict):
        return {redact(name, found): redact(entry, found, name) for name, entry in value.items()}
    if isinstance(value, list):
        return [redact(entry, found, key) for entry in value]
    if not isinstance(value, str) or len(value) < 8:
        return value
    lowered = value.lower()
    for kind, pattern in _PATTERNS.items():
        if any(clue in lowered for clue in _CLUES[kind]):
            value = re.sub(pattern, partial(_replace, kind, found), value, flags=re.ASCII)
    if re.search(rf"(?i){_SECRET_WORD}$", key[-40:]) and _looks_secret(value):
        found.append("secret value")
        return "[redacted secret value]"
    return value


def _replace(kind: str, found: list[str], match: re.Match[str]) -> str:
    start, end = match.span("secret" if "secret" in match.re.groupindex else 0)
    if kind == "secret value":
        value = match["secret"].rstrip(".:")
        while value[-1:] in _OPENERS and _OPENERS[value[-1]] not in value:  # it closes what began before the value
            value = value[:-1]
        if not _looks_secret(value):
            return match[0]
        end = start + len(value)
    elif kind == "bearer token" and re.fullmatch(r"[a-z]{1,20}\d?([-_][a-z]{1,20}\d?)+\.?", match["secret"]):
        return match[0]
    found.append(kind)
    return f"{match.string[match.start() : start]}[redacted {kind}]{match.string[end : match.end()]}"


def _looks_secret(value: str) -> bool:
    mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value) and not re.search(r"\s", value)
    return bool(mixed) and 8 <= len(value) <= 500 and (not re.fullmatch(_HARMLESS, value) or _is_uuid(value))


def _is_uuid(value: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", value))
