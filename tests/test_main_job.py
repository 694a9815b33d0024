"""The whole product in Chromium, with a real server, Celery worker and sandbox."""

import csv
import io
import json
import time
import zipfile

from playwright.sync_api import expect

from hits.demo.generator import generate

N_RATED = 12
expect.set_options(timeout=60_000)


def click(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def reload_until(page, locator):
    deadline = time.monotonic() + 90
    while not locator.count():
        assert time.monotonic() < deadline, page.locator("main").inner_text()
        page.wait_for_timeout(500)
        page.reload()


def open_corpus(page, tab):
    click(page, "Corpora", "link")
    click(page, "buses", "link")
    page.get_by_label("Corpus", exact=True).get_by_role("link", name=tab).click()


def publish(page, questionnaire, *, n_dialogs):
    open_corpus(page, "New study")
    page.locator(f"[name=questionnaire][value={questionnaire}]").check()
    page.locator("[name=sample]").fill(str(n_dialogs))
    click(page, "Create study")
    click(page, "Publish this study", "link")
    page.locator("[name=channel][value=mturk]").check()
    page.get_by_label("Raters per item").fill("2")
    page.get_by_label("Items per HIT").fill("100")
    page.get_by_label("Reward per HIT").fill("1.00")
    click(page, "See the cost")
    expect(page.get_by_role("row", name="Total")).to_contain_text("2.40")
    click(page, "Publish")
    reload_until(page, page.get_by_role("link", name="Open", exact=True))
    expect(page.get_by_text("Sending HITs")).to_have_count(0)
    return page.get_by_role("link", name="Open", exact=True).get_attribute("href")


def work(browser, marketplace_url, choose):
    """One new worker does the open HIT, in a frame of another origin than the marketplace's."""
    page = browser.new_context().new_page()
    page.goto(marketplace_url.replace("127.0.0.1", "localhost"))
    click(page, "Start working")
    click(page, "Preview", "link")
    frame = page.frame_locator("iframe")
    expect(frame.locator(".finish button")).to_be_disabled()
    click(page, "Accept")
    n_items = int(frame.get_by_text("Item 1 of").inner_text().split()[-1])
    assert page.frames[1].url.startswith("http://127.0.0.1")
    for number in range(1, n_items + 1):
        expect(frame.get_by_text(f"Item {number} of")).to_be_visible()
        choice = choose(frame.locator(".transcript").inner_text())
        for question in frame.locator("fieldset.question").all():
            question.locator("label").nth(choice).click()
        frame.locator(".finish button").click()
    expect(page.get_by_role("heading", name="HIT submitted")).to_be_visible()
    page.context.close()
    return n_items


def approve(page):
    reload_until(page, page.get_by_role("link", name="Review 2"))
    click(page, "Review 2", "link")
    click(page, "Approve all")
    expect(page.get_by_role("heading", name="Terms and money")).to_be_visible()
    reload_until(page, page.get_by_text("2.40, confirmed by the marketplace"))


def train(page, target):
    open_corpus(page, "Train")
    click(page, f"Train {target}")
    page.wait_for_url("**/models/*/", timeout=60_000)


def export(page, format_name):
    open_corpus(page, "Export")
    page.locator(f"[name=format][value={format_name}]").check()
    with page.expect_download() as download:
        click(page, "Export")
    return download.value.path().read_bytes()


def test_from_upload_to_export(site, browser, page, tmp_path):
    dialogs = [{"id": dialog["id"], "turns": dialog["turns"]} for dialog, _ in generate(30, seed=4)]
    for turn in (turn for dialog in dialogs for turn in dialog["turns"]):
        turn.pop("labels", None)
    corpus = tmp_path / "buses.jsonl"
    corpus.write_text("\n".join(map(json.dumps, dialogs)))

    page.on("dialog", lambda question: question.accept())
    page.goto(site.sign_in_url)
    click(page, "default", "link")
    click(page, "Upload", "link")
    page.locator("#files").set_input_files(corpus)
    click(page, "Import")
    expect(page.get_by_role("heading", name="buses", exact=True)).to_be_visible()

    n_answers = 0
    for questionnaire, n_dialogs, choose in [
        ("satisfaction", N_RATED, lambda text: len(text) % 5),
        ("miscommunication", 3, lambda text: len(text) % 2),
    ]:
        marketplace_url = publish(page, questionnaire, n_dialogs=n_dialogs)
        n_answers += sum(work(browser, marketplace_url, choose) for _ in range(2))
        approve(page)
        click(page, "See the results", "link")
        expect(page.locator(".headline").first).to_contain_text("1.00")
        train(page, questionnaire)

    exported = [json.loads(line) for line in export(page, "jsonl").splitlines()]
    turns = [turn for dialog in exported for turn in dialog["turns"]]
    assert [dialog["id"] for dialog in exported] == [dialog["id"] for dialog in dialogs]
    assert sum(len(part.get("answers", [])) for part in exported + turns) == n_answers
    assert sum("consensus" in dialog for dialog in exported) == N_RATED
    assert all(dialog["predictions"] for dialog in exported)
    assert any("predictions" in turn for turn in turns)

    table = export(page, "csv")
    if zipfile.is_zipfile(io.BytesIO(table)):
        table = zipfile.ZipFile(io.BytesIO(table)).read("answers.csv")
    assert len(list(csv.DictReader(io.StringIO(table.decode("utf-8-sig"))))) >= n_answers
