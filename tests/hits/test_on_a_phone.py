"""Workers in Chromium: cookies blocked, a phone's screen, the keyboard alone, and axe watching."""

import json
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from hits.batches.lifecycle import create_batch
from hits.marketplaces.sync import sync_all
from hits.money.review import approve
from tests.browsers import QUIET
from tests.hits.crowds import GOOD
from tests.hits.participants import on_prolific

WIDTH = 375
BLOCK_COOKIES = {"profile": {"default_content_setting_values": {"cookies": 2}}}


class Phone:
    def __init__(self, page):
        self.page = page

    def check(self, words):
        expect(self.page.get_by_text(words).first).to_be_visible()
        self.page.wait_for_load_state()
        violations = Axe().run(self.page).response["violations"]
        assert [v for v in violations if v["impact"] in ("serious", "critical")] == []
        assert self.page.evaluate("document.documentElement.scrollWidth") <= WIDTH

    def tab_to(self, selector):
        for _ in range(40):
            if self.page.locator(selector).and_(self.page.locator(":focus")).count():
                return
            self.page.keyboard.press("Tab")
        raise AssertionError(f"The keyboard does not reach {selector}.")

    def press(self, words):
        self.tab_to(f":is(a, button):has-text('{words}')")
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")
        self.page.wait_for_load_state()

    def rate(self, button):
        self.tab_to("[name=q1]")
        self.page.keyboard.type("45437")
        self.press(button)


@pytest.fixture
def phone(browser, tmp_path):
    (tmp_path / "Default").mkdir()
    (tmp_path / "Default" / "Preferences").write_text(json.dumps(BLOCK_COOKIES))
    with browser.browser_type.launch_persistent_context(
        tmp_path,
        executable_path=shutil.which("chromium") or shutil.which("google-chrome"),
        args=QUIET,
        viewport={"width": WIDTH, "height": 667},
    ) as context:
        yield Phone(context.pages[0])
        assert not context.cookies()


def test_through_a_link(live_server, study, phone):
    batch = create_batch(study, channel="link", items_per_hit=3, completion_code="C0DE")
    phone.page.goto(f"{live_server.url}/work/{batch.key}/")
    phone.check("Welcome")
    phone.tab_to("#name"), phone.page.keyboard.type("Ann"), phone.press("Start")
    phone.check("Item 1 of 3"), phone.rate("Next")
    phone.press("Pause or stop"), phone.check("You are known here as ann"), phone.press("Continue")
    phone.rate("Next"), phone.rate("Submit")
    phone.check("C0DE")
    assert [answer.values for answer in study.answers.counted()] == [GOOD] * 3


def test_through_prolific(live_server, study, prolific, settings, phone):
    settings.SITE_URL = live_server.url
    batch = on_prolific(study, items_per_hit=2, quality={"consent": "May we keep your answers?"})
    submission = prolific.join()
    phone.page.goto(submission["url"])
    phone.check("Welcome"), phone.press("Start")
    phone.check("May we keep"), phone.press("agree"), phone.press("Start")
    phone.check("Item 1 of 2"), phone.rate("Next"), phone.rate("Submit")
    phone.page.wait_for_url(f"{prolific.url}/submissions/complete?cc={batch.completion_code}")
    phone.page.goto(submission["url"])
    phone.check(batch.completion_code)
    sync_all(), approve(batch, batch.assignments.all()), sync_all()
    assert prolific.paid == [(submission["id"], 30)] and study.answers.counted().count() == 2
