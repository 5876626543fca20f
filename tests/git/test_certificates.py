"""CA certificates are needed for HTTPS alone, which is never used without them."""

import http.server
import os
import ssl
import subprocess
import sys
import threading

import pytest

from tests.git.probes import two_commits
from tests.support import require


@pytest.fixture
def no_store(tmp_path):
    return dict.fromkeys(("SSL_CERT_FILE", "SSL_CERT_DIR"), str(tmp_path / "none"))


def self_signed(path):
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    command = [require("openssl"), *options.split(), "-keyout", f"{path}.key", "-out", path]
    subprocess.run(command, check=True, capture_output=True)
    return str(path)


@pytest.fixture
def url(tmp_path):
    """The address of an HTTPS server that answers every request with status 501."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(self_signed(tmp_path / "server"), tmp_path / "server.key")
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"https://localhost:{server.server_port}/app"
        server.shutdown()


def test_a_machine_with_no_certificates_can_do_all_but_https(repo, no_store):
    two_commits(repo, variables="""printf '["%s", "%s"]' "$SSL_CERT_FILE" "$SSL_CERT_DIR" """)

    assert repo.data("variables", env=no_store) == list(no_store.values())
    assert repo.graft("hook", "run", input="{}", env=no_store).stderr == ""
    code = "import graft.api, graft.git"
    subprocess.run([sys.executable, "-c", code], env=os.environ | no_store, check=True)


def test_a_server_is_reached_only_if_a_certificate_vouches_for_it(repo, tmp_path, no_store, url):
    two_commits(repo)
    (tmp_path / "empty").touch()
    self_signed(tmp_path / "other")

    for file, expected in (
        ("none", "no CA certificates"),
        ("empty", "no CA certificates"),
        ("other", "cannot be verified"),
        ("server", "status code: 501"),
    ):
        env = no_store | {"SSL_CERT_FILE": str(tmp_path / file)}
        assert expected in repo.graft("state", "pull", url, env=env, status=1).stderr
