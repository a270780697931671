"""Pages in headless Chromium. A page that logs an error or asks for anything but itself fails its test."""

import shutil

import pytest

HOSTILE = (
    '=1+1 <script>document.title = "run"</script> </textarea></script><!-- '
    '<img src="x" onerror="alert(1)"> &amp; $data \u2028 😀 ends here.'
)
_OFFLINE = "gpu", "quic", "background-networking", "component-update", "sync"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    flags = ["--no-first-run", *(f"--disable-{part}" for part in _OFFLINE)]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def open_page(browser):
    """All pages of one test share their storage."""
    context, faults = browser.new_context(offline=True), []

    def opened(path):
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.goto(path.as_uri())
        return page

    yield opened
    context.close()
    assert faults == []


def saved_by(page, button, path):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).first.click()
    download.value.save_as(path)
    return path


def overflows_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
