"""Where a server is, and how to prove to it who is calling."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import grpc

from sixhop.errors import InvalidArgumentError

FilePath: TypeAlias = str | os.PathLike[str]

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
    """Opens channels to one server. Neither its errors nor its repr show the key."""

    def __init__(self, address: str, api_key: str | None, tls: Tls | bool | None) -> None:
        self.address = address
        self.metadata = (("authorization", f"Bearer {_checked(api_key)}"),) if api_key else None
        self._options: list[tuple[str, object]] = list(_CHANNEL_OPTIONS)
        self._credentials = None
        if tls is None or tls is False:
            return
        tls = Tls() if tls is True else tls
        self._credentials = _credentials(tls)
        if tls.server_name:
            self._options.append(("grpc.ssl_target_name_override", tls.server_name))

    def open(self) -> grpc.Channel:
        if self._credentials is None:
            return grpc.insecure_channel(self.address, self._options)
        return grpc.secure_channel(self.address, self._credentials, self._options)

    def open_asyncio(self) -> grpc.aio.Channel:
        if self._credentials is None:
            return grpc.aio.insecure_channel(self.address, self._options)
        return grpc.aio.secure_channel(self.address, self._credentials, self._options)

    def hint(self, reason: str) -> str:
        """A clause to append to gRPC's reason for a failed connection, if it points at TLS."""
        hints = _PLAIN_HINTS if self._credentials is None else _TLS_HINTS
        return next((f"; {hint}" for sign, hint in hints.items() if re.search(sign, reason)), "")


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
