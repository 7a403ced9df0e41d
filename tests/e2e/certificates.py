"""Throw-away certificates, made by the openssl program."""

import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Certificate:
    cert: Path
    key: Path

    def server_flags(self) -> list[str]:
        return ["--tls-cert", str(self.cert), "--tls-key", str(self.key)]


def make_certificate(folder: Path, name: str, signer: Certificate | None = None) -> Certificate:
    """An authority, or with a `signer` one for a client or for 127.0.0.1 and localhost."""
    made = Certificate(folder / f"{name}.crt", folder / f"{name}.key")
    command: list[str | Path] = ["openssl", "req", "-x509", "-subj", f"/CN={name}", "-noenc"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-out", made.cert, "-keyout", made.key]
    if signer:
        command += ["-CA", signer.cert, "-CAkey", signer.key]
        command += ["-addext", "basicConstraints=CA:FALSE"]
        command += ["-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"]
    subprocess.run(command, check=True, capture_output=True)
    return made
