import http.client
import os
import re
from urllib.parse import urlsplit

import pydicom
from screens import ROOT, brickyard

VERSION = f"2 {brickyard('--version').stdout.split()[1]}".encode()


def ask(url, path, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request("GET" if body is None else "POST", path, body, headers)
    response = connection.getresponse()
    return response.status, response.read()


def request(url, *numbers):
    """Of small numbers, each of which postcard writes as one byte."""
    status, answer = ask(url, urlsplit(url).path + "input", bytes([len(VERSION), *VERSION, *numbers]))
    assert status == 200
    return answer[0] == 0, answer[1:]


def test_it_needs_its_token_and_its_own_name_and_gives_only_the_viewer(serve):
    url = serve("demo:coral:16", "--allow-host", "lab.example")
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", url)
    home = urlsplit(url).path
    assert urlsplit(serve("demo:coral:16")).path != home

    for name in ["127.0.0.1:9", "localhost:8000", "[::1]", "LAB.example"]:
        assert ask(url, home, Host=name)[0] == 200
    for name in ["other.example", "localhost.other.example", "192.0.2.1", ""]:
        assert ask(url, home, Host=name)[0] == 403
    for path in ["/", "/viewer.js", "/input", f"{home[:-2]}/", f"/{'0' * 32}/"]:
        assert ask(url, path)[0] == ask(url, path, b"")[0] == 403
    for name in ["../../../Cargo.toml", "%2e%2e/bundle/index.html", "input", "/etc/passwd"]:
        assert ask(url, home + name)[0] == 404


def test_it_tells_of_pixels_and_geometry_but_of_no_patient_or_folder(serve, tmp_path):
    folder = tmp_path / "secret ward"
    folder.mkdir()
    scan = pydicom.dcmread(ROOT / "crates/formats/tests/fixtures/dicom/tilted0.dcm", force=True)
    for tag in ["PatientName", "PatientID", "InstitutionName", "ReferringPhysicianName", "SeriesDescription"]:
        setattr(scan, tag, "Secret")
    scan.save_as(folder / "slice.dcm")
    url = serve(folder / "slice.dcm")
    is_fine, description = request(url, 0)
    assert is_fine and b"slice.dcm" in description
    assert b"secret" not in description.lower()

    (folder / "slice.dcm").write_bytes(b"")
    is_fine, problem = request(url, 1, 0, 0, 0, 0, 1, 0, 0, 0, 1, 1, 1)
    # The page puts the name from the description before the cause.
    assert not is_fine and b"has changed since" in problem
    assert b"secret" not in problem.lower()


def test_a_request_beyond_the_data_is_refused(serve):
    url = serve("demo:coral:16")
    # The dataset, level, time, channels and region of a read.
    read = [0, 0, 0, 0, 1, 0, 0, 0, 2, 2, 2]
    is_fine, answer = request(url, 1, *read)
    assert is_fine and len(answer) == 1 + 8
    for place in range(len(read)):
        is_fine, problem = request(url, 1, *read[:place], 99, *read[place + 1 :])
        assert not is_fine and b"no such region" in problem
    assert not request(url, 99)[0]


def test_a_missing_bundle_is_named(tmp_path):
    run = brickyard("serve", "demo:coral:16", env={**os.environ, "BRICKYARD_WEB_DIR": str(tmp_path)})
    assert run.returncode == 1
    assert str(tmp_path / "index.html") in run.stderr
