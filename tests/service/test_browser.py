"""The product in a real browser. The tests share one `chopboard serve` process on the bundled examples."""

import os
import re
import socket
import subprocess
from urllib.parse import urlsplit

import psycopg
import pytest
from playwright.sync_api import expect

from tests.helpers import CHOPBOARD, get_example_path
from tests.service.browser_helpers import (
    PHONE_WIDTH,
    create_page,
    disable_graphics,
    get_heading,
    has_page_overflow,
    has_panel_overflow,
    launch_browser,
    press_and_wait_for_load,
)
from tests.service.verdict_helpers import get_sign_in_path

# Returns, for each RGB colour, the number of the canvas's pixels that have its hue.
COUNT_PIXELS_BY_HUE = """(canvas, colours) => {
    const context = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    context.drawImage(canvas, 0, 0);
    const { data } = context.getImageData(0, 0, canvas.width, canvas.height);
    return colours.map(([red, green, blue]) => {
        let pixelCount = 0;
        for (let offset = 0; offset < data.length; offset += 4) {
            const dotProduct = red * data[offset] + green * data[offset + 1] + blue * data[offset + 2];
            const norm = Math.hypot(data[offset], data[offset + 1], data[offset + 2]);
            if (dotProduct > 0.998 * norm * Math.hypot(red, green, blue)) pixelCount++;
        }
        return pixelCount;
    });
}"""
DOMAIN_COLOURS = [[86, 180, 233], [230, 159, 0], [0, 158, 115]]  # blue, orange and green
MIN_PIXELS_PER_DOMAIN = 300


@pytest.fixture(scope="module")
def browser():
    with launch_browser() as browser:
        yield browser


@pytest.fixture(scope="module")
def database_url(server, demo_template):
    return server(demo_template)


