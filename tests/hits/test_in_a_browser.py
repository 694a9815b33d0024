"""A worker in Chromium, on a real `serve` with its Celery schedule."""

import json

import pytest
from playwright.sync_api import expect

TURNS = [
    {"speaker": "system", "text": "Where to?"},
    {"speaker": "user", "text": "the airport"},
    {"speaker": "system", "text": "Take the 28X."},
]


@pytest.fixture
def publish(site, tmp_path):
    corpus = tmp_path / "calls.jsonl"
    corpus.write_text("\n".join(json.dumps({"id": name, "turns": TURNS}) for name in "ab"))
    site.run("import_corpus", corpus, "--corpus=calls")
    study = ["--corpus=calls", "--questionnaire=satisfaction", "--items-per-hit=2", "--raters=1"]
    return lambda channel: site.run("publish", *study, f"--channel={channel}")["url"]


def test_a_hit_is_done_in_a_cross_origin_frame_and_a_link_without_scripts(site, page, publish):
    page.goto(publish("mturk").replace("127.0.0.1", "localhost") + "&worker=ALICE")
    page.get_by_role("link", name="Preview").click()
    frame = page.frame_locator("iframe")
    expect(frame.get_by_role("button", name="Submit")).to_be_disabled()
    page.get_by_role("button", name="Accept").click()
    for position in ("Item 1 of 2", "Item 2 of 2"):
        frame.get_by_text(position).click()
        page.frame("question").wait_for_load_state()
        page.keyboard.type("45437")
        page.keyboard.press("Enter")
    page.get_by_text("when the requester approves it").wait_for()
    assert not page.context.cookies()

    plain = page.context.browser.new_context(java_script_enabled=False).new_page()
    plain.goto(publish("link"))
    plain.get_by_role("button", name="Start").click()
    for button in ("Next", "Submit"):
        for number in range(1, 6):
            plain.locator(f"[name=q{number}][value='3']").check()
        plain.get_by_role("button", name=button).click()
    expect(plain.get_by_role("heading", name="All done")).to_be_visible()

    page.goto(site.sign_in_url)
    for _ in range(60):
        page.goto(f"{site.url}/p/default/batches/")
        if page.get_by_text("Complete").count() == 2:
            break
        page.wait_for_timeout(500)
    expect(page.get_by_text("1 of 1")).to_have_count(2)
