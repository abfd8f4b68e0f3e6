"""Serves the page and the JSON API."""

import json
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from aiohttp import web
from aiohttp.typedefs import Handler

from gqbe.errors import InvalidRequestError
from gqbe_common.probes.protocol import Call
from gqbe_common.rpc.address import Address
from gqbe_common.rpc.http import serve_application
from gqbe_common.rpc.logs import REQUEST_ID_HEADER, request_id_from
from gqbe_common.rpc.security import ServerSecurity
from gqbe_common.rpc.status import internal_error
from query_server.api.dispatch import Dispatcher
from query_server.api.web.api import MAX_BODY_BYTES, api_routes, error_response
from query_server.api.web.guards import add_headers, check_host, check_origin, origin_of
from query_server.cluster.reader import Budget

_PAGE = Path(__file__).with_name("page")


class PageSettings(NamedTuple):
    """What the page needs to know of its server."""

    grpc_port: int = 0
    """For the programs that it writes. 0 where that is not known."""
    budget_seconds: float = Budget().seconds
    """It waits a little longer than this for an answer."""


def serve_http(
    dispatcher: Dispatcher,
    address: str,
    security: ServerSecurity,
    grace_seconds: float = 0,
    settings: PageSettings = PageSettings(),  # noqa: B008
    allowed_sites: Sequence[str] = (),
) -> AbstractAsyncContextManager[str]:
    """Listen at HOST:PORT, and give the page's URL."""
    listen = Address.parse(address)
    app = _application(dispatcher, security, listen.host, settings, set(map(origin_of, allowed_sites)))
    return serve_application(app, "http", listen, security, grace_seconds)


def _application(
    dispatcher: Dispatcher, security: ServerSecurity, host: str, settings: PageSettings, origins: set[str]
) -> web.Application:
    # Another site can neither know the token nor have its name in the certificate.
    host_checks = [] if security.needs_token or security.ssl_context() else [check_host(host)]
    middlewares = [_identify, *host_checks, check_origin(origins), _errors_as_json]
    app = web.Application(middlewares=middlewares, client_max_size=MAX_BODY_BYTES)
    app.on_response_prepare.append(add_headers)
    app.add_routes(api_routes(dispatcher, security))
    app.router.add_get("/", _index)
    app.router.add_get("/page/settings.js", partial(_settings, settings, bool(security.ssl_context())))
    app.router.add_static("/page", _PAGE)
    return app


async def _index(request: web.Request) -> web.FileResponse:
    return web.FileResponse(_PAGE / "index.html")


async def _settings(settings: PageSettings, tls: bool, request: web.Request) -> web.Response:
    values = {"grpcPort": settings.grpc_port, "budgetSeconds": settings.budget_seconds, "tls": tls}
    return web.Response(text=f"export default {json.dumps(values)};\n", content_type="text/javascript")


@web.middleware
async def _identify(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Give every request an id, which the handlers read and every response carries."""
    headers = request.headers.copy()
    request_id = headers[REQUEST_ID_HEADER] = request_id_from(headers.get(REQUEST_ID_HEADER, ""))
    try:
        response = await handler(request.clone(headers=headers))
    except web.RequestPayloadError:
        response = error_response(InvalidRequestError("The body does not fit its length or its encoding."))
    except Exception:
        response = error_response(internal_error(Call(request_id)))
    response.headers[REQUEST_ID_HEADER] = request_id
    return response


@web.middleware
async def _errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPRequestEntityTooLarge as error:
        message = f"The body is larger than {MAX_BODY_BYTES >> 20} MiB. Send it in several calls."
        return error_response(InvalidRequestError(message), error.status)
    except web.HTTPClientError as error:
        message = f"{error.reason}. The page is at /, and methods take POST at paths such as /v1/ask."
        return error_response(InvalidRequestError(message), error.status)
