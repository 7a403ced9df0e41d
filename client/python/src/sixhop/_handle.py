"""What each group of a collection's calls builds on."""

from sixhop._transport import Transport


class Handle:
    """A collection's name, on a connection."""

    def __init__(self, transport: Transport, name: str) -> None:
        self._transport = transport
        self.name = name
