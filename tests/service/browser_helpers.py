"""Driving Chromium with Playwright."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.helpers import find_program_or_skip

TIMEOUT_MS = 60_000
PHONE_WIDTH = 390

expect.set_options(timeout=TIMEOUT_MS)


@contextmanager
def launch_browser():
    """Use this for one module at most: while it is open, Playwright's event loop blocks `asyncio.run`."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=find_program_or_skip("chromium"), args=["--enable-unsafe-swiftshader"]
        )


def create_page(browser, base_url, width):
    """Return a page in a new context, which has its own cookies and storage."""
    page = browser.new_page(viewport={"width": width, "height": 800}, base_url=base_url)
    page.set_default_timeout(TIMEOUT_MS)
    return page


def disable_graphics(page):
    """Stub 3Dmol and the pictures, whose rendering takes most of a chain page's CPU time without a GPU."""
    page.route("**/3Dmol-min.js*", lambda route: route.fulfill(content_type="text/javascript", body=""))
    page.route("**/pictures", lambda route: route.fulfill(status=422, json={"message": "The pictures are disabled."}))


def press_and_wait_for_load(page, key):
    with page.expect_event("load"):
        page.keyboard.press(key)


def get_heading(page):
    return page.get_by_role("heading", level=1)


def has_page_overflow(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def has_panel_overflow(page):
    """Return whether either of the first two panels scrolls horizontally."""
    return page.evaluate(
        "[...document.querySelectorAll('.panel')].slice(0, 2).some((panel) => panel.scrollWidth > panel.clientWidth)"
    )
