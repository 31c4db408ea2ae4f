"""The preview's web server. It holds one page in memory, and reads no file on any request."""

import asyncio
import errno
import logging
import secrets
from threading import Thread
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, RequestHandler
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from analysis.errors import Problem
from analysis.publishing.preview.page import Page

LOOPBACK = "127.0.0.1"


class Server:
    """Serves a page at `/` from a thread of its own, and tells each open copy when it changes.

    Args:
        port: The port, or None for any that is free. Raises Problem if it cannot be had.
    """

    def __init__(self, port: int | None) -> None:
        if not 0 <= (port := port or 0) < 2**16:
            raise Problem(f"--port must be between 1 and 65535, not {port}.")
        try:
            self._sockets = bind_sockets(port, LOOPBACK)
        except OSError as error:
            cause = "is in use" if error.errno == errno.EADDRINUSE else "cannot be opened"
            advice = "Give another with --port, or leave that out for a free one."
            raise Problem(f"Port {port} {cause}. {advice}") from error
        self.token = secrets.token_urlsafe()
        self.address = f"http://{LOOPBACK}:{self._sockets[0].getsockname()[1]}/?token={self.token}"
        self.page, self.listeners = Page.at_start(), set[_Changes]()
        logging.getLogger("tornado.access").disabled = True
        self._loop, self._closing = asyncio.new_event_loop(), asyncio.Event()
        self._thread = Thread(target=self._loop.run_until_complete, args=[self._run()], daemon=True)
        self._thread.start()

    def show(self, page: Page) -> None:
        """Serve this page from now on."""
        self.page = page
        self._loop.call_soon_threadsafe(self._tell_all)

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()
        self._loop.close()

    def _tell_all(self) -> None:
        for listener in list(self.listeners):
            listener.tell()

    async def _run(self) -> None:
        routes: Any = [("/", _Report), ("/changes", _Changes)]
        server = HTTPServer(Application(routes, server=self))
        server.add_sockets(self._sockets)
        await self._closing.wait()
        server.stop()
        await server.close_all_connections()


class _Private(RequestHandler):
    """Any user of this machine can reach the port, and so can a site that points its name here.

    The token is never put in a cookie, which a browser would send to every other port too.
    """

    def prepare(self) -> None:
        self.set_header("Referrer-Policy", "no-referrer")
        given = self.request.query_arguments.get("token", [b""])[0]
        has_token = secrets.compare_digest(given, self.settings["server"].token.encode())
        if not has_token or self.request.host_name not in (LOOPBACK, "localhost"):
            self.set_status(403)
            self.finish("Open the whole address that `workings preview` printed, with its token.")


class _Report(_Private):
    def get(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.write(self.settings["server"].page.served)

    head = get

    def compute_etag(self) -> None:
        return None


class _Changes(_Private, WebSocketHandler):
    """Tornado itself refuses a socket to any page of another origin."""

    def open(self, *_: str, **__: str) -> None:
        self.settings["server"].listeners.add(self)
        self.tell()

    def on_message(self, message: str | bytes) -> None:
        pass

    def on_close(self) -> None:
        self.settings["server"].listeners.discard(self)

    def tell(self) -> None:
        page = self.settings["server"].page
        try:
            sent = self.write_message({"id": page.id, "banner": page.banner})
            sent.add_done_callback(lambda done: done.cancelled() or done.exception())
        except WebSocketClosedError:
            self.on_close()
