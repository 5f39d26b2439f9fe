from maizewatch.commands.flags import ANALYSIS, STORAGE, require_extra, with_settings
from maizewatch.commands.terminal import say
from maizewatch.core.settings import Settings


@with_settings("kafka", "replicas", "port", *ANALYSIS, *STORAGE)
def up(settings: Settings) -> None:
    """Start the whole streaming system on this machine, until Ctrl-C.

    That is a Kafka broker (unless --kafka names one), Ray Serve replicas, a worker and the map.
    """
    require_extra("server", "kafka", "ray")
    from maizewatch.stack.system import run_system

    run_system(settings, announce=lambda line: print(line, flush=True), narrate=say)
