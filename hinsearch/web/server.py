"""`serve`: one process for the API and the explorer."""

import socket
from collections.abc import Callable, Sequence

from hinsearch import defaults
from hinsearch.errors import HinsearchError, import_extra
from hinsearch.support.arguments import as_tuple
from hinsearch.support.files import FilePath


def serve(
    store: FilePath,
    *,
    port: int = defaults.PORT,
    host: str = defaults.HOST,
    allow_host: str | Sequence[str] | None = None,
    memory: str | int | None = None,
    on_ready: Callable[[str], object] = print,
) -> None:
    """Serve a store, read-only, until interrupted.

    Parameters
    ----------
    port
        0 takes any free port.
    host
        The address to listen on. There is no login: whoever can reach it can read the store.
    allow_host
        Further names by which clients may call the server.
    memory
        The budget, such as `4GB`. No request may need more, and what earlier ones have opened is kept to half of it.
    on_ready
        Called with the server's address, once it takes requests.

    Raises
    ------
    HinsearchError
        The `[serve]` extra is missing, or the port is taken.

    Examples
    --------
    >>> hinsearch.serve("demo.hin")  # doctest: +SKIP
    http://127.0.0.1:8000
    """
    import_extra("fastapi", "serve")
    uvicorn = import_extra("uvicorn", "serve")
    from hinsearch.graph import Graph
    from hinsearch.web.app import create_app

    name = f"[{host}]" if ":" in host else host
    with Graph(store, memory=memory, shared=True) as graph, _listen(host, port) as listener:
        app = create_app(graph, [name, *as_tuple(allow_host)])
        # The first keystroke is not to wait for the index of names.
        graph.find("a")
        on_ready(f"http://{name}:{listener.getsockname()[1]}")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", server_header=False)).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise HinsearchError(f"Cannot listen on {host}, port {port}: {error}. Choose another with --port.") from error
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