@pytest.fixture(scope="module")
def service_url(database_url, provider_server, tmp_path_factory):
    # The fixture that isolates each test's settings has not run yet.
    settings = {**provider_server.settings, "database_url": database_url, "home": tmp_path_factory.mktemp("home")}
    environment = {name: value for name, value in os.environ.items() if not name.startswith("CHOPBOARD_")}
    environment |= {f"CHOPBOARD_{name.upper()}": str(value) for name, value in settings.items()}
    command = [CHOPBOARD, "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield next(match[0] for line in process.stderr if (match := re.search(r"http://[^/\s]+", line)))
        finally:
            process.terminate()


@pytest.fixture
def open_page(browser, service_url, database_url, chopboard, monkeypatch):
    """Return a function that opens a page for a new user. No page may request another host, or log an error."""
    monkeypatch.setenv("CHOPBOARD_DATABASE_URL", database_url)
    errors = []
    hosts = set()

    def open_for_user(name, width=1280):
        page = create_page(browser, service_url, width)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
        page.goto(get_sign_in_path(chopboard("users", "add", name)))
        return page

    yield open_for_user
    for context in browser.contexts:
        context.close()
    assert [error for error in errors if not re.search(r"status of 4(09|22)", error)] == []
    assert hosts - {""} == {urlsplit(service_url).netloc}


def count_domain_colours(page, selector):
    pixel_counts = page.locator(selector).evaluate(COUNT_PIXELS_BY_HUE, DOMAIN_COLOURS)
    return sum(pixel_count > MIN_PIXELS_PER_DOMAIN for pixel_count in pixel_counts)


def test_chain_page_draws_aligned_tracks_3d_views_and_pictures(open_page):
    page = open_page("viewer")
    page.goto("/chains/19hc_A?method=kludo&reference=cath")
    expect(page.locator(".viewer[data-drawn]")).to_have_count(2)
    assert count_domain_colours(page, "[data-side='0'] canvas") == 3
    assert count_domain_colours(page, "[data-side='1'] canvas") == 2
    tracks = [page.get_by_role("img", name=name).first for name in ("KluDo:", "CATH:", "SCOP:")]
    boxes = [track.bounding_box() for track in tracks]
    assert len({(box["x"], box["width"]) for box in boxes}) == 1
    last_segment = tracks[1].locator(".domain", has_text="168–292").locator("rect").bounding_box()
    assert last_segment["x"] == pytest.approx(boxes[1]["x"] + boxes[1]["width"] * 167 / 292, abs=3)
    assert not has_page_overflow(page)

    page.locator("#pictures").scroll_into_view_if_needed()
    expect(page.locator("#components")).to_be_visible()
    for selector in ("#contact-map", "#heat-map", "#components"):
        assert count_domain_colours(page, selector) >= 2, selector

    # The first 3D view follows the draft, which begins as SCOP's single domain. The arrow key moves the hover marker.
    page.keyboard.type("4e")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#draft-text")).to_have_value("2-292")
    page.evaluate("new Promise(requestAnimationFrame)")
    assert count_domain_colours(page, "[data-side='0'] canvas") == 1


def test_curator_filters_the_review_queue_and_edits_and_exports_a_chopping(open_page, database_url):
    page = open_page("editor")
    disable_graphics(page)
    page.get_by_role("navigation", name="Reference").get_by_role("link", name="CATH", exact=True).click()
    page.get_by_role("link", name="Overcut").click()
    page.get_by_label("Length min").fill("250")
    page.wait_for_load_state()
    press_and_wait_for_load(page, "Enter")
    expect(page).to_have_url(re.compile(r"\?reference=cath&kind=overcut&min_length=250$"))
    assert not has_page_overflow(page)
    page.get_by_role("link", name="19hc_A").click()
    page.wait_for_url(re.compile("/chains/19hc_A"))

    page.keyboard.type("4e")
    text_field = page.locator("#draft-text")
    expect(text_field).to_have_value("1-292")
    track_box = page.locator("#draft svg").bounding_box()

    def locate_boundary(boundary):
        return track_box["x"] + track_box["width"] * boundary / 292, track_box["y"] + 12

    page.mouse.dblclick(*locate_boundary(100))
    expect(text_field).to_have_value("1-100,101-292")
    page.mouse.move(*locate_boundary(100))
    page.mouse.down()
    page.mouse.move(*locate_boundary(150))
    page.mouse.up()
    expect(text_field).to_have_value("1-150,151-292")
    page.keyboard.press("Shift+ArrowRight")
    page.keyboard.press("ArrowLeft")
    expect(text_field).to_have_value("1-159,160-292")
    page.locator("#segments select").last.select_option(label="No domain")
    expect(text_field).to_have_value("1-159")
    text_field.fill("1-159,150-292")
    expect(page.get_by_role("alert")).to_contain_text("overlap")
    text_field.fill("5-159,160-292")
    expect(page.get_by_role("slider", name="Boundary before 5", exact=True)).to_be_visible()
    page.get_by_label("Note").fill("A hinge at 159")
    page.get_by_role("button", name="Save the edit").click()
    expect(page.locator("#toast")).to_contain_text("19hc_A: edited. Also for 1 identical chain.")
    with psycopg.connect(database_url) as connection:
        verdicts = connection.execute("SELECT chain_id, chopping, note, curator FROM verdicts ORDER BY 1").fetchall()
    assert verdicts == [(chain_id, "5-159,160-292", "A hinge at 159", "editor") for chain_id in ("19hc_A", "19hc_B")]

    page.keyboard.type("/19HCA")
    press_and_wait_for_load(page, "Enter")
    expect(page.locator("#standing")).to_contain_text("A hinge at 159")
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name="TSV").click()
    assert "\tverdict\t1\t2\t5-159,160-292\t" in download.value.path().read_text()


