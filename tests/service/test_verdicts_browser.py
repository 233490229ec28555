"""Recording verdicts in a real browser. Each test has its own database, served from this process."""

from threading import Thread

import numpy as np
import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from pipeline.domains.agreement import match_domains
from pipeline.domains.chopping import Chopping
from tests.service.browser_helpers import (
    PHONE_WIDTH,
    create_page,
    disable_graphics,
    get_heading,
    has_panel_overflow,
    launch_browser,
    press_and_wait_for_load,
)
from tests.service.verdict_helpers import get_sign_in_path, load_cath_release

VERDICTS = "SELECT chain_id, decision, source, chopping, note, curator FROM verdicts ORDER BY 1"


@pytest.fixture(scope="module")
def browser():
    with launch_browser() as browser:
        yield browser


@pytest.fixture
def open_page(app, browser, chopboard):
    """Return a function that opens a page for a new user. No page may raise a script error."""
    server = make_server("127.0.0.1", 0, app, threaded=True)
    Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
    script_errors = []

    def open_for_user(name, width=1280):
        page = create_page(browser, f"http://127.0.0.1:{server.port}", width)
        disable_graphics(page)
        page.on("pageerror", lambda error: script_errors.append(str(error)))
        # This sets the page's session cookie without rendering a page.
        page.request.get(get_sign_in_path(chopboard("users", "add", name)), max_redirects=0)
        return page

    yield open_for_user
    for context in browser.contexts:
        context.close()
    server.shutdown()
    assert script_errors == []


def test_curator_records_and_undoes_verdicts_by_keyboard(open_page, demo_database):
    page = open_page("first")
    page.goto("/disagreements?reference=cath")
    first_id, second_id, third_id = (row.get_attribute("data-chain") for row in page.locator("[data-chain]").all()[:3])
    original_verdicts = "SELECT chain_id, decision, source FROM verdicts WHERE copied_from IS NULL ORDER BY verdict_id"
    page.keyboard.type("j3")
    expect(page.locator("tr.current")).to_have_attribute("data-chain", second_id)
    press_and_wait_for_load(page, "Enter")
    page.keyboard.type("na fold")
    page.keyboard.press("Escape")
    press_and_wait_for_load(page, "m")
    expect(get_heading(page)).to_have_text(third_id)
    assert demo_database(original_verdicts) == [(first_id, "accepted", "cath"), (second_id, "ambiguous", None)]
    expect(page.locator("#toast")).to_contain_text("Undo")
    press_and_wait_for_load(page, "z")
    expect(page.locator("#toast")).to_contain_text(f"{second_id}: withdrawn")
    expect(get_heading(page)).to_have_text(second_id)

    chain_url = f"/api/v1/chains/{second_id}"
    headers = {"X-CSRFToken": page.locator("meta[name=csrf-token]").get_attribute("content")}
    concurrent_verdict = {"decision": "unpacked", "replaces": page.request.get(chain_url).json()["replaces"]}
    assert page.request.post(f"{chain_url}/verdicts", data=concurrent_verdict, headers=headers).ok
    page.keyboard.press("a")
    expect(page.locator("#conflict")).to_contain_text("Not saved. first has since recorded")
    assert demo_database(original_verdicts)[1] == (second_id, "unpacked", None)


def test_curator_sees_a_conflicting_change_and_then_saves(open_page, demo_database, chopboard, tmp_path):
    first = open_page("first")
    second = open_page("second", PHONE_WIDTH)
    for page in (first, second):
        page.goto("/chains/3enl_A")
    second.get_by_role("button", name="Edit the boundaries").click()
    second.locator("#draft-text").fill("1-150,151-436")
    second.locator("#note").fill("A hinge at 150")
    assert not has_panel_overflow(second)
    press_and_wait_for_load(first, "m")
    second.get_by_role("button", name="Save the edit").click()
    expect(second.locator("#conflict")).to_contain_text("first has since recorded")
    expect(second.locator("#standing")).to_contain_text("ambiguous")
    second.get_by_role("button", name="Save the edit").click()
    expect(second.locator("#standing")).to_contain_text("edited")
    assert demo_database(VERDICTS) == [("3enl_A", "edited", None, "1-150,151-436", "A hinge at 150", "second")]
    second.wait_for_load_state()
    expect(second.locator("#note")).to_have_value("")
    expect(second.locator("#editor")).to_be_hidden()

    # After a conflict, the same key accepts the same track, and does not confirm the other curator's verdict.
    first.locator("[data-track=cath] button").click()
    load_cath_release(chopboard, tmp_path, {"3enl_A": "1-200,201-436"})
    press_and_wait_for_load(first, "a")
    expect(first.locator("#conflict")).to_contain_text("second has since recorded")
    press_and_wait_for_load(first, "a")
    assert demo_database(VERDICTS) == [("3enl_A", "accepted", "cath", "1-200,201-436", "", "first")]


