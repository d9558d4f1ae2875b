"""A headless Chromium that shows the live page, and a mouse that aims at points in `base`."""

import contextlib
import shutil

import numpy as np
from playwright.sync_api import sync_playwright

from pnpf_ros.viz.live.page import FIELD_OF_VIEW

# Playwright adds the flags that keep Chromium itself off the network.
FLAGS = ["--disable-gpu", "--disable-quic", "--enable-unsafe-swiftshader"]


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


def visit(tab, address, sharpness):
    """Open the page, drawn at `sharpness` times the tab's resolution, and wait for its status."""
    tab.set_default_timeout(60_000)
    tab.goto(f"{address}/?fixedDpr={sharpness}")
    tab.add_style_tag(content=".mantine-Notifications-root {display: none}")  # "no GPU found"
    tab.wait_for_selector("#status")


def drawn(tab):
    """Wait until the browser has drawn what it has received."""
    for _ in range(3):
        tab.evaluate("new Promise(requestAnimationFrame)")


def pixel(tab, camera, point):
    """Where a point (3,) appears, given the camera's position and what it looks at."""
    eye, look_at = camera
    ahead = (look_at - eye) / np.linalg.norm(look_at - eye)
    right = np.cross(ahead, (0, 0, 1)) / np.hypot(*ahead[:2])
    x, y, depth = np.array([right, np.cross(ahead, right), ahead]) @ (point - eye)
    width, height = tab.viewport_size["width"], tab.viewport_size["height"]
    focal = 0.5 * height / np.tan(0.5 * FIELD_OF_VIEW)
    return float(0.5 * width + focal * x / depth), float(0.5 * height + focal * y / depth)
