"""A viser server that only a page on this machine can talk to."""

import contextlib
import io
import re
from functools import partial
from unittest.mock import patch

import viser
from websockets.asyncio import server

HOST = "127.0.0.1"
_ORIGIN = re.compile(r"http://(127\.0\.0\.1|localhost)(:\d+)?")  # any port, for SSH tunnels


class LocalServer(viser.ViserServer):
    """Listens on `port` of the loopback address, or on the next free one."""

    def __init__(self, port: int) -> None:
        # Browsers let any web site open a socket to 127.0.0.1, and viser has no option against it.
        with (
            patch.object(server, "serve", partial(server.serve, origins=[_ORIGIN])),
            contextlib.redirect_stdout(io.StringIO()),  # its banner
        ):
            super().__init__(HOST, port, label="pnpf", verbose=False)

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.get_port()}"

    def request_share_url(self, verbose: bool = True) -> None:
        """Never open viser's public tunnel, which a page can ask for even without the button."""
