"""Replays in Debian's Chromium, from a file: address. Any console error or request fails the test.

Tests that are marked `in_both_browsers` run in Debian's Firefox too.
"""

import base64
import io
import os
import shutil

import numpy as np
import pytest
from browsers.firefox import FirefoxReader, running_firefox
from PIL import Image


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program and not os.environ.get("CI"):
        pytest.skip("The replay's tests need Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program or "chromium") as opened:
        yield opened


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not all((program, shutil.which("Xvfb"), shutil.which("openbox"))) and not os.environ.get("CI"):
        pytest.skip("This test needs Firefox, Xvfb and Openbox")
    with running_firefox(program or "firefox-esr", tmp_path_factory.mktemp("firefox")) as driver:
        yield driver


class Reader:
    """Someone with a replay open. `frame` is the page that holds the player."""

    def __init__(self, page):
        self.page = page
        self.frame = page.frames[-1]
        self.settle()

    def settle(self):
        self.frame.evaluate("new Promise(requestAnimationFrame)")
        self.frame.wait_for_selector("body[aria-busy=false], #cut")

    def evaluate(self, expression):
        return self.frame.evaluate(expression)

    def wait_for(self, condition):
        self.evaluate(
            f"new Promise((done) => {{ const look = () => ({condition}) ? done() : setTimeout(look, 20); look(); }})"
        )

    def follow(self, fragment):
        self.page.goto(self.page.url.partition("#")[0] + fragment)
        self.settle()

    def click_on(self, selector):
        self.frame.locator(selector).first.click()
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def click(self, text):
        self.frame.get_by_label(text, exact=True).click()
        self.settle()

    def choose(self, name, value):
        self.frame.select_option(f"#{name}", value)
        self.settle()

    def text(self, selector):
        return self.frame.locator(selector).first.text_content()

    def point(self, selector, right=0.5, down=0.5):
        box = self.frame.locator(selector).first.bounding_box()
        return box["x"] + right * box["width"], box["y"] + down * box["height"]

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()
        self.settle()

    @property
    def shown_frame(self):
        return int(self.frame.get_by_role("slider").get_attribute("aria-valuenow"))

    def pixels(self, index=0):
        address = self.frame.locator("#stage canvas").nth(index).evaluate("canvas => canvas.toDataURL()")
        return np.array(Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("RGB"), int)


@pytest.fixture
def read(request):
    """Opens a file. `holds` are the other files that it may load. A style that `is_cut` is refused, with an error."""
    contexts, faults = [], []
    is_firefox = getattr(request, "param", "") == "firefox"
    browser = request.getfixturevalue("firefox" if is_firefox else "browser")

    def read(path, fragment="", *, holds=(), is_cut=False, **options):
        options = {"viewport": {"width": 900, "height": 640}, "color_scheme": "dark"} | options
        if is_firefox:
            return FirefoxReader(browser, f"{path.as_uri()}#{fragment}", options["viewport"])
        contexts.append(browser.new_context(**options))
        page, own = contexts[-1].new_page(), [each.as_uri() for each in (path, *holds)]
        page.on("console", lambda message: faults.extend([message.text] * (is_fault(message) and not is_cut)))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: faults.extend([request.url] * (request.url.partition("#")[0] not in own)))
        page.goto(f"{path.as_uri()}#{fragment}")
        return Reader(page)

    yield read
    for context in contexts:
        context.close()
    assert not faults


def is_fault(message):
    """WebGL reports misuse as a warning. A software driver also warns that it is slow."""
    return message.type == "error" or (message.type == "warning" and "Performance" not in message.text)