def test_upload_is_rerun_shared_and_deleted(open_page):
    owner = open_page("owner", PHONE_WIDTH)
    colleague = open_page("colleague")
    disable_graphics(owner)
    disable_graphics(colleague)
    name = "a_model_with_a_long_file_name_rank_001"
    file = {"name": f"{name}.pdb.gz", "mimeType": "application/gzip", "buffer": get_example_path("3enl").read_bytes()}
    owner.get_by_role("link", name="Upload").click()
    owner.locator("input[type=file]").set_input_files(file)
    owner.get_by_role("button", name="Upload and cut").click()
    owner.get_by_role("link", name="See the domains").click(timeout=120_000)
    expect(get_heading(owner)).to_have_text(re.compile(f"{name}-.*_A"))
    chain_url = owner.url
    assert colleague.request.get(chain_url).status == 404

    owner.get_by_text("Rerun with other parameters").click()
    owner.get_by_label("Fewest domains").fill("4")
    owner.get_by_role("button", name="Rerun", exact=True).click()
    owner.get_by_role("link", name="See the domains").click()
    expect(owner.locator("#tracks")).to_contain_text("min domains 4")

    owner.goto("/upload")
    assert not has_panel_overflow(owner)
    owner.get_by_role("link", name=file["name"]).click()
    expect(owner.get_by_role("cell", name="ENOLASE")).to_be_visible()
    owner.get_by_role("button", name="Share it").click()
    expect(owner.get_by_role("heading", name="Shared with every user")).to_be_visible()
    colleague.goto(chain_url)
    expect(colleague.get_by_text("This upload is shared with every user.")).to_be_visible()
    expect(colleague.get_by_role("link", name="delete it")).to_have_count(0)
    owner.get_by_role("button", name="Make it private").click()
    expect(owner.get_by_role("heading", name="Private to you")).to_be_visible()
    assert colleague.request.get(chain_url).status == 404

    owner.get_by_role("checkbox").check()
    owner.get_by_role("button", name="Delete it").click()
    owner.wait_for_url("**/upload")
    assert owner.request.get(chain_url).status == 404


def test_console_api_docs_and_solubility_plot_are_interactive(open_page):
    page = open_page("analyst")
    disable_graphics(page)
    page.get_by_role("link", name="SQL", exact=True).click()
    page.wait_for_url("**/sql")
    page.get_by_label("Query", exact=True).fill("SELECT chain_id, '<b>text</b>' AS t FROM chains WHERE length = 9")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#result td")).to_have_text(["1bd2_C", "<b>text</b>"])
    page.get_by_placeholder("Name", exact=True).fill("Peptides")
    page.keyboard.press("Enter")
    expect(page.locator("#saved")).to_contain_text("Peptides")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert download.value.path().read_text() == "chain_id,t\n1bd2_C,<b>text</b>\n"

    page.get_by_role("link", name="API", exact=True).click()
    expect(page.get_by_text("/api/v1/queue/counts")).to_be_visible()
    page.get_by_role("link", name="Solubility").click()
    page.locator(".scatter a[href='/chains/1ake_B'] circle").last.dispatch_event("click")
    expect(page.locator("#solubility")).to_contain_text("from 105% in eSOL")


def test_pages_fit_desktop_and_phone_widths(open_page):
    page = open_page("reader")
    disable_graphics(page)
    urls_with_menus = ["/disagreements", "/chains/2xhe_A"]
    urls = ["/", "/solubility", "/superfamilies", "/superfamilies/3.40.50.720", "/verdicts", "/account", "/sql"]
    for url in urls_with_menus + urls:
        assert page.goto(url).ok, url
        if url in urls_with_menus:
            page.get_by_text("Export", exact=True).click()
        for width in (1280, PHONE_WIDTH):
            page.set_viewport_size({"width": width, "height": 800})
            assert not has_page_overflow(page), f"{url} at {width} px"
            if url in urls_with_menus:
                assert page.locator(".menu form").bounding_box()["x"] >= 0, f"{url} at {width} px"
    assert page.get_by_label("Query", exact=True).bounding_box()["width"] > 300


def test_port_in_use_gives_one_error(database, chopboard):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        result = chopboard("serve", "--port", listener.getsockname()[1])
    assert result.status == 1
    assert len(result.errors) == 1
    assert "already in use" in result.err
