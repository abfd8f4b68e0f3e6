"""A reverse proxy that serves the page under /graph/, and that can fail as real ones do."""

import asyncio
from contextlib import asynccontextmanager

from aiohttp import ClientSession, web

from gqbe_common.rpc.address import Address
from gqbe_common.rpc.http import serve_application
from gqbe_common.rpc.security import ServerSecurity


class Proxy:
    def __init__(self, upstream, security=None):
        self.upstream = upstream
        self._security = security or ServerSecurity()
        self.fault = None
        """What becomes of calls to the API: "freeze", "hang up", or the status of an error page."""

    @asynccontextmanager
    async def listening(self):
        application = web.Application()
        application.router.add_route("*", "/graph/{path:.*}", self._forward)
        async with (
            ClientSession() as self._session,
            serve_application(application, "http", Address("127.0.0.1", 0), self._security, 0) as url,
        ):
            yield f"{url}graph/"

    async def _forward(self, request):
        path = request.match_info["path"]
        if self.fault and path.startswith("v1/"):
            return await self._fail(request)
        sending = self._session.request(
            request.method, self.upstream + path, headers=request.headers, data=await request.read()
        )
        async with sending as reply:
            return web.Response(status=reply.status, headers=reply.headers, body=await reply.read())

    async def _fail(self, request):
        if self.fault == "freeze":
            await asyncio.Event().wait()
        if self.fault == "hang up":
            request.transport.close()
            return web.Response()
        return web.Response(status=self.fault, text="<h1>Sorry</h1>", content_type="text/html")
