"""Downloading a model, from a stand-in for the hub on the loopback interface."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from semattn.errors import Unavailable
from semattn.extensions.encoders import hub

COMMIT = "1" * 40
FILES = {name: name.encode() for name in hub.NEEDED}


class Hub(BaseHTTPRequestHandler):
    """As much of the model hub as its client needs to download one model."""

    def do_GET(self):
        self.server.asked += 1
        listed = [
            {"type": "file", "path": name, "size": len(body), "oid": body.hex()}
            for name, body in FILES.items()
        ]
        about = listed if "/tree/" in self.path else {"id": "a/b", "sha": COMMIT}
        body = FILES.get(self.path.partition(f"{COMMIT}/")[2], json.dumps(about).encode())
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", body.hex())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    do_HEAD = do_GET

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.status = 0, 200
        url = f"http://127.0.0.1:{server.server_port}"
        settings = {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
        }
        for name, value in settings.items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(("status", "cause"), [(404, "no such model"), (407, "a proxy refused")])
def test_the_hubs_own_answer_is_named(server, status, cause):
    server.status = status
    with pytest.raises(Unavailable, match=cause):
        hub.folder("a/b")


@pytest.mark.parametrize("lost", FILES)
def test_a_cached_model_needs_no_hub_until_it_lacks_a_file(server, lost):
    folder, asked = hub.folder("a/b"), server.asked
    assert hub.folder("a/b") == folder and server.asked == asked
    (folder / lost).resolve().unlink()
    (folder / lost).unlink()
    server.status = 403
    with pytest.raises(Unavailable, match="403"):
        hub.folder("a/b")
    server.status = 200
    assert (hub.folder("a/b") / lost).read_bytes() == FILES[lost]


@pytest.mark.parametrize("quiet", ["", "1"])
def test_a_download_shows_its_progress_unless_asked_to_be_quiet(server, monkeypatch, quiet):
    from huggingface_hub.utils import are_progress_bars_disabled

    monkeypatch.setenv("SEMATTN_QUIET", quiet)
    with hub.downloading("a/b"):
        assert are_progress_bars_disabled() == bool(quiet)
    assert not are_progress_bars_disabled()
