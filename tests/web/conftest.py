import os
import shutil
from pathlib import Path

import pytest

from tests.web.serving import THEIR_CALL, Server, hand_over

QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
# The pauses between moves pass at once. Longer timers, such as a message's, keep their length.
HURRY = """
const wait = setTimeout;
window.setTimeout = (act, ms) => wait(act, ms < 4000 ? ms / 50 : ms);
"""


@pytest.fixture(scope="session")
def database(tmp_path_factory):
    return tmp_path_factory.mktemp("table") / "games.db"


@pytest.fixture(scope="session")
def server(database):
    with Server("--db", database) as running:
        yield running


@pytest.fixture(scope="session")
def record_file(server):
    """The bytes of a file of two hands."""
    game = server.until(server.new(seed=THEIR_CALL), hand_over)
    return server.get(server.until(server.move(game), hand_over), "/record").content


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    api.expect.set_options(timeout=30_000)
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser, server, request):
    """Opens the page, and fails the test on any console error or request to another host.

    With HOKMJAX_SCREENSHOTS set to a folder, each page is saved there as its test left it.
    """
    pages, faults = [], []

    def open_page(game=None, *, at=server, hurry=True, expected=(), **options):
        options = {"locale": "en", "reduced_motion": "reduce"} | options
        page = browser.new_page(**options)
        pages.append(page)

        def logged(message):
            if message.type == "error" and not any(text in message.text for text in expected):
                faults.append(message.text)

        own = (at.url, f"blob:{at.url}")
        page.on("console", logged)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        if hurry:
            page.add_init_script(HURRY)
        page.goto(f"{at.url}/#/game/{game['id']}" if game else at.url)
        return page

    yield open_page
    for number, page in enumerate(pages):
        if folder := os.environ.get("HOKMJAX_SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{request.node.name}-{number}.png")
        page.close()
    assert not faults
