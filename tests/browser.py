"""Headless Chromium and Firefox, for pages that are files."""
import base64
import contextlib
import json
import os
import pathlib
import shutil
import subprocess
import tempfile

import pytest

from harness import PEERS, wait_until
from marionette import Marionette


@contextlib.contextmanager
def chromium():
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver")
    if shutil.which("chromium").startswith("/snap/"):
        pytest.skip("a Chromium that is a snap cannot read the tests' files in /tmp")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 "disable-dev-shm-usage", "no-proxy-server", "window-size=1400,1000",
                 "host-resolver-rules=MAP * ~NOTFOUND",
                 *["no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


@contextlib.contextmanager
def firefox():
    from selenium import webdriver
    preferences = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0,
                   "network.captive-portal-service.enabled": False,
                   "network.connectivity-service.enabled": False}
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items()))
        command = [shutil.which("firefox-esr") or "firefox", "--headless", "--marionette",
                   "--no-remote", "--profile", folder]
        with subprocess.Popen(command, env={**os.environ, "HOME": folder},
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                port = pathlib.Path(folder, "MarionetteActivePort")
                wait_until(lambda: port.exists() and port.read_text())
                with webdriver.Remote(Marionette(int(port.read_text()))) as driver:
                    driver.set_window_size(1400, 1000)
                    # Firefox keeps no log for WebDriver. Page.visit() also listens for errors.
                    driver.get_log = lambda kind: []
                    yield driver
            finally:
                process.terminate()


def chosen_browser():
    return firefox() if os.environ.get("UNCORK_BROWSER") == "firefox" else chromium()


def from_npm(path):
    found = PEERS.parent / "npm/node_modules" / path
    if not found.exists():
        pytest.skip(f"{path} is not installed; scripts/install-peers installs it")
    return found


def in_speedscope(browser, path):
    """The total of each function, as its sandwich view shows them."""
    content = base64.b64encode(path.read_bytes()).decode()
    loader = path.with_suffix(".js")
    loader.write_text(f"speedscope.loadFileFromBase64('{path.name}', '{content}')")
    page = from_npm("speedscope/dist/release/index.html")
    browser.get(f"{page.as_uri()}#localProfilePath={loader}&view=sandwich")
    rows = wait_until(lambda: browser.execute_script(
        "return [...document.querySelectorAll('tr:has(td)')].map(row => row.innerText)"))
    return {row.split()[-1]: row.split()[0] for row in rows}
