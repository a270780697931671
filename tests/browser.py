"""Pages in headless Chromium and Firefox. A page that throws, or tries to load anything, fails its test."""

import contextlib
import os
import shutil
import time

import pytest
from selenium import webdriver
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.support.expected_conditions import alert_is_present

HOSTILE = (
    '=1+1 <script>document.title = "run"</script> </textarea></script><!-- '
    '<img src="x" onerror="alert(1)"> &amp; $data \u2028 😀 ends here.'
)
PHONE, HALF_SCREEN, FULL = 390, 900, 1400
WIDTHS = PHONE, 740, HALF_SCREEN, 1070, FULL
at_each_width = pytest.mark.parametrize("width", [PHONE, HALF_SCREEN, FULL])

_COLLECT_FAULTS = """() => {
  window.faults = [];
  for (const type of ["error", "unhandledrejection", "securitypolicyviolation"])
    addEventListener(type, (event) => faults.push(`${event.message ?? event.reason ?? event.blockedURI}`));
}"""
_IS_VISIBLE = """
  const [element] = arguments;
  const box = element.getClientRects()[0];
  const hit = (y) => element.contains(document.elementFromPoint(box.left + box.width / 2, y));
  return Boolean(box) && hit(box.top + 2) && hit(box.bottom - 2);
"""


def _on_path(program):
    """Given every path, Selenium never starts its driver manager, which downloads."""
    return shutil.which(program) or pytest.skip(f"{program} is not on PATH")


def _chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = _on_path("chromium")
    switched_off = "gpu", "quic", "background-networking", "component-update", "sync", "smooth-scrolling"
    for flag in ("headless", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost"):
        options.add_argument(f"--{flag}")
    for feature in switched_off:
        options.add_argument(f"--disable-{feature}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    preferences = {
        "download.default_directory": str(downloads),
        "profile.default_content_setting_values.automatic_downloads": 1,
    }
    options.add_experimental_option("prefs", preferences)
    return webdriver.Chrome, options, webdriver.ChromeService(_on_path("chromedriver"))


def _firefox(downloads):
    """geckodriver's own preferences switch off updates and telemetry."""
    options = webdriver.FirefoxOptions()
    options.binary_location = _on_path("firefox")
    options.add_argument("--headless")
    options.preferences.update(
        {
            "browser.download.alwaysOpenPanel": False,
            "browser.download.dir": str(downloads),
            "browser.download.folderList": 2,
            "browser.download.viewableInternally.enabledTypes": "",
            "dom.ipc.processPrelaunch.enabled": False,
            "dom.push.connection.enabled": False,
            "general.smoothScroll": False,
            "network.captive-portal-service.enabled": False,
            "network.dns.disabled": True,
            "services.settings.server": "data:,#remote-settings-dummy/v1",
        }
    )
    environment = os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}  # Or it ignores the settings server.
    return webdriver.Firefox, options, webdriver.FirefoxService(_on_path("geckodriver"), env=environment)


@pytest.fixture(scope="module", params=[_chromium, _firefox], ids=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    start, options, service = request.param(downloads)
    options.enable_bidi, options.unhandled_prompt_behavior = True, "ignore"
    with start(options=options, service=service) as driver:
        driver.script.pin(_COLLECT_FAULTS)
        yield Page(driver, downloads)


@pytest.fixture
def page(browser):
    yield browser
    browser.check_faults()


def eventually(condition):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + 30
    while not (value := condition()):
        assert time.monotonic() < deadline, "the page never got there"
        time.sleep(0.05)
    return value


class Page:
    """A browser's tab. Elements are named by CSS selectors, and `index` counts among the matches."""

    def __init__(self, driver, downloads):
        self.driver, self._downloads, self._width = driver, downloads, None
        self.run = driver.execute_script

    def open(self, path, width=FULL):
        self.check_faults()
        self.resize(width)
        self.driver.get(path.as_uri())

    def reload(self):
        self.check_faults()
        self.driver.refresh()

    def check_faults(self):
        assert self.run("return window.faults?.splice(0) ?? []") == []

    def resize(self, width):
        if width != self._width:
            self.driver.browsing_context.set_viewport(
                context=self.driver.current_window_handle, viewport={"width": width, "height": 760}
            )
            self._width = width

    @contextlib.contextmanager
    def other_tab(self, path):
        first = self.driver.current_window_handle
        self.driver.switch_to.new_window("tab")
        self.driver.get(path.as_uri())
        yield
        self.driver.close()
        self.driver.switch_to.window(first)

    def find(self, selector, index=0):
        return eventually(lambda: self.driver.find_elements("css selector", selector))[index]

    def each(self, selector, expression):
        """The value of a JavaScript `expression` for every matching `element`."""
        script = f"return [...document.querySelectorAll(arguments[0])].map((element) => {expression})"
        return self.run(script, selector)

    def texts(self, selector):
        return self.each(selector, "element.textContent")

    def text(self, selector):
        """As displayed: empty for what is hidden."""
        return self.find(selector).text

    def is_visible(self, selector, index=0):
        """Whether it is in the viewport with nothing over it."""
        return self.run(_IS_VISIBLE, self.find(selector, index))

    def overflows(self):
        return self.run("const root = document.documentElement; return root.scrollWidth > root.clientWidth")

    def scroll_to(self, selector, index=0, block="nearest"):
        element = self.find(selector, index)
        self.run("arguments[0].scrollIntoView({block: arguments[1]})", element, block)
        return element

    def click(self, selector, index=0, times=1):
        """With a finger on a phone, and otherwise with the mouse."""
        kind = "touch" if self._width == PHONE else "mouse"
        actions = ActionBuilder(self.driver, mouse=PointerInput(kind, kind), duration=0)
        actions.clear_actions()  # Or it may count as the second of a double click.
        actions.pointer_action.move_to(self.scroll_to(selector, index))
        for _ in range(times):
            actions.pointer_action.pointer_down().pointer_up()
        actions.perform()

    def hover(self, selector, index=0):
        self._actions().move_to_element(self.scroll_to(selector, index)).perform()

    def focus(self, selector, index=0):
        self.run("arguments[0].focus()", self.find(selector, index))

    def focused(self):
        return self.driver.switch_to.active_element

    def press(self, *keys):
        self._actions().send_keys(*keys).perform()

    def hold(self, key):
        """ChromeDriver can't repeat a key, so a script does."""
        self._actions().key_down(key).perform()
        repeat = "new KeyboardEvent('keydown', {key: arguments[0], repeat: true, bubbles: true})"
        self.run(f"document.activeElement.dispatchEvent({repeat});" * 3, key)
        self._actions().key_up(key).perform()

    def fill(self, selector, text):
        """Types over what the field holds."""
        self.run("arguments[0].focus(); arguments[0].select()", self.find(selector))
        self.press(text)

    def choose(self, selector, text):
        menu = self.find(selector)
        self.run("arguments[0].value = arguments[1]", menu, text)
        self.run("arguments[0].dispatchEvent(new Event('input', {bubbles: true}))", menu)

    def dialog(self):
        return eventually(lambda: alert_is_present()(self.driver))

    def downloaded(self, path):
        """Waits for the browser's download, and moves it to `path`."""

        def finished():
            files = list(self._downloads.iterdir())
            return len(files) == 1 and files[0].suffix == path.suffix and files[0].stat().st_size and files[0]

        return eventually(finished).rename(path)

    def _actions(self):
        return webdriver.ActionChains(self.driver, duration=0)
