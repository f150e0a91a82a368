"""Finds credentials in text, so that they are never written.

One is known by its own format, by its place in a URL or a command, or by the name that it is given. No pattern looks
further than a fixed distance or past the start of its next match, so time is linear in the text.
"""

import re
from functools import partial
from typing import Any, NamedTuple

from memgraph.text.secret_values import is_chosen_password, is_generated, is_hex


class _Format(NamedTuple):
    kind: str
    clues: tuple[str, ...]  # the pattern runs only on text that has one of these, which are far quicker to look for
    pattern: str  # its `secret` group, if it has one, is the part that goes


_ARGUMENT = r"""["']?(?P<secret>[^\s"'`]{4,200}+)"""
_FORMATS = (
    _Format(
        "private key",
        ("private key",),
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:[^-]++|-(?!----))*+-----END [A-Z ]{0,30}-----|(?:(?:\s|\\[rn])++[A-Za-z0-9+/=]{16,}+)++)",
    ),
    _Format("private key", ("age-secret-key-",), r"\bAGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    _Format("AWS access key", ("akia", "asia"), r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    _Format(
        "GitHub token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})",
    ),
    _Format("GitLab token", ("glpat-", "glrt-", "gldt-"), r"\bgl(?:pat|rt|dt)-[\w-]{20,}"),
    _Format("Slack token", ("xox", "xapp-"), r"\b(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}"),
    _Format("Slack token", ("hooks.slack",), r"https://hooks\.slack\.com/services/[\w/]{20,}"),
    _Format("webhook token", ("/api/webhooks/",), r"/api/webhooks/\d{15,22}/(?P<secret>[\w-]{40,})"),
    _Format("bot token", (":aa",), r"(?<!\d)\d{8,10}:AA[\w-]{33}"),
    _Format("Stripe key", ("k_live_", "k_test_", "whsec_"), r"\b(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    _Format("API key", ("sk-",), r"\bsk-(?:(?:ant|proj)-[\w-]{20,}|(?=[\w-]{0,40}[A-Za-z0-9]{20})[\w-]{20,})"),
    _Format("API key", ("sg.",), r"(?<![\w-])SG\.[\w-]{20,}+\.[\w-]{30,}"),
    _Format(
        "API key",
        ("_v1_", "shpat_", "gsk_", "lin_api_", "hvs.", "dapi", "glsa_", "sbp_", "xai-"),
        r"\b(?:do[opr]_v1_|shpat_|gsk_|lin_api_|hvs\.|dapi|glsa_|sbp_|xai-)(?=[A-Za-z0-9]{24})[\w-]{24,}",
    ),
    _Format("Google key", ("aiza", "ya29.", "gocspx-"), r"\b(?:AIza[\w-]{35}|ya29\.[\w-]{30,}|GOCSPX-[\w-]{24,})"),
    _Format(
        "package token",
        ("npm_", "pypi-", "hf_", "dckr_pat_"),
        r"\b(?:npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40,}|hf_[A-Za-z0-9]{30,}|dckr_pat_[\w-]{24,})",
    ),
    _Format("JSON web token", ("eyj",), r"(?<![\w-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}"),
    _Format("URL password", ("://",), r"://(?P<user>[^\s:/@]{0,100}+):(?P<secret>[^\s/]{3,200})@(?!sha\d+:)"),
    _Format("URL password", ("@tcp(", "@unix("), r"(?P<user>\b\w{1,80}+):(?P<secret>\S{3,200})@(?:tcp|unix)\("),
    _Format("URL token", ("://",), r"://(?P<secret>[\w-]{20,200}+):?@"),
    _Format("URL token", ("sig=", "signature="), r"[?&](?:sig|(?:X-Amz-)?Signature)=(?P<secret>[\w%+/=-]{20,})"),
    _Format(
        "bearer token",
        ("bearer ", "basic ", ": token "),
        r"\b(?i:bearer|basic|authorization: token) (?P<secret>[\w.~+/-]{15,}[\w+/-]=*)",
    ),
    _Format("password", ("curl", "http"), r"""\s(?:-u ?|--user[ =]|-a |--auth[ =])["']?[\w.@-]{1,80}+:""" + _ARGUMENT),
    _Format(
        "password",
        ("mysql", "mariadb", "mongo", "sshpass", "login", "sqlcmd", "redis-cli", "ldap"),
        r"\b(?:mysql|mariadb|mongo|sshpass|login\b|sqlcmd|redis-cli|ldap)[^\n]{0,120}? -[pPaw] ?" + _ARGUMENT,
    ),
    _Format("password", ("auth",), r"""[aA]uth ?=? ?\(["'][\w.@-]{1,80}+["'], ?(?=["'])""" + _ARGUMENT),
    _Format("password", ("identified ",), r"(?i:identified (?:with \w{1,40} )?by) " + _ARGUMENT),
)

