"""The page's files, and the policy that they run under."""

import json
from functools import cache
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

STATIC = Path(__file__).with_name("static")
# Not guessed: the Windows registry may call .js plain text, and browsers then refuse the modules.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".txt": "text/plain"}
# The libraries attach each style element before they fill it.
_EMPTY_STYLE = "sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU="


def libraries() -> list[str]:
    """The third-party libraries that the build brought in."""
    return sorted(stamp.stem for stamp in STATIC.glob("vendor/*.json"))


@cache
def security_headers() -> dict[str, str]:
    stamps = [json.loads(path.read_bytes()) for path in STATIC.glob("vendor/*.json")]
    styles = sorted({_EMPTY_STYLE, *(style for stamp in stamps for style in stamp["styles"])})
    policy = (
        "default-src 'none'",
        "script-src 'self'",
        "style-src 'self' " + " ".join(f"'{style}'" for style in styles),
        "img-src 'self'",
        "connect-src 'self'",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
        "require-trusted-types-for 'script'",
    )
    return {
        "Content-Security-Policy": "; ".join(policy),
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "same-origin",
        "Cross-Origin-Resource-Policy": "same-origin",
    }


def asset_routes() -> list[BaseRoute]:
    files = {path.relative_to(STATIC).as_posix(): path for path in STATIC.rglob("*") if path.suffix in _TYPES}

    async def page(request: Request) -> Response:
        return _file(request, STATIC / "index.html", "text/html")

    async def asset(request: Request) -> Response:
        if path := files.get(request.path_params["name"]):
            return _file(request, path, _TYPES[path.suffix])
        return PlainTextResponse("There is no such file.", 404, security_headers())

    return [Route("/", page), Route("/static/{name:path}", asset)]


def _file(request: Request, path: Path, media_type: str) -> Response:
    # Browsers ask again each time, so that an upgrade never mixes old and new modules.
    headers = security_headers() | {"Cache-Control": "no-cache"}
    response = FileResponse(path, headers=headers, media_type=media_type, stat_result=path.stat())
    if request.headers.get("if-none-match") == response.headers["etag"]:
        return Response(status_code=304, headers=headers)
    return response
