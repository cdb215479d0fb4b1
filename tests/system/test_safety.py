"""A real server, met by someone who has no account."""

import socket
import subprocess
import sys

import psutil
import pytest
import requests
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from pigdash.farm.farm import Farm
from pigdash.store import accounts
from tests.support.server import NAME, PASSWORD, PIGDASH, Server, add_account
from tests.support.waiting import ROOT, free_port, until


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("safety") / "farm"
    add_account(folder)
    with Server(folder) as server:
        yield server


def open_socket(server, client=None, origin=None):
    cookie = "; ".join(f"{name}={value}" for name, value in client.cookies.items()) if client else ""
    url = f"ws://127.0.0.1:{server.port}/_stcore/stream"
    return connect(
        url, origin=origin or server.url, subprotocols=["streamlit"], additional_headers={"Cookie": cookie}, proxy=None
    )


def listening_on(process):
    return {entry.laddr.ip for entry in psutil.Process(process.pid).net_connections() if entry.status == "LISTEN"}


def test_it_listens_on_loopback_only(server):
    assert listening_on(server.process) == {"127.0.0.1"}


def test_streamlit_run_is_as_safe_as_pigdash_serve(tmp_path, monkeypatch):
    monkeypatch.setenv("PIGDASH_DATA", str(tmp_path))
    port = free_port()
    command = [sys.executable, "-m", "streamlit", "run", ROOT / "app.py", f"--server.port={port}"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert any("/start?key=" in line for line in process.stdout)
            assert until(lambda: listening_on(process)) == {"127.0.0.1"}
            assert requests.get(f"http://127.0.0.1:{port}/ui/live").status_code == 401
        finally:
            process.terminate()


@pytest.mark.parametrize(
    "path",
    ["/", "/settings", "/ui/live", "/ui/cameras/1.jpg", "/media/a.jpg", "/_stcore/health", "/_stcore/metrics",
     "/_stcore/upload_file/a/b", "/api/v1/openapi.json", "/api/v1/health/x", "/signin/x", "/index.html"],
)  # fmt: skip
def test_everything_but_health_needs_sign_in(server, path):
    for method in ("GET", "PUT", "POST"):
        assert requests.request(method, server.url + path).status_code == 401
    page = requests.get(server.url + path, headers={"Accept": "text/html"})
    assert page.url.startswith(f"{server.url}/signin")
    assert requests.get(f"{server.url}/api/v1/health").json() == {"status": "ok"}


def test_the_pages_socket_needs_sign_in_and_ends_with_it(server):
    client = server.client()
    for refused in ({}, {"client": client, "origin": "http://127.0.0.1:1"}):
        with pytest.raises(InvalidStatus, match="403"), open_socket(server, **refused):
            pass
    with open_socket(server, client) as page, Farm(server.folder) as farm:
        accounts.sign_out(farm.db, client.cookies.values()[0])
        page.send(b"")
        with pytest.raises(ConnectionClosed, match="1008"):
            page.recv(30)


def test_another_site_cannot_use_a_signed_in_browser(server):
    client = server.client()
    assert client.get(f"{server.url}/ui/live").status_code == 200
    assert client.get(f"{server.url}/ui/live", headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
    (cookie,) = client.cookies
    assert cookie.has_nonstandard_attr("HttpOnly")


@pytest.mark.parametrize(
    ("wanted", "lands"), [("/trends?a=1", "/trends?a=1"), ("//127.0.0.1:1", "/"), ("/\\127.0.0.1", "/")]
)
def test_signing_in_only_leads_to_this_server(server, wanted, lands):
    form = {"name": NAME.upper(), "password": PASSWORD}
    answer = requests.post(f"{server.url}/signin", form, params={"next": wanted}, allow_redirects=False)
    assert answer.headers["Location"] == lands


def test_a_second_server_says_what_is_in_its_way(server, tmp_path):
    for port, folder, cause in [
        (server.port, tmp_path, "Cannot listen"),
        (free_port(), server.folder, "Another pigdash"),
    ]:
        result = subprocess.run(
            [*PIGDASH, "serve", f"--port={port}", f"--data={folder}"], capture_output=True, text=True
        )
        assert (result.returncode, cause in result.stderr, "Traceback" in result.stderr) == (1, True, False)
    socket.create_connection(("127.0.0.1", server.port)).close()


def test_the_first_account_takes_the_one_time_link_and_guessing_is_slowed(tmp_path):
    form = {"name": "<b>ann", "password": PASSWORD, "again": PASSWORD}
    with Server(tmp_path / "farm") as server:
        assert "No account yet" in requests.post(f"{server.url}/signin", form).text
        assert requests.post(f"{server.url}/start?key=güess", form).status_code == 403
        assert "&lt;b&gt;ann" in requests.post(server.link, form | {"again": "other"}).text
        assert requests.post(server.link, form | {"name": "x" * 10_000}).status_code == 413
        assert requests.post(server.link, form, allow_redirects=False).status_code == 303
        assert requests.post(server.link, form | {"name": "bob"}).status_code == 403
        assert requests.get(server.link).status_code == 403

        answers = [
            requests.post(f"{server.url}/signin", form | {"password": f"guess {n}"}).status_code for n in range(9)
        ]
        assert answers[:5] == [401] * 5
        assert 429 in answers[5:]
    assert PASSWORD.encode() not in b"".join(file.read_bytes() for file in server.folder.glob("pigdash.db*"))


def test_many_browsers_share_one_allowance_of_pictures(server):
    client = server.client()
    paces = [client.get(f"{server.url}/ui/live").json()["pictures_a_second"] for _ in range(20)]
    assert paces[-1] < paces[0] <= 12
