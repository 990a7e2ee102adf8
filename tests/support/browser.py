"""Chromium with no window and no network, driven through a pair of pipes by its DevTools protocol."""

import base64
import itertools
import json
import os
import subprocess
import tempfile

FLAGS = [
    *("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--hide-scrollbars"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-extensions"),
    *("--no-first-run", "--no-pings", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"),
    "--disable-features=IsolateSandboxedIframes",  # so that a page's frames are in its session
]
LAPTOP, PHONE = (1366, 740), (390, 800)
_READY = "new Promise(function poll(done) { where.textContent ? done() : setTimeout(poll, 10, done) })"


class Browser:
    def __init__(self):
        self._profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        # It reads descriptor 3 and writes to 4.
        command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *FLAGS]
        command += ["--remote-debugging-pipe", f"--user-data-dir={self._profile.name}", "about:blank"]
        no_bus = dict.fromkeys(("DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"), "disabled:")
        self._process = subprocess.Popen(command, stdin=-1, stdout=-1, env=os.environ | no_bus)
        self._ids, self._unread, self._session, self.events = itertools.count(1), b"", {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._process.terminate()
        self._process.communicate()
        self._profile.cleanup()

    def _receive(self):
        while b"\0" not in self._unread:
            piece = self._process.stdout.read1(1 << 20)
            assert piece, "Chromium has ended"
            self._unread += piece
        message, _, self._unread = self._unread.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        request = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (reply := self._receive()).get("id") != request["id"]:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, method):
        """The events of one kind since the page was opened."""
        return [event["params"] for event in self.events if event.get("method") == method]

    def problems(self):
        return self.seen("Runtime.exceptionThrown") + self.seen("Log.entryAdded")

    def _load(self, url):
        self.events.clear()
        self.call("Page.navigate", url=url)
        while not self.seen("Page.loadEventFired"):
            self._receive()

    def open(self, path, size=LAPTOP, fragment=""):
        """Opens a replay's page, or one with such a page in a frame, and waits for the first step to be drawn."""
        self._load("about:blank")
        width, height = size
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": size == PHONE}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)
        self._load(path.as_uri() + fragment)
        self._context = self.seen("Runtime.executionContextCreated")[-1]["context"]["id"]
        self.evaluate(f"Promise.race([{_READY}, new Promise(done => setTimeout(done, 20000))])")
        assert self.problems() == []

    def evaluate(self, expression):
        options = {"contextId": self._context, "returnByValue": True, "awaitPromise": True}
        reply = self.call("Runtime.evaluate", expression=expression, **options)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(one => one.textContent)")

    def press(self, *keys):
        for key, kind in itertools.product(keys, ("keyDown", "keyUp")):
            self.call("Input.dispatchKeyEvent", type=kind, key=key, text=key if len(key) == 1 else "")

    def click(self, selector, across=0.5):
        box = self.evaluate(f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()")
        place = {"x": box["x"] + box["width"] * across, "y": box["y"] + box["height"] / 2}
        for kind, buttons in (("mousePressed", 1), ("mouseReleased", 0)):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", buttons=buttons, clickCount=1, **place)

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot", captureBeyondViewport=True)["data"])
