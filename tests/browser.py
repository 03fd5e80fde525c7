"""Headless Chromium, offline. Import `browser` and `page` into a test module marked needs("chromium")."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

PHONE = {"width": 375, "height": 740}
DESKTOP = {"width": 1200, "height": 900}


# Playwright keeps an event loop running in this thread, so it must end before another module needs one.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """Reaches files and loopback only. A script error, a dialog or any other request fails the test."""
    context = browser.new_context(viewport=DESKTOP)
    opened = context.new_page()
    faults = []

    def refuse(route):
        faults.append(f"request for {route.request.url}")
        route.abort()

    def dismiss(dialog):
        faults.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    local = ("file:", "blob:", "data:", "http://127.0.0.1:", "http://localhost:")
    context.route(lambda url: not url.startswith(local), refuse)
    opened.on("pageerror", lambda error: faults.append(f"script error: {error}"))
    opened.on("dialog", dismiss)
    yield opened
    context.close()
    assert not faults
