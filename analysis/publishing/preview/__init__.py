"""`workings preview`: the report in a browser, made again after every edit."""

import signal
import tempfile
import webbrowser
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from threading import Thread

from analysis.engine.request import Request
from analysis.progress import log
from analysis.project.layout import Project


def serve(project: Project, request: Request, port: int | None, open_browser: bool) -> None:
    """Serve the report on the loopback address and keep it current, until interrupted.

    Args:
        project: The project to follow. Its output folder is left alone.
        request: Which parts to show, and on which data.
        port: The port, or None for any that is free. Raises Problem if it cannot be had.
        open_browser: Whether to open the page, besides printing its address.
    """
    from analysis.publishing.preview.loop import PreviewLoop  # The worker needs neither.
    from analysis.publishing.preview.server import Server

    with ExitStack() as running:
        running.enter_context(suppress(KeyboardInterrupt))
        server = running.enter_context(closing(Server(port)))
        loop = running.enter_context(closing(PreviewLoop(project, request, server.show)))
        running.callback(_ignore_interrupts)
        print(server.address, flush=True)
        log.info("The report at that address follows your edits. Press Ctrl-C to stop.")
        if not project.root:
            log.info("This is no project, so only data is followed. `workings new DIR` makes one.")
        if open_browser:
            _open(server.address, Path(running.enter_context(tempfile.TemporaryDirectory())))
        loop.run()


def _open(address: str, private_folder: Path) -> None:
    """Other users can read a browser's command line, so it gets a file that holds the address."""
    redirect = private_folder / "preview.html"
    redirect.write_text(f'<meta http-equiv="refresh" content="0; {address}">')
    # A browser that runs in the terminal would not return.
    Thread(target=webbrowser.open, args=[redirect.as_uri()], daemon=True).start()


def _ignore_interrupts() -> None:
    """A terminal that closes may signal twice, which must not cut the clean-up short."""
    for number in signal.valid_signals():
        if signal.getsignal(number) is signal.default_int_handler:
            signal.signal(number, signal.SIG_IGN)
