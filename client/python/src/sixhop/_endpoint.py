"""Where a server is, and how to prove to it who is calling."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import grpc

from sixhop._encode import quote
from sixhop.errors import InvalidArgumentError

type FilePath = str | os.PathLike[str]
type Addresses = str | Sequence[str]
type Headers = tuple[tuple[str, str], ...]

# A server takes 8 KiB of headers in all.
MAX_API_KEY_CHARACTERS = 4096

_CHANNEL_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    # By default a channel waits up to two minutes between connections, and shares that wait with
    # every other channel of the process. A restarted server should be found within the retries.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.use_local_subchannel_pool", 1),
    # A proxy that the environment names for the web must not receive the key and the data.
    ("grpc.enable_http_proxy", 0),
)
# With another address to go to, a server that has stopped answering must be noticed.
_FAILOVER_OPTIONS = (
    # Despite its name, this is the time that gRPC gives an attempt to connect.
    ("grpc.min_reconnect_backoff_ms", 3_000),
    # A server takes a ping every 5 s. While a stream's reader is busy, gRPC may take 5 s to see the
    # answer.
    ("grpc.keepalive_time_ms", 6_000),
    ("grpc.keepalive_timeout_ms", 6_000),
    ("grpc.http2.ping_timeout_ms", 6_000),
    ("grpc.http2.max_pings_without_data", 0),
)

_HUNG_UP = "failed to connect.*(Socket closed|reset by peer|Broken pipe)"
_PLAIN_HINTS = {_HUNG_UP: "perhaps it needs TLS"}
_TLS_HINTS = {
    _HUNG_UP: "perhaps it needs a client certificate from an authority that it trusts",
    "WRONG_VERSION_NUMBER": "it does not seem to use TLS",
    "CERTIFICATE_VERIFY_FAILED": "give the authority that signed its certificate as ca_cert",
    "create security handshaker": "check that client_key belongs to client_cert",
}


@dataclass(frozen=True, kw_only=True)
class Tls:
    """Settings for TLS. The paths name PEM files, which are read when a client is made.

    Attributes:
        ca_cert: The authorities that may have signed the server's certificate. By default, the
            public ones that gRPC trusts.
        client_cert, client_key: For mutual TLS, the client's certificate and its private key.
        server_name: The name that the server's certificate must hold, if not the address's host.
    """

    ca_cert: FilePath | None = None
    client_cert: FilePath | None = None
    client_key: FilePath | None = None
    server_name: str | None = None


class Endpoint:
    """Opens channels to a server, or to a cluster's nodes. No error or repr shows the key."""

    def __init__(self, address: Addresses, api_key: str | None, tls: Tls | bool | None) -> None:
        self.addresses = _split(address)
        self.headers: Headers = ()
        if api_key:
            self.headers = (("authorization", f"Bearer {_checked(api_key)}"),)
        self._options: list[tuple[str, object]] = list(_CHANNEL_OPTIONS)
        if len(self.addresses) > 1:
            self._options += _FAILOVER_OPTIONS
        self._credentials = None
        if tls is None or tls is False:
            return
        tls = Tls() if tls is True else tls
        self._credentials = _credentials(tls)
        if tls.server_name:
            self._options.append(("grpc.ssl_target_name_override", tls.server_name))

    def after(self, address: str) -> str:
        """The address to try next."""
        return self.addresses[(self.addresses.index(address) + 1) % len(self.addresses)]

    def open(self, address: str) -> grpc.Channel:
        if self._credentials is None:
            return grpc.insecure_channel(address, self._options)
        return grpc.secure_channel(address, self._credentials, self._options)

    def open_asyncio(self, address: str) -> grpc.aio.Channel:
        if self._credentials is None:
            return grpc.aio.insecure_channel(address, self._options)
        return grpc.aio.secure_channel(address, self._credentials, self._options)

    def hint(self, reason: str) -> str:
        """A clause to append to gRPC's reason for a failed connection, if it points at TLS."""
        hints = _PLAIN_HINTS if self._credentials is None else _TLS_HINTS
        return next((f"; {hint}" for sign, hint in hints.items() if re.search(sign, reason)), "")


def _split(address: object) -> list[str]:
    items = address.split(",") if isinstance(address, str) else address
    if isinstance(items, Sequence) and all(isinstance(item, str) for item in items):
        addresses = list(dict.fromkeys(item.strip() for item in items))
        if addresses and all(addresses):
            return addresses
    raise InvalidArgumentError(
        f"address is {quote(address)}; use HOST:PORT, or several in a list or with commas between"
    )


def _checked(key: object) -> str:
    if not isinstance(key, str):
        raise InvalidArgumentError(f"api_key is of type {type(key).__name__}; use a string")
    if len(key) > MAX_API_KEY_CHARACTERS:
        raise InvalidArgumentError(
            f"api_key has {len(key)} characters; a key has at most {MAX_API_KEY_CHARACTERS}"
        )
    if bad := re.search("[^!-~]", key):
        raise InvalidArgumentError(
            f"character {bad.end()} of api_key is a space, a line break or not ASCII; "
            "strip the key, or copy it again"
        )
    return key


def _credentials(tls: object) -> grpc.ChannelCredentials:
    if not isinstance(tls, Tls):
        raise InvalidArgumentError(f"tls is of type {type(tls).__name__}; use True or a sixhop.Tls")
    if (tls.client_cert is None) != (tls.client_key is None):
        raise InvalidArgumentError("mutual TLS needs both client_cert and client_key")
    return grpc.ssl_channel_credentials(
        _read_pem("ca_cert", tls.ca_cert, "certificate"),
        _read_pem("client_key", tls.client_key, "private key"),
        _read_pem("client_cert", tls.client_cert, "certificate"),
    )


def _read_pem(field: str, path: FilePath | None, kind: str) -> bytes | None:
    """Reads a file that must hold a `kind`. gRPC would only log a wrong one."""
    if path is None:
        return None
    # A message about a missing file would quote the private key.
    if "-----BEGIN" in str(path):
        raise InvalidArgumentError(f"{field} is PEM text; pass the path of its file")
    try:
        pem = Path(path).read_bytes()
    except OSError as failure:
        raise InvalidArgumentError(f"{field}: cannot read {path}: {failure.strerror}") from None
    # OpenSSL would ask for the password on the terminal.
    if b"ENCRYPTED" in pem:
        raise InvalidArgumentError(f"{field}: {path} is encrypted; decrypt it with `openssl pkey`")
    if f"{kind.upper()}-----".encode() not in pem:
        raise InvalidArgumentError(f"{field}: {path} holds no {kind} in PEM form")
    return pem
