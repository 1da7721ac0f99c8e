"""Replays in Debian's Firefox, driven by Mozilla's Marionette. Playwright needs commands that this Firefox lacks."""

import base64
import contextlib
import gc
import io
import json
import os
from unittest import mock

import numpy as np
import pytest
from gui import virtual_display
from PIL import Image

in_both_browsers = pytest.mark.parametrize("read", ["chromium", "firefox"], indirect=True)

_PATIENCE_S = 180
_PREFERENCES = {
    "ui.systemUsesDarkTheme": 1,
    "layout.css.prefers-color-scheme.content-override": 0,  # Dark.
    "webgl.force-enabled": True,  # A software driver is otherwise refused.
    "network.dns.disabled": True,  # The browser itself is to call nobody.
    "fission.autostart": False,  # Fewer processes to start.
    "dom.ipc.processPrelaunch.enabled": False,
}
_KEYS = {"ArrowLeft": "\ue012", "ArrowRight": "\ue014", "Home": "\ue011", "End": "\ue010", "Space": " "}
_KEYS |= {"Shift": "\ue008", "PageUp": "\ue00e", "PageDown": "\ue00f"}


@contextlib.contextmanager
def running_firefox(program, folder):
    """Starts a Firefox on a free port, with its profile in a folder. It needs a display for WebGL, and gets its own."""
    from marionette_driver.marionette import Marionette

    with virtual_display() as display:
        with mock.patch.dict(os.environ, DISPLAY=display, GDK_BACKEND="x11"):
            driver = Marionette(
                bin=program,
                app="fxdesktop",
                port=0,
                prefs=_PREFERENCES,
                workspace=str(folder),
                gecko_log=str(folder / "firefox.log"),
                startup_timeout=_PATIENCE_S,
            )
        try:
            driver.start_session()
            driver.timeout.script = _PATIENCE_S
            yield driver
        finally:
            driver.cleanup()
            driver.instance = None
            gc.collect()  # Its profile tidies up when it is freed, which fails if Python is by then shutting down.


class FirefoxReader:
    """Someone with a replay open in Firefox's one tab. It has the methods of the `Reader` that Chromium gets."""

    def __init__(self, driver, address, viewport):
        self.driver = driver
        driver.navigate("about:blank")
        frame_px = self.evaluate("[outerWidth - innerWidth, outerHeight - innerHeight]")
        driver.set_window_rect(width=viewport["width"] + frame_px[0], height=viewport["height"] + frame_px[1])
        driver.navigate(address)
        self.settle()

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}", sandbox=None)

    def wait_for(self, condition):
        script = f"const look = () => ({condition}) ? arguments[0]() : setTimeout(look, 20); look();"
        self.driver.execute_async_script(f"requestAnimationFrame(() => {{ {script} }})", sandbox=None)

    def settle(self):
        self.wait_for("document.body.getAttribute('aria-busy') === 'false' || document.querySelector('#cut')")
        fault = self.evaluate("document.querySelector('#fault')?.textContent")
        assert not fault, fault

    def follow(self, fragment):
        self.evaluate(f"void (location.hash = {json.dumps(fragment)})")
        self.settle()

    def press(self, *chords):
        keys = self.driver.actions.sequence("key", "keyboard")
        for chord in chords:
            held = [_KEYS.get(name, name) for name in chord.split("+")]
            for key in held:
                keys.key_down(key)
            for key in reversed(held):
                keys.key_up(key)
        keys.perform()
        self.settle()

    def click(self, text):
        self._click("xpath", f"//*[@aria-label='{text}'] | //label[.='{text}']")

    def click_on(self, selector):
        self._click("css selector", selector)

    def choose(self, name, value):
        self.click_on(f"#{name} [value='{value}']")

    def text(self, selector):
        return self.driver.find_element("css selector", selector).get_property("textContent")

    def point(self, selector, right=0.5, down=0.5):
        box = self.evaluate(f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()")
        return box["x"] + right * box["width"], box["y"] + down * box["height"]

    def drag(self, start, end):
        mouse = self.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(*map(round, start)).pointer_down().pointer_move(*map(round, end)).pointer_up().perform()
        self.settle()

    @property
    def shown_frame(self):
        return int(self.evaluate("document.querySelector('#track').getAttribute('aria-valuenow')"))

    def pixels(self, index=0):
        address = self.evaluate(f"document.querySelectorAll('#stage canvas')[{index}].toDataURL()")
        return np.array(Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("RGB"), int)

    def _click(self, how, where):
        self.driver.find_element(how, where).click()
        self.settle()
