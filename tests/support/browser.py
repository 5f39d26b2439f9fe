"""The map in a real Chromium."""

import io
import os
import re
import shutil
from contextlib import contextmanager

import numpy as np
from PIL import Image
from playwright.sync_api import expect, sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome")
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--enable-unsafe-swiftshader",  # WebGL without a GPU
]
PATIENCE_MS = 90_000


def map_url(line):
    return re.search(r"http://127\.0\.0\.1:\d+", line)[0]


@contextmanager
def open_map(url):
    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, NAMES)))
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        page = browser.new_page(viewport={"width": 1360, "height": 900})
        page.set_default_timeout(PATIENCE_MS)
        shown = MapPage(page)
        page.on("request", lambda request: shown.requests.append(request.url))
        page.goto(url)
        yield shown
        browser.close()


class MapPage:
    def __init__(self, page):
        self.page = page
        self.requests = []
        self.chart = page.get_by_test_id("stDeckGlJsonChart")
        self.frame = page.locator(".st-key-map-frame")  # it stays while the chart is made anew
        self.photos = page.locator('[data-testid="stImage"] img')

    def expect_text(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def fit(self):
        """The map is made anew, so wait for the old one to go."""
        expect(self.chart).to_have_count(1)
        old = self.chart.element_handle()
        self.page.get_by_role("button", name="Fit the map").click()
        old.wait_for_element_state("hidden")
        expect(self.chart).to_have_count(1)

    def pixels(self):
        expect(self.chart).to_have_count(1)
        picture = self.page.screenshot(clip=self.frame.bounding_box())
        return np.array(Image.open(io.BytesIO(picture)).convert("RGB"))

    def points_coloured(self, *swatches):
        """The (x, y) of every pixel of those colours, once the map has drawn some."""
        for _ in range(PATIENCE_MS // 1000):
            points = points_coloured(self.pixels(), *(swatch.rgb for swatch in swatches))
            if len(points) > 50:
                return points
            self.page.wait_for_timeout(1000)
        raise AssertionError(f"the map shows none of {swatches}")

    def click_among(self, points):
        x, y = points[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()].tolist()
        corner = self.frame.bounding_box()
        self.page.mouse.move(corner["x"] + x, corner["y"] + y)
        self.page.wait_for_timeout(500)
        self.page.mouse.click(corner["x"] + x, corner["y"] + y)
        expect(self.photos.first).to_be_visible()

    def first_photo(self):
        address = self.photos.first.evaluate("image => image.src")
        return np.array(Image.open(io.BytesIO(self.page.request.get(address).body())))


def points_coloured(pixels, *colours, tolerance=3):
    alike = [np.abs(pixels.astype(int) - colour).max(axis=2) <= tolerance for colour in colours]
    return np.argwhere(np.any(alike, axis=0))[:, ::-1]
