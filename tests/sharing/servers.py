"""Real git servers on loopback ports."""

import base64
import contextlib
import getpass
import http.server
import os
import socket
import subprocess
import threading

from tests.support import require, wait_until

TOKEN = "the-right-token"


class _Backend(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def reply(self, status, headers, content=b""):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def do_GET(self):
        body, token = self.body(), None
        if given := self.headers["Authorization"]:
            token = base64.b64decode(given.split()[1]).decode().partition(":")[2]
            self.server.tokens.add(token)
        if token != TOKEN:
            return self.reply(401, {"WWW-Authenticate": 'Basic realm="git"'})
        path, _, query = self.path.partition("?")
        request = {
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "test",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
        }
        done = subprocess.run(
            ["git", "http-backend"], input=body, env=os.environ | request, capture_output=True
        )
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return self.reply(int(headers.pop("Status", "200")[:3]), headers, content)

    do_POST = do_GET

    def log_message(self, *args):
        pass


@contextlib.contextmanager
def over_http(repository):
    """Yields a server that wants TOKEN, with its `url` and the `tokens` that it was sent."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Backend) as server:
        server.root, server.tokens = repository.parent, set()
        server.url = f"http://127.0.0.1:{server.server_port}/{repository.name}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextlib.contextmanager
def _running(*argv, **options):
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def over_ssh(repository, directory, settings="", signed_by=None):
    """Yields the URL. `directory` gets the keys `host`, `user` and `stranger`, and the socket of
    an empty agent, `agent`. `settings` are more lines for sshd. The key `signed_by` certifies
    `host`."""
    sshd, agent = require("/usr/sbin/sshd"), require("ssh-agent")
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", 0o755, exist_ok=True)  # as root, sshd does not start without it
    directory.mkdir()
    for key in ("host", "user", "stranger"):
        subprocess.run(
            ["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", directory / key], check=True
        )
    if signed_by:
        signing = ["-qs", signed_by, "-hI", "test", "-n", "127.0.0.1", directory / "host.pub"]
        subprocess.run(["ssh-keygen", *signing], check=True)
        settings += f"HostCertificate {directory}/host-cert.pub\n"
    # From OpenSSH 9.8 on, sshd shuts out a client that often leaves without logging in.
    probe = [sshd, "-t", "-f", os.devnull, "-h", directory / "host", "-oPerSourcePenalties=no"]
    if subprocess.run(probe, capture_output=True).returncode == 0:
        settings += "PerSourcePenalties no\n"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (directory / "config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {directory}/host\nPidFile {directory}/pid\n"
        f"AuthorizedKeysFile {directory}/user.pub\nSetEnv HOME={os.environ['HOME']}\n"
        "StrictModes no\nUsePAM no\nAuthenticationMethods publickey\nPermitUserRC no\n" + settings
    )
    with (
        _running(sshd, "-D", "-e", "-f", directory / "config") as server,
        _running(agent, "-D", "-a", "agent", cwd=directory),
    ):
        wait_until(lambda: server.poll() is not None or (directory / "pid").exists())
        assert server.poll() is None, "sshd did not start"
        wait_until((directory / "agent").exists)
        yield f"ssh://{getpass.getuser()}@127.0.0.1:{port}{repository}"