_SECRET_WORD = r"pass(?:word|wd|phrase)?|pwd?|secret|token|key|credentials?|creds|auth|cookie|session_?id"
_LOOKED_AT_AGAIN = 60
_VALUE = r"""
    (?: (?P<quote>["'`]) (?P<quoted>[^\s"'`]{6,500}+) \\?(?P=quote)
      | ["'`]?(?P<bare>(?:[^\s"'`,;&<|]|&(?!\w{1,30}=)|<(?!/)){6,500}+) )
"""
_NAMED = rf"""
    (?i:{_SECRET_WORD}) (?:_(?:BASE|PROD|LIVE|STAGING|DEV|TEST|VALUE|OLD|NEW)|_?\d)? (?![\w-])
    (?: (?P<assigned>
            (?: :[ ][\w&]{{1,20}}[ ]=[ ] | ["'],[ ]? | \( | "[ ]value= ) (?=["'])   # with a type, or in a call
          | ["']?,? \s{{1,40}}+ "?value"?:[ ]   # a name and its value, as Kubernetes lists them
          | [\\"'`*\]]{{0,4}} [ \t]{{0,30}}+ (?:=>|:=|[:=|>：]) (?:\*\*)? [ \t]{{0,30}}+ (?:\*\*|[\\b](?=["']))? )
      | (?P<told> (?:[ ][\w.@()-]{{1,30}}+){{0,5}}? (?:[ ](?:is[ ]now|is|was|to|[-–—=])|:) :?[ ] )
      | [ \t]{{1,8}}+ )
    {_VALUE}
"""
_PASSWORD_NAME = r"(?:pass(?:word|wd|phrase)|[a-z][_.-](?:pass|pwd?)|^pwd|^pw)(?:_[a-z]+|_?\d)?$"
_KEY_NAME = (
    r"(?:api|secret|private|access|encryption|signing|master|auth|app|application|account|licen[sc]e|client|session"
    r"|hmac|jwt|aes|subscription|service|admin|deploy|shared|webhook|crypto|recovery|unseal|role|write)[ _.-]?key"
)
_PUBLIC_NAME = (
    r"(?:public(?:key)?|pub|publishable|primary|foreign|cache|sort|partition|idempotency|object|gpg|page|next|continuation"
    r"|cursor|sync|cancel|by|com|mon|hot)[ _.-]?(?:key|token|pass)$"
)
_CLUES = {clue for known in _FORMATS for clue in known.clues}


def redact(value: Any, found: list[str], key: str = "") -> Any:
    """A copy of JSON-like data with credentials replaced by a marker. What went is added to `found`, in words."""
    if isinstance(value, dict):
        return {redact(name, found): redact(entry, found, str(name)) for name, entry in value.items()}
    if isinstance(value, list):
        return [redact(entry, found, key) for entry in value]
    if not isinstance(value, str) or len(value) < 6:
        return value
    lowered = value.lower()
    if present := {clue for clue in _CLUES if clue in lowered}:
        for kind, clues, pattern in _FORMATS:
            if not present.isdisjoint(clues):
                value = re.sub(pattern, partial(_without_format, kind, found), value, flags=re.ASCII)
    if re.search(_SECRET_WORD, lowered):
        value = _without_named_values(value, found)
    name = key[-40:]
    is_named = re.search(rf"(?i)(?:{_SECRET_WORD})$", name) and re.fullmatch(r"\S{6,500}", value)
    if is_named and _is_secret(name, value, assigned=True, literal=True):
        found.append(f"the value of {name}")
        return "[redacted secret value]"
    return value


