from maizewatch.commands.flags import STORAGE, with_settings
from maizewatch.commands.terminal import say
from maizewatch.core.settings import Settings


@with_settings("port", *STORAGE)
def dashboard(settings: Settings) -> None:
    """Serve the map, until Ctrl-C.

    Example: maizewatch dashboard --port 8600
    """
    from maizewatch.stack.map_server import map_server
    from maizewatch.stack.processes import stop_on_signals

    with stop_on_signals() as stop, map_server(settings) as server:
        print(f"ready: the map is at {server.address}", flush=True)
        say("Press Ctrl-C to stop.")
        server.watch(stop)
