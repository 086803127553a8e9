"""The dashboard's process. It hands out the page, relays snapshots to each browser, and requests back."""

import asyncio
import contextlib
import logging
import socket
from collections import deque
from pathlib import Path
from typing import Any

from aiohttp import WSMsgType, web
from bokeh.util.paths import static_path
from pydantic import ValidationError

from ...base import Settings
from .access import HEADERS, guard
from .feed import HISTORY_SNAPSHOTS, encode

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_BOKEH_FILES = ("bokeh.min.js", "bokeh-api.min.js")
_LARGEST_SNAPSHOT_BYTES, _LARGEST_REQUEST_BYTES = 2**26, 2**10
_PERIOD_S = 0.04  # neither a browser nor the run gets messages more often than this
_FAREWELL_S = 1.0


class Relay:
    def __init__(self, wish: type[Settings]) -> None:
        self._wish = wish
        self._history = deque[bytes](maxlen=HISTORY_SNAPSHOTS)
        self._count, self._has_ended = 0, False
        self._browsers: dict[asyncio.Event, asyncio.Task[None]] = {}
        self._wishes: dict[str, Any] = {}
        self._has_wishes = asyncio.Event()

    async def follow(self, line: socket.socket) -> None:
        """Until the run ends."""
        reader, writer = await asyncio.open_connection(sock=line, limit=_LARGEST_SNAPSHOT_BYTES)
        asking = asyncio.create_task(self._ask(writer))
        while (snapshot := await reader.readline()).endswith(b"\n"):
            self._history.append(snapshot)
            self._count += 1
            self._wake_browsers()
        asking.cancel()
        self._has_ended = True
        self._wake_browsers()
        if self._browsers:
            await asyncio.wait(self._browsers.values(), timeout=_FAREWELL_S)
        writer.close()
        await writer.wait_closed()

    async def attend(self, request: web.Request) -> web.WebSocketResponse:
        browser = web.WebSocketResponse(compress=False, max_msg_size=_LARGEST_REQUEST_BYTES)
        await browser.prepare(request)
        has_news = asyncio.Event()
        self._browsers[has_news] = asyncio.create_task(self._tell(browser, has_news))
        try:
            async for message in browser:
                if message.type is WSMsgType.TEXT:
                    await self._hear(browser, message.data)
        finally:
            self._browsers.pop(has_news).cancel()
        return browser

    def _wake_browsers(self) -> None:
        for has_news in self._browsers:
            has_news.set()

    async def _tell(self, browser: web.WebSocketResponse, has_news: asyncio.Event) -> None:
        """A slow browser holds up only this task, and then misses what has left the history."""
        told = 0
        with contextlib.suppress(ConnectionError):
            while told < self._count or not self._has_ended:
                if told == self._count:
                    has_news.clear()
                    await has_news.wait()
                    continue
                news, told = list(self._history)[told - self._count :], self._count
                await browser.send_str((b'{"snapshots":[%b]}' % b",".join(news)).decode())
                await asyncio.sleep(_PERIOD_S)
            await browser.close()

    async def _hear(self, browser: web.WebSocketResponse, text: str) -> None:
        try:
            self._wishes |= self._wish.model_validate_json(text).model_dump(exclude_none=True)
            self._has_wishes.set()
        except ValidationError as error:
            problem = error.errors()[0]
            await browser.send_json({"refused": " ".join([*map(str, problem["loc"][:1]), problem["msg"]])})

    async def _ask(self, writer: asyncio.StreamWriter) -> None:
        """Requests that come in a rush are merged, so that a dragged slider cannot flood the run."""
        while await self._has_wishes.wait():
            self._has_wishes.clear()
            writer.write(encode(self._wishes))
            self._wishes = {}
            await writer.drain()
            await asyncio.sleep(_PERIOD_S)


def serve(listener: socket.socket, line: socket.socket, token: str, wish: type[Settings]) -> None:
    logging.getLogger("aiohttp").addHandler(logging.NullHandler())  # a stray request is not the run's news
    asyncio.run(_serve(listener, line, token, wish))


async def _serve(listener: socket.socket, line: socket.socket, token: str, wish: type[Settings]) -> None:
    own = (path for path in Path(__file__).with_name("static").iterdir() if path.suffix in _TYPES)
    files = {path.name: path for path in (*own, *(static_path() / "js" / name for name in _BOKEH_FILES))}

    async def hand_out(request: web.Request) -> web.Response:
        if not (path := files.get(request.match_info.get("name", "index.html"))):
            raise web.HTTPNotFound()
        body = path.read_bytes()
        return web.Response(body=body, content_type=_TYPES[path.suffix], charset="utf-8", headers=HEADERS)

    async def add_slash(request: web.Request) -> web.Response:
        raise web.HTTPFound(f"/{token}/")

    relay, app = Relay(wish), web.Application(middlewares=[guard(token)])
    routes = {"": add_slash, "/": hand_out, "/live": relay.attend, "/{name}": hand_out}
    app.add_routes(web.get(f"/{token}{path}", handler) for path, handler in routes.items())
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.SockSite(runner, listener).start()
    await relay.follow(line)
