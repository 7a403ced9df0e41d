"""The ways to give the CLI a key and certificates, and what it says when they are wrong."""

import json
import os
import subprocess

import pytest

from tests.e2e.certificates import make_certificate

KEY = "a-key-for-this-test-0123456789"


@pytest.fixture
def error_of(bin_dir):
    """Lists the server's collections, and returns the error as "CODE: message", or None."""

    def run(server, *flags, **variables):
        done = subprocess.run(
            [
                bin_dir / "sixhop",
                "--address",
                server.address,
                "--json",
                *flags,
                "collection",
                "list",
            ],
            env=os.environ | {f"SIXHOP_{name}": str(value) for name, value in variables.items()},
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert KEY not in done.stdout + done.stderr
        return (
            "{code}: {message}".format(**json.loads(done.stderr)["error"])
            if done.returncode
            else None
        )

    return run


def test_the_key_comes_from_a_flag_a_variable_or_a_file(start_server, error_of, tmp_path):
    server = start_server("--api-key", KEY)
    file = tmp_path / "key"
    file.write_text(f"\ufeff{KEY}\r\n\r\n", encoding="utf-8")
    assert error_of(server).startswith("UNAUTHENTICATED")
    assert "--api-key-file" in error_of(server)
    assert error_of(server, "--api-key", KEY + "x").startswith("UNAUTHENTICATED")
    assert error_of(server, "--api-key", KEY, API_KEY="other") is None
    assert error_of(server, "--api-key-file", file, API_KEY="other") is None
    assert error_of(server, API_KEY=KEY, API_KEY_FILE="missing") is None
    assert error_of(server, API_KEY="", API_KEY_FILE=file) is None

    assert "character 31 of the API key" in error_of(server, API_KEY=KEY + "\n")
    assert "cannot read missing" in error_of(server, "--api-key-file", "missing")
    assert "--api-key or" in error_of(server, "--api-key", KEY, "--api-key-file", file)
    for text in (f"{KEY} admin\n", ""):
        file.write_text(text)
        assert "one API key and nothing else" in error_of(server, "--api-key-file", file)


def test_tls(start_server, error_of, tmp_path):
    authority, stranger = (make_certificate(tmp_path, name) for name in ("authority", "stranger"))
    server = start_server(*make_certificate(tmp_path, "server", authority).server_flags())
    assert error_of(server, "--ca-cert", authority.cert) is None
    assert error_of(server, CA_CERT=authority.cert, SERVER_NAME="localhost") is None

    assert "needs TLS" in error_of(server)
    for flags in (["--tls"], ["--ca-cert", stranger.cert], ["--ca-cert", ""]):
        assert "give the authority" in error_of(server, *flags)
    assert "give the authority" in error_of(server, TLS=1)
    assert "elsewhere" in error_of(server, CA_CERT=authority.cert, SERVER_NAME="elsewhere")
    assert "holds no certificate" in error_of(server, "--ca-cert", authority.key)
    assert "use 1 or 0" in error_of(server, TLS="please")


def test_tls_never_falls_back_to_the_clear(server, error_of):
    assert error_of(server, TLS=0) is None
    assert "does not seem to use TLS" in error_of(server, "--tls")


def test_mutual_tls(start_server, error_of, tmp_path):
    authority = make_certificate(tmp_path, "authority")
    ours, theirs = (make_certificate(tmp_path, name, authority) for name in ("client", "server"))
    server = start_server(*theirs.server_flags(), "--tls-client-ca", authority.cert)
    trust = ["--ca-cert", authority.cert]
    assert error_of(server, *trust, "--client-cert", ours.cert, "--client-key", ours.key) is None
    assert error_of(server, *trust, CLIENT_CERT=ours.cert, CLIENT_KEY=ours.key) is None
    assert "client certificate" in error_of(server, *trust)
    assert "needs both" in error_of(server, *trust, CLIENT_CERT=ours.cert)
    assert "belongs to" in error_of(server, *trust, CLIENT_CERT=ours.cert, CLIENT_KEY=theirs.key)