def test_draft_survives_navigation_undo_and_an_expired_session(open_page, chopboard, demo_database):
    page = open_page("first")
    page.goto("/disagreements?reference=cath")
    page.get_by_role("link", name="19hc_A").click()
    page.locator("#note").fill("Unsure")
    page.wait_for_load_state()
    page.get_by_role("button", name="Edit the boundaries").click()
    text_field = page.locator("#draft-text")
    expect(text_field).to_have_value("1-44_108-168,45-107,169-292")
    page.keyboard.press("Shift+ArrowRight")
    page.keyboard.press("Escape")
    expect(text_field).to_be_hidden()
    press_and_wait_for_load(page, "j")
    expect(page.locator("#note")).to_have_value("")
    page.go_back()
    page.get_by_role("button", name="Resume your edit").click()
    expect(text_field).to_have_value(expected := "1-54_108-168,55-107,169-292")

    demo_database("DELETE FROM credential")
    page.keyboard.press("s")
    expect(page.locator("#toast")).to_contain_text("Not saved. Your session has ended.")
    chain_url = page.url
    page.goto(get_sign_in_path(chopboard("users", "link", "first")))
    page.goto(chain_url)
    expect(text_field).to_have_value(expected)
    press_and_wait_for_load(page, "s")
    assert demo_database("SELECT chopping, note FROM verdicts") == [(expected, "Unsure")] * 2
    press_and_wait_for_load(page, "z")
    assert demo_database(VERDICTS) == []
    expect(text_field).to_have_value(expected)
    expect(page.locator("#note")).to_have_value("Unsure")

    text_field.fill("")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Not saved. An edit needs at least one domain.")
    page.get_by_role("button", name="Discard").click()
    page.reload()
    expect(page.get_by_role("button", name="Edit the boundaries")).to_be_visible()


def test_keys_confirm_a_flagged_verdict_and_skip_a_partial_track(open_page, demo_database, chopboard, tmp_path):
    page = open_page("first")
    page.goto("/chains/3enl_A")
    press_and_wait_for_load(page, "m")
    for key, chopping in (("c", "1-436"), ("a", "1-126")):
        load_cath_release(chopboard, tmp_path, {"3enl_A": chopping})
        page.reload()
        expect(page.locator("#standing")).to_contain_text("Its basis has changed")
        press_and_wait_for_load(page, key)
        assert demo_database("SELECT decision, basis_changed FROM verdicts") == [("ambiguous", False)]

    page.locator("[data-track=cath] button").click()
    expect(page.locator("#accept")).to_be_hidden()
    page.keyboard.press("a")
    expect(page.locator("#toast")).to_contain_text("CATH is partial, so it cannot be accepted")
    page.goto("/disagreements?kind=all&verdict=all&identical_to=3enl_A")
    page.keyboard.type("j3")
    expect(page.locator("#toast")).to_contain_text("CATH is partial, so it cannot be accepted")
    assert demo_database("SELECT count(*) FROM verdict_history") == [(3,)]


def test_review_queue_lists_excluded_chains_and_undoes_only_the_reported_verdict(open_page, demo_database):
    page = open_page("first", PHONE_WIDTH)
    page.goto("/disagreements?kind=all&identical_to=1tii_D")
    expect(page.locator("[data-kind=all]")).to_have_text("5")
    page.keyboard.type("ju")
    expect(page.locator("#toast li")).to_contain_text("1tii_E, 1tii_F, 1tii_G, 1tii_H: The decision is about one")
    expect(page.locator("[data-kind=all]")).to_have_text("4")
    assert not has_panel_overflow(page)
    page.get_by_role("button", name="Close").click()
    page.keyboard.press("z")
    expect(page.locator("#toast")).to_contain_text("There is nothing to undo")
    assert demo_database("SELECT chain_id, decision FROM verdicts") == [("1tii_D", "unpacked")]

    page.goto("/disagreements?kind=all")
    link = page.locator("tr[data-chain] a[href^='/chains/']").nth(8)
    chain_id = link.text_content()
    link.evaluate("(link) => scrollBy(0, link.getBoundingClientRect().top - 5)")
    box = link.bounding_box()
    page.mouse.click(box["x"] + 5, box["y"] + 5, delay=50)
    expect(get_heading(page)).to_have_text(chain_id)


def test_disputed_residues_are_those_of_the_two_tracks_shown(open_page, demo_database):
    page = open_page("first")
    page.goto("/chains/1a5z_A")
    page.get_by_label("Track in 3D view 1").select_option("cath")
    page.get_by_label("Track in 3D view 2").select_option("scop")
    ((overlap,),) = demo_database(
        "SELECT overlap FROM cases WHERE (chain_id, method, reference) = ('1a5z_A', 'cath', 'scop')"
    )
    expect(page.locator("#disputed-count")).to_have_text(f"{round(312 * (1 - overlap))} residues")

    generator = np.random.default_rng(0)
    pairs = [[generator.integers(-1, generator.integers(1, 9), 60).tolist() for _ in range(2)] for _ in range(200)]
    counts = page.evaluate(
        """async (pairs) => {
            const { findDisputedResidues } = await import("/static/js/chain/matching.js");
            return pairs.map((pair) => findDisputedResidues(...pair).filter(Boolean).length);
        }""",
        pairs,
    )
    for pair, count in zip(pairs, counts, strict=True):
        matching = match_domains(*(Chopping.from_membership(np.array(membership)) for membership in pair))
        assert count == sum(stop - start for start, stop in matching.disputed)
