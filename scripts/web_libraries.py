"""Brings the web UI's pinned JavaScript in through npm. The build runs this; so can you, in a checkout."""

import base64
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

WEB = Path(__file__).resolve().parents[1] / "memgraph" / "facades" / "web"
_PATIENCE_SECONDS = 45
_NPM_OPTIONS = (
    "--ignore-scripts",
    "--prefer-offline",
    "--fetch-retries=0",
    "--fetch-timeout=15000",
    "--no-update-notifier",
)
# The picture libraries add a few fixed style sheets, which the page's content security policy admits by hash.
_ADDED_STYLE = re.compile(r'document\.createTextNode\(\w+\)\)\}\}\(("(?:[^"\\]|\\.)*")\)')
# Modules import each other by package name, which a browser cannot follow.
_PACKAGE_IMPORT = re.compile(rb"""^((?:import|export) .* from )['"]([@\w][^'"]*)['"]""", re.MULTILINE)


def bring_in(web: Path = WEB) -> str | None:
    """Fill static/vendor. Returns why that failed, if it did: the page works without the libraries."""
    package = json.loads((web / "package.json").read_text(encoding="utf-8"))
    vendor = web / "static" / "vendor"
    bundles = package["bundles"].items()
    missing = {name: pin for name, pin in bundles if not _is_present(vendor, _file_name(name), pin["integrity"])}
    if not missing:
        return None
    if not (npm := shutil.which("npm")):
        return "npm is not on PATH"
    wanted = [f"{name}@{package['dependencies'][name]}" for name in missing]
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            # A file, not a pipe: after a timeout, npm's children would hold a pipe open.
            with open(log := Path(scratch, "log"), "wb") as output:
                command = [npm, "pack", *wanted, *_NPM_OPTIONS, "--loglevel=error"]
                status = subprocess.call(
                    command,
                    cwd=scratch,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    timeout=_PATIENCE_SECONDS,
                )
            if status:
                return "npm pack failed: " + " ".join(log.read_text("utf-8", "replace").split())[:200]
            vendor.mkdir(exist_ok=True)
            for name, pin in missing.items():
                archive = Path(scratch, f"{_file_name(name)}-{package['dependencies'][name]}.tgz")
                if _digest("sha512", archive.read_bytes()) != pin["integrity"]:
                    return f"{archive.name} does not match its pinned checksum"
                _unpack(archive, vendor, _file_name(name), pin)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return None


def _file_name(package: str) -> str:
    """As npm spells a scoped package in an archive's name."""
    return package.removeprefix("@").replace("/", "-")


def _import_from_file(found: re.Match[bytes]) -> bytes:
    return found[1] + f'"./{_file_name(found[2].decode())}.js"'.encode()


def _is_present(vendor: Path, name: str, integrity: str) -> bool:
    stamp = vendor / f"{name}.json"
    return (vendor / f"{name}.js").is_file() and stamp.is_file() and integrity in stamp.read_text(encoding="utf-8")


def _unpack(archive: Path, vendor: Path, name: str, pin: dict[str, str]) -> None:
    with tarfile.open(archive) as tar:

        def content(path: str) -> bytes:
            member = tar.extractfile(path)
            assert member is not None
            return member.read()

        code = _PACKAGE_IMPORT.sub(_import_from_file, content(f"package/{pin['file']}"))
        licence = content(next(path for path in tar.getnames() if path.startswith("package/LICENSE")))
    styles = [json.loads(literal) for literal in _ADDED_STYLE.findall(code.decode())]
    stamp = {"integrity": pin["integrity"], "styles": [_digest("sha256", style.encode()) for style in styles]}
    for suffix, data in (("js", code), ("LICENSE.txt", licence), ("json", json.dumps(stamp).encode())):
        partial = vendor / f".{name}.{os.getpid()}"  # two builds may run at once
        partial.write_bytes(data)
        partial.replace(vendor / f"{name}.{suffix}")


def _digest(algorithm: str, data: bytes) -> str:
    return f"{algorithm}-{base64.b64encode(hashlib.new(algorithm, data).digest()).decode()}"


if __name__ == "__main__":
    sys.exit(bring_in())
