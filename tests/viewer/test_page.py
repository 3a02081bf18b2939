import gzip
import json
from urllib.parse import urlencode

import numpy as np
import tifffile
from PIL import Image
from screens import BLUE, BUNDLE, FROM_ABOVE, RED, ROOT, brickyard, decibels, render, write_floor

CORAL = "demo:coral:40"


def assert_shows(page, folder, source, *arguments):
    picture = page.picture()
    assert page.error() == ""
    agreement = decibels(picture, render(folder, source, picture, *arguments))
    print(f"{source}: {agreement:.1f} dB")
    assert agreement > 40
    return picture


def test_the_bundle_is_small():
    assert sum(len(gzip.compress(file.read_bytes())) for file in BUNDLE.iterdir()) <= 4_000_000


def test_a_served_volume_turns_changes_its_window_and_comes_back_from_its_link(serve, visit, tmp_path):
    page = visit(serve(CORAL))
    first = assert_shows(page, tmp_path, CORAL)

    x, y = page.middle()
    page.drag((x, y), (x + 150, y + 40))
    turned = page.picture()
    assert decibels(first, turned) < 25

    page.raise_the_window()
    last = assert_shows(page, tmp_path, CORAL, "--scene", json.dumps(page.scene()))
    assert last.mean() < 0.95 * turned.mean()
    assert decibels(visit(page.link()).picture(), last) > 60


def test_sixteen_bits_stay_smooth_in_a_narrow_window_with_levels_from_the_server(serve, visit, tmp_path):
    # Half floats have a step of 32 here.
    stack = tmp_path / "ramp.tif"
    tifffile.imwrite(stack, np.broadcast_to(60000 + np.arange(200, dtype=np.uint16) // 10, (70, 100, 200)))
    options = ["--slice", "z", "--window", "60000,60019", "--level", "1"]
    picture = assert_shows(visit(serve(stack, *options)), tmp_path, stack, *options)
    assert len(np.unique(picture[picture.shape[0] // 2])) >= 20


def test_a_served_slide_and_mesh_are_what_render_gives(serve, visit, tmp_path):
    slide = ROOT / "crates/formats/tests/fixtures/slide.svs"
    # They keep clear of the pane's edges, by which it is found.
    for source, *options in [(slide, "--zoom", "4"), ("demo:terrain:128", "--from", "top", "--filter", "trilinear")]:
        assert_shows(visit(serve(source, *options)), tmp_path, source, *options)


def test_a_voxel_is_added_guarded_and_downloaded(serve, visit, tmp_path):
    page = visit(serve(write_floor(tmp_path / "floor.vox"), "--scene", json.dumps(FROM_ABOVE)))
    assert page.color_in_the_middle() == BLUE
    page.key("b")
    page.click(*page.middle())
    assert page.color_in_the_middle() == RED

    is_guarded = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    assert page.tab.evaluate(is_guarded)
    page.key("Control+s")
    with page.tab.expect_download() as download:
        page.key("Enter")
    download.value.save_as(tmp_path / "floor.bricks")
    assert json.loads(brickyard("info", tmp_path / "floor.bricks", "--json").stdout)["solid_voxels"] == 257
    assert not page.tab.evaluate(is_guarded)


def test_edits_outlive_a_lost_device(serve, visit, tmp_path):
    keep_devices = """
        const request = GPUAdapter.prototype.requestDevice;
        window.devices = [];
        GPUAdapter.prototype.requestDevice = async function (...all) {
            return devices[devices.push(await request.apply(this, all)) - 1];
        };"""
    page = visit(serve(write_floor(tmp_path / "floor.vox"), "--scene", json.dumps(FROM_ABOVE)), keep_devices)
    page.key("b")
    page.click(*page.middle())
    page.tab.evaluate("devices.splice(0).forEach(device => device.destroy())")
    page.until(lambda: page.tab.evaluate("devices.length"), "another device")
    assert page.color_in_the_middle() == RED
    page.key("Control+z")
    assert page.color_in_the_middle() == BLUE


def test_from_a_static_host_workers_read_another_sites_zarr(host, visit, tmp_path):
    store = tmp_path / "coral.ome.zarr"
    brickyard("convert", "demo:coral:96", store, check=True)
    site, data, scene = host(), host(tmp_path), '{"mode": "slice"}'
    page = visit(f"{site}#{urlencode({'input': data + store.name, 'scene': scene})}")
    assert_shows(page, tmp_path, store, "--scene", scene)
    assert page.tab.workers
    assert not page.tab.evaluate("performance.getEntries().filter(entry => entry.name.includes('.zarr/')).length")

    page.key("Control+e")
    with page.tab.expect_download() as download:
        page.key("Enter")
    figure = np.asarray(Image.open(download.value.path()).convert("RGB"))
    assert decibels(figure, page.picture()) > 45

    page.tab.goto(f"{site}#{urlencode({'input': data + 'private.ome.zarr'})}")
    page.until(lambda: "CORS" in page.error(), "an error")


def test_a_dropped_file_opens_and_its_name_stays_text(host, visit, tmp_path):
    source = ROOT / "crates/formats/tests/fixtures/lps.nrrd"
    name = "<img src=x onerror=alert(1)>.nrrd"
    page = visit(host())
    drop = """([name, bytes]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        document.querySelector("canvas").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    page.tab.evaluate(drop, [name, list(source.read_bytes())])
    page.settle()
    assert_shows(page, tmp_path, source)
    assert page.tab.title() == f"{name} - brickyard"
    assert page.tab.locator("img").count() == 0


def test_without_webgpu_it_says_so(host, visit):
    page = visit(host(), script="delete Navigator.prototype.gpu", wait=False)
    page.until(lambda: "needs WebGPU" in page.message(), "a message")
    assert page.tab.is_visible("#message")
