"""Drives Chromium through its DevTools pipe, with real mouse events."""

import base64
import json
import os
import shutil
import subprocess
from itertools import count

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]


class Browser:
    def __init__(self, profile):
        # Chromium reads commands from descriptor 3 and answers on 4.
        shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh"]
        command = [*shell, CHROMIUM, *_FLAGS, f"--user-data-dir={profile}", "about:blank"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._numbers, self._unread, self._session, self.events = count(1), b"", {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.resize(1280, 900)

    def close(self):
        self._process.communicate(b'{"id": 0, "method": "Browser.close"}\0', timeout=60)

    def _receive(self):
        while b"\0" not in self._unread:
            piece = self._process.stdout.read1()
            assert piece, "Chromium has gone"
            self._unread += piece
        text, _, self._unread = self._unread.partition(b"\0")
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method, **parameters):
        request = {"id": next(self._numbers), "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (answer := self._receive()).get("id") != request["id"]:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def resize(self, width, height):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )

    def _navigate(self, method, **parameters):
        """Returns once the new page has loaded, or has come back from the browser's cache."""
        seen = len(self.events)
        self.call(method, **parameters)
        while not any(event.get("method") == "Page.frameNavigated" for event in self.events[seen:]):
            self._receive()
        self.value(
            "document.readyState === 'complete' || new Promise(done => addEventListener('load', done))"
        )

    def open(self, path):
        self._navigate("Page.navigate", url="about:blank")
        self.events.clear()
        self._navigate("Page.navigate", url=path.resolve().as_uri())

    def leave_and_come_back(self):
        history = self.call("Page.getNavigationHistory")
        self._navigate("Page.navigate", url="about:blank")
        self._navigate(
            "Page.navigateToHistoryEntry", entryId=history["entries"][history["currentIndex"]]["id"]
        )

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression="e.textContent"):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {expression})")

    def centre(self, selector):
        element = f"document.querySelector({json.dumps(selector)})"
        self.value(f"{element}.scrollIntoView({{block: 'center', inline: 'center'}})")
        box = self.value(f"{element}.getBoundingClientRect().toJSON()")
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    def mouse(self, kind, **parameters):
        self.call("Input.dispatchMouseEvent", type=kind, **parameters)

    def click(self, selector):
        place = self.centre(selector)
        for kind in ("mousePressed", "mouseReleased"):
            self.mouse(kind, button="left", clickCount=1, **place)

    def press(self, key, code=0):
        for kind in ("rawKeyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code)

    def wait_for(self, condition):
        poll = f"const poll = () => ({condition}) ? done() : setTimeout(poll, 10)"
        self.value(f"new Promise((done, fail) => {{ setTimeout(fail, 20000); {poll}; poll() }})")

    def prefer(self, scheme):
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    def _seen(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]

    @property
    def errors(self):
        return self._seen("Runtime.exceptionThrown", "Log.entryAdded")

    @property
    def requests(self):
        return [event["request"]["url"] for event in self._seen("Network.requestWillBeSent")]