def _without_format(kind: str, found: list[str], match: re.Match[str]) -> str:
    start, end = match.span("secret" if "secret" in match.re.groupindex else 0)
    if _is_lookalike(kind, match.string[start:end], match):
        return match[0]
    found.append(kind)
    return f"{match.string[match.start() : start]}[redacted {kind}]{match.string[end : match.end()]}"


def _is_lookalike(kind: str, value: str, match: re.Match[str]) -> bool:
    """A format's shape around a placeholder, a variable or ordinary words."""
    if kind == "private key":
        return not re.search(r"(?m)[A-Za-z0-9+/]{16}|^[A-Za-z0-9+/=]++$", value)
    if kind == "URL password":
        placeholder = r"(?i)[$<{*\[%].*|(?:my|your)?[_-]?(?:pass(?:word|wd)?|pwd|secret|token)|x{3,}|\.{3}|\d+[?#].*"
        return value == match["user"] or (bool(re.fullmatch(placeholder, value)) and not is_generated(value))
    if kind == "password":
        return not is_generated(value) and not is_chosen_password(value, literal=not re.search(r"\d:\d", value))
    if kind in ("bearer token", "URL token"):
        return not is_generated(value)
    return bool(re.search(r"[xX]{12}", value))


def _without_named_values(text: str, found: list[str]) -> str:
    pattern = re.compile(_NAMED, re.VERBOSE)
    pieces: list[str] = []
    copied = position = 0
    while match := pattern.search(text, position):
        start = match.start("quoted" if match["quoted"] else "bare")
        value = match["quoted"].removesuffix("\\") if match["quoted"] else _without_punctuation(match["bare"])
        name = _name_at(match)
        is_option = name.startswith("--") and not match["told"]
        is_variable = name.isupper() and match["assigned"] == "="
        literal = is_option or is_variable or (match["quote"] in ("'", '"') and not match["told"])
        if _is_secret(name, value, assigned=is_option or bool(match["assigned"]), literal=literal):
            found.append(f"the value of {name.split()[-1]}")
            pieces += [text[copied:start], "[redacted secret value]"]
            copied = position = start + len(value)
        else:
            # The harmless value may hold the next name, as in `auth: password=...`.
            position = max(match.start() + 1, match.end() - _LOOKED_AT_AGAIN)
    return "".join([*pieces, text[copied:]])


def _name_at(match: re.Match[str]) -> str:
    """The whole name that ends in the matched word, with the word before it: `API key`, `DB_PASSWORD`, `--token`."""
    before = match.string[max(0, match.start() - 30) : match.start()]
    backwards = re.match(r" [A-Za-z]+|[\w.-]*", before[::-1])
    rest = re.match(r"\w+", match[0])
    return (backwards[0][::-1] if backwards else "") + (rest[0] if rest else "")


def _is_secret(name: str, value: str, *, assigned: bool, literal: bool) -> bool:
    lowered = name.lower()
    if re.search(_PUBLIC_NAME, lowered):
        return False
    if re.search(_PASSWORD_NAME, lowered) and is_chosen_password(value, literal=literal):
        return True
    if not is_generated(value):
        return False
    # Maps, caches and tables have keys too, and those are often hashes and ids.
    if lowered.endswith("key") and not re.search(_KEY_NAME, lowered) and not name.endswith("_KEY"):
        return len(value) >= 20 and value.isalnum() and not is_hex(value)
    if assigned:
        return True
    is_commit = re.fullmatch(r"[0-9a-f]{7,20}|[0-9a-f]{40}", value)
    return not is_commit and len(value) >= 10


def _without_punctuation(value: str) -> str:
    """Drops the end of a sentence, of bold type, and of brackets that opened before the value."""
    value = value.rstrip(".:\\").removesuffix("**")
    unopened = "".join(closer for opener, closer in ("()", "[]", "{}") if opener not in value)
    return value.rstrip(unopened + ".:")
