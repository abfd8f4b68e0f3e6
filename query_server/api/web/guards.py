"""Keeps pages on other sites from reading this server through a visitor's browser."""

import os
import re
from collections.abc import Collection
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from gqbe.errors import InvalidRequestError
from query_server.api.web.api import error_response

NAMES_VARIABLE = "GQBE_HTTP_NAMES"

_ORIGIN = re.compile(r"(https?)://([\w.-]+|\[[0-9a-f:]+\])(?::(\d+))?/?", re.ASCII)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "authorization, content-type, traceparent, tracestate, x-request-id",
    "Access-Control-Max-Age": "600",
}


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def check_host(own_name: str) -> Middleware:
    """Another site can point a name of its own at this machine, but not an address or a name of ours."""
    names = ["localhost", own_name, *os.environ.get(NAMES_VARIABLE, "").replace(",", " ").split()]
    known = {name.lower().rstrip(".") for name in names}

    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        name = _host_name(request.host)
        if name in known or _is_address(name):
            return await handler(request)
        return _refusal(
            f"This server does not answer as {name!r}. "
            f"Use its IP address, or list the name in {NAMES_VARIABLE}."
        )

    return middleware


def check_origin(allowed: Collection[str]) -> Middleware:
    """Browsers name the page that calls. `allowed` are the other sites that may, from `origin_of`."""

    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        origin = request.headers.get("Origin")
        if origin in allowed:
            is_preflight = request.method == "OPTIONS"
            response = (
                web.Response(status=204, headers=_PREFLIGHT) if is_preflight else await handler(request)
            )
            response.headers["Access-Control-Allow-Origin"] = str(origin)
            response.headers["Access-Control-Expose-Headers"] = "x-request-id"
            response.headers["Vary"] = "Origin"
            return response
        # A proxy may have ended TLS, so the scheme is not compared.
        if origin is None or origin.partition("://")[2].lower() == request.host.lower():
            return await handler(request)
        return _refusal(
            "Pages on other sites may not call this server, unless --allow-origin names them. "
            "Behind a proxy, pass the Host header on."
        )

    return middleware


def origin_of(site: str) -> str:
    """As a browser spells it."""
    if not (found := _ORIGIN.fullmatch(site.lower())):
        raise InvalidRequestError(
            f"--allow-origin takes one site with no path, such as https://app.example.com, not {site!r:.100}."
        )
    scheme, host, port = found.groups()
    is_usual = port in (None, {"http": "80", "https": "443"}[scheme])
    return f"{scheme}://{host}" if is_usual else f"{scheme}://{host}:{port}"


def _host_name(host: str) -> str:
    try:
        return (urlsplit(f"//{host}").hostname or "").rstrip(".")
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True


def _refusal(message: str) -> web.Response:
    return error_response(InvalidRequestError(message), 403)
