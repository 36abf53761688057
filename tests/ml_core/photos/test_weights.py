"""Against a model hub of the test's own, on this computer."""

import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import huggingface_hub.constants
import pytest
import torch
from safetensors.torch import save

from ml_core.errors import Refusal
from ml_core.photos import backbone, weights

CONTENT = save({"not": torch.zeros(3), "a network": torch.zeros(3)})


@pytest.fixture
def hub(tmp_path, monkeypatch):
    class Hub(BaseHTTPRequestHandler):
        status, asked = 200, []

        def do_HEAD(self):
            self.asked.append(self.command)
            self.send_response(self.status)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", '"abc"')
            self.send_header("Content-Length", len(CONTENT))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(CONTENT)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", address)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
        monkeypatch.delenv(weights.FOLDER_VARIABLE, raising=False)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield Hub
        server.shutdown()


def test_weights_are_downloaded_once_with_progress(hub):
    shares = []
    assert not weights.at_hand()
    assert not hub.asked
    assert weights.fetch(progress=lambda share, _: shares.append(share)).read_bytes() == CONTENT
    assert (shares[0], shares[-1]) == (0, 1)
    hub.asked.clear()
    assert weights.at_hand()
    assert weights.fetch().read_bytes() == CONTENT
    assert not hub.asked


def test_a_hub_that_is_down_is_asked_once_and_the_refusal_says_what_to_do(hub):
    hub.status = 503
    with pytest.raises(Refusal, match=r"^[^\n]*dinov2-small[^\n]*set HARKEN_WEIGHTS[^\n]*$"):
        weights.fetch()
    assert hub.asked == ["HEAD"]


def test_a_plant_with_its_own_folder_never_asks_the_hub(hub, tmp_path, monkeypatch):
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(tmp_path))
    path = tmp_path / "dinov2-small" / "model.safetensors"
    with pytest.raises(Refusal, match=f"as {path}"):
        weights.fetch()
    path.parent.mkdir()
    path.touch()
    assert weights.fetch() == path
    assert not hub.asked


@pytest.mark.parametrize("content", [CONTENT, CONTENT[:-5], b"<html>"], ids=len)
@pytest.mark.parametrize("name", weights.BACKBONES)
def test_a_file_that_is_not_the_network_is_refused(name, content, tmp_path, monkeypatch):
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(tmp_path))
    (tmp_path / name).mkdir()
    (tmp_path / name / weights.FILE).write_bytes(content)
    with pytest.raises(Refusal, match="download it again"):
        backbone.load(name, torch.device("cpu"))


def test_asking_for_the_weights_loads_no_heavy_library():
    code = (
        "import sys; from ml_core.photos import weights; weights.at_hand();"
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
