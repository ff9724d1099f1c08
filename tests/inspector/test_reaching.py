"""By keyboard, on a phone, and to assistive technology."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.inspector.support import DESK, PHONE, button, card, column, look_again, panel, slider

pytestmark = pytest.mark.browser

TOUCH_PIXELS = 44
CUT_OR_SMALL = """least =>
    [...document.querySelectorAll(".chip, .said, #date, button, select, label")]
    .filter(each => each.checkVisibility() && !each.matches(".heading"))
    .filter(each => {
        const box = each.getBoundingClientRect();
        const isCut = box.right > innerWidth || each.scrollWidth > each.clientWidth + 1;
        return isCut || (each.matches("button, select, label") && box.height < least);
    })
    .map(each => each.outerHTML)"""


def test_escape_steps_out_to_where_the_reader_was(visit):
    page = visit()
    card(page, "Oslo").press("Enter")
    panel(page).locator(".tree button").first.press("Enter")
    expect(panel(page).get_by_role("heading", level=2)).to_have_text("I live in Rome.")
    expect(panel(page)).to_be_focused()
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.press("Escape")
    expect(panel(page)).to_be_focused()
    page.keyboard.press("Escape")
    expect(panel(page)).to_have_count(0)
    expect(card(page, "Oslo")).to_be_focused()


def test_show_more_moves_on_and_a_new_list_starts_at_its_top(visit, memory):
    memory.add([f"My locker number {n} holds {n * 7919} marbles." for n in range(70)], "bob")
    memory.flush("bob")
    page = visit("user=bob")
    cards = page.locator(".cards").first
    button(page, "Show more").press("Enter")
    expect(cards.locator(".card").nth(60)).to_be_focused()
    assert cards.evaluate("list => list.scrollTop") > 0
    page.get_by_role("searchbox").fill("locker")
    expect(column(page, "Found").locator(".card").first).to_be_in_viewport()
    cards.locator(".card").last.focus()
    button(page, "Compare").click()
    expect(page.locator(".column")).to_have_count(2)
    expect(cards).to_have_js_property("scrollTop", 0)


def test_on_a_phone_the_card_keeps_the_focus_and_back_closes_it(visit):
    page = visit(size=PHONE)
    button(page, "Superseded 1").click()
    assert not page.evaluate(CUT_OR_SMALL, TOUCH_PIXELS)
    card(page, "Oslo").click()
    expect(page.get_by_role("dialog")).to_contain_text("As it was said")
    assert not page.evaluate(CUT_OR_SMALL, TOUCH_PIXELS)
    page.keyboard.press("Shift+Tab")
    expect(panel(page).get_by_role("button").last).to_be_focused()
    page.keyboard.press("Tab")
    expect(button(page, "Close")).to_be_focused()
    page.evaluate("history.back()")
    expect(panel(page)).to_have_count(0)
    expect(card(page, "Oslo")).to_be_focused()


@pytest.mark.slow
@pytest.mark.parametrize("size", [DESK, PHONE], ids=["wide", "narrow"])
def test_axe_finds_nothing_serious(visit, memory, size):
    def check():
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            found = Axe().run(page).response["violations"]
            serious = [each for each in found if each["impact"] in ("serious", "critical")]
            assert not [(v["id"], scheme, [n["html"] for n in v["nodes"]]) for v in serious]

    memory.context("Do I live in Rome?", "ana")
    memory.add("I play the cello.", "ana")
    page = visit(size=size)
    expect(card(page, "cello")).to_be_visible()
    check()
    card(page, "Rome").click()
    button(page, "Pin").click()
    expect(button(page, "Undo")).to_be_visible()
    check()
    button(page, "Erase turn…").click()
    check()
    button(page, "Cancel").click()
    button(page, "Close").click()
    button(page, "What the agent sees").click()
    column(page, "Past recalls").get_by_role("button").click()
    expect(button(page, "Ask it again now")).to_be_visible()
    check()
    page.server.stop()
    slider(page).press("Home")
    look_again(page)
    expect(page.locator("#problem")).to_be_visible()
    check()
