"""Downloads, against a server on the loopback interface."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from semattn.errors import Unavailable
from semattn.text import download

CONTENT = b"one\ttwo\n" * 500


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked += 1
        bodies = {"/good": CONTENT, "/half": CONTENT[:2000], "/page": b"<html>Sign in</html>"}
        if self.server.refusals:
            return self.send_error(self.server.refusals.pop())
        body = bodies.get(self.path, b"")
        self.send_response(200 if body else 407 if "proxied" in self.path else 404)
        self.send_header("Content-Length", str(len(CONTENT if self.path == "/half" else body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def serve(monkeypatch, empty_cache):
    monkeypatch.delenv("SEMATTN_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.refusals = 0, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def point_at(path):
            url = f"http://127.0.0.1:{server.server_port}{path}"
            source = download.Source(len(CONTENT), hashlib.sha256(CONTENT).hexdigest(), url)
            monkeypatch.setattr(download, "sources", lambda: {"toy/a.tsv": source})
            return server, url

        yield point_at
        server.shutdown()


def test_a_file_is_downloaded_once(serve):
    server, _ = serve("/good")
    assert download.fetch("toy/a.tsv") == download.fetch("toy/a.tsv") == CONTENT
    assert server.asked == 1


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_asked_again(serve, status):
    server, _ = serve("/good")
    server.refusals = [status, status]
    assert download.fetch("toy/a.tsv") == CONTENT and server.asked == 3


def test_a_proxys_refusal_is_named(serve):
    serve("/proxied")
    with pytest.raises(Unavailable, match="a proxy refused it"):
        download.fetch("toy/a.tsv")


def test_a_damaged_copy_is_downloaded_again(serve, empty_cache):
    serve("/good")
    download.fetch("toy/a.tsv")
    (empty_cache / "corpora/toy/a.tsv").write_bytes(b"oops")
    assert download.fetch("toy/a.tsv") == CONTENT


@pytest.mark.parametrize(
    ("path", "reason"), [("/page", "checksum"), ("/half", "IncompleteRead"), ("/gone", "404")]
)
def test_a_failure_names_the_file_the_url_and_the_setting(serve, empty_cache, path, reason):
    _, url = serve(path)
    with pytest.raises(Unavailable) as error:
        download.fetch("toy/a.tsv")
    assert all(part in str(error.value) for part in ("toy/a.tsv", url, "SEMATTN_MIRROR", reason))
    assert not any(path.is_file() for path in empty_cache.rglob("*"))


def test_a_mirror_replaces_the_network_and_is_checked_too(serve, tmp_path, monkeypatch):
    server, _ = serve("/good")
    monkeypatch.setenv("SEMATTN_MIRROR", str(tmp_path))
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/a.tsv").write_bytes(CONTENT[1:])
    with pytest.raises(Unavailable, match="checksum"):
        download.fetch("toy/a.tsv")
    (tmp_path / "toy/a.tsv").write_bytes(CONTENT)
    assert download.fetch("toy/a.tsv") == CONTENT
    assert server.asked == 0
