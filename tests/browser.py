"""Headless Chromium, cut off from everything but the tests' own servers."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

needs_chromium = pytest.mark.skipif(
    not shutil.which("chromium"), reason="the tests of the pages need chromium on the PATH"
)


@contextmanager
def chromium():
    hosts = "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    flags = [f"--host-resolver-rules={hosts}", "--no-proxy-server", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@contextmanager
def opened(browser, file, width=1000):
    """Fails if the page reports an error or asks for anything but itself."""
    page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url == file.as_uri() or faults.append(request.url))
    page.goto(file.as_uri())
    yield page
    page.close()
    assert not faults
