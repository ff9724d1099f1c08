"""Changing the store from the page, and changing it back."""

import json

import pytest
from playwright.sync_api import expect
from starlette.responses import HTMLResponse

from memreel.interfaces.http import Token
from tests.inspector.support import Server, button, card, column, look_again, panel, slider
from tests.store.support import memory_of, tell

pytestmark = pytest.mark.browser

TOKEN = "a-token-that-only-reads"


def standing(memory):
    return [(m.id, m.text, m.status, m.pinned) for m in memory.memories("ana", "all")]


def undo(page):
    button(page, "Undo").click()
    expect(page.locator("#outcome")).to_contain_text("Undone.")


def test_each_repair_is_done_and_undone(visit, memory):
    page, before = visit(), standing(memory)
    for text, turn_id, action, outcome in [
        ("Rome", "rome", "Pin", ("active", True)),
        ("Rome", "rome", "Forget", ("forgotten", False)),
        ("Oslo", "oslo", "Restore", ("active", False)),
        ("the bus", "bus", "Forget", ("forgotten", False)),
    ]:
        card(page, text).click()
        expect(panel(page).get_by_role("heading", level=2)).to_contain_text(text)
        button(page, action).click()
        expect(button(page, "Undo")).to_be_visible()
        changed = memory_of(memory, turn_id)
        assert (changed.status, changed.pinned) == outcome
        undo(page)
        assert standing(memory) == before


def test_undoing_a_correction_keeps_what_was_said_since(visit, memory):
    page = visit()
    card(page, "Rome").click()
    button(page, "Correct").click()
    expect(page.get_by_label("Corrected text")).to_be_focused()
    page.get_by_label("Corrected text").fill(" ")
    button(page, "Save").click()
    expect(page.locator("#outcome")).to_contain_text("That was not done")
    page.get_by_label("Corrected text").fill("I live in Milan.")
    button(page, "Save").click()
    expect(card(page, "Milan")).to_be_visible()
    memory.add({"id": "cello", "content": "I play the cello."}, "ana")
    undo(page)
    assert memory_of(memory, "rome").text == "I live in Rome."
    assert memory.get("cello", "ana")


def test_an_undo_that_would_take_back_more_asks_first(visit, memory):
    page = visit()
    card(page, "Oslo").click()
    button(page, "Restore").click()
    expect(button(page, "Undo")).to_be_visible()
    tell(memory, cello="I play the cello.")
    seq = memory.seq_at("ana")
    button(page, "Undo").click()
    expect(page.get_by_role("dialog")).to_contain_text("I play the cello.")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(button(page, "Undo")).to_be_visible()
    assert memory.seq_at("ana") == seq


def test_a_rewind_shows_what_would_change_and_can_be_undone(visit, memory):
    page, before = visit("user=ana&at=2025-04-01"), memory.fingerprint("ana")
    button(page, "Rewind…").click()
    expect(page.get_by_role("dialog")).to_contain_text("I live in Rome.")
    assert memory.fingerprint("ana") == before
    button(page, "Rewind").click()
    expect(page.locator("#date")).to_have_text("Now")
    expect(column(page, "Active")).to_contain_text("Oslo")
    undo(page)
    assert memory.fingerprint("ana") == before


def test_an_erasure_shows_what_would_go_and_asks_first(visit, memory):
    page = visit()
    card(page, "Rome").click()
    button(page, "Erase turn…").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("I live in Rome.")
    expect(button(dialog, "Cancel")).to_be_focused()
    assert memory.get("rome", "ana")
    button(dialog, "Erase for good").click()
    expect(page.locator("#outcome")).to_contain_text("Erased 1 turn")
    expect(page.locator("body")).not_to_contain_text("Rome")
    button(page, "Erase user…").click()
    expect(dialog).to_contain_text("3 turns")
    button(dialog, "Erase for good").click()
    expect(page.locator("main")).to_contain_text("“ana” was erased")
    assert memory.users() == ["bob"]


def test_a_user_is_exported(visit, browser):
    if browser.browser_type.name == "firefox":
        pytest.skip("Playwright is not told of a download in Firefox")
    page = visit()
    with page.expect_download() as started:
        button(page, "Export").click()
    assert started.value.suggested_filename == "ana.json"
    turns = json.loads(started.value.path().read_text())["turns"]
    assert {turn["id"] for turn in turns} == {"oslo", "bus", "cat", "rome"}


def test_a_teams_line_is_repaired_in_its_own_stream_and_other_scopes_are_named(visit, memory):
    memory.add({"id": "oven", "content": "The oven is broken."}, "team:home", scope="kitchen")
    memory.add("The oven gloves are in the shed.", "ana", scope="garden")
    memory.flush()
    page = visit("user=ana&tab=agent&message=Is+the+oven+broken&scope=kitchen")
    page.get_by_label("Also read a team").select_option("team:home")
    given = memory.context(
        "Is the oven broken", "ana", scope="kitchen", also=["team:home"], reinforce=False
    )
    expect(page.locator("#context")).to_have_js_property("textContent", given.text)
    expect(card(page, "gloves")).to_contain_text("in another scope")
    card(page, "The oven is broken").click()
    button(page, "Pin").click()
    expect(button(page, "Undo")).to_be_visible()
    assert memory_of(memory, "oven", "team:home").pinned
    memory.erase("team:home")
    look_again(page)
    expect(page.locator("body")).not_to_contain_text("The oven is broken")


def test_a_read_only_token_sees_no_control_that_writes(visit, memory):
    memory.add("I play the cello.", "ana")
    page = visit(tokens=[Token(token=TOKEN, read_only=True)])
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    controls = page.get_by_role("button").filter(has_not=page.locator(".text"))
    card(page, "Oslo").click()
    expect(panel(page)).to_contain_text("As it was said")
    seen = controls.all_inner_texts()
    slider(page).press("Home")
    expect(button(page, "Back to now")).to_be_visible()
    words = " ".join(seen + controls.all_inner_texts()).lower()
    verbs = ("correct", "forget", "pin", "restore", "rewind", "erase", "export", "form", "repair")
    assert not [verb for verb in verbs if verb in words]


def test_another_site_can_neither_write_nor_frame_the_page(visit, memory):
    page, seq = visit(), memory.seq_at("ana")
    expect(card(page, "Rome")).to_be_visible()
    other = Server(lambda: HTMLResponse(f'<iframe src="{page.server.url}"></iframe>')).start()
    try:
        page.goto(other.url)
        page.evaluate(
            """url => Promise.allSettled([
                fetch(url, {method: "POST", mode: "no-cors", body: '{"user_id": "ana"}'}),
                fetch(url, {method: "POST", body: '{"user_id": "ana"}',
                            headers: {"Content-Type": "application/json"}}),
            ])""",
            f"{page.server.url}v1/erase",
        )
        assert not [frame for frame in page.frames if frame.title() == "memreel inspector"]
        page.goto("about:blank")
        page.faults.clear()  # Firefox counts what it blocked as errors of the other site
    finally:
        other.stop()
    assert memory.seq_at("ana") == seq
