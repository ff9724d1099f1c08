"""Looking at a store that stays as it is."""

import re

import pytest
from playwright.sync_api import expect

from memreel.interfaces.http import Token
from tests.inspector.support import MARKUP, button, card, column, go_to, panel, slider
from tests.store.support import memory_of

pytestmark = pytest.mark.browser

TOKEN = "a-token-for-ana-alone"


def test_the_slider_changes_what_is_shown(visit):
    page = visit()
    expect(column(page, "Superseded")).to_contain_text("I live in Oslo.")
    expect(column(page, "Faded")).to_contain_text("the bus is late")
    track = slider(page).bounding_box()
    middle = track["y"] + track["height"] / 2
    page.mouse.move(track["x"] + track["width"] - 4, middle)
    page.mouse.down()
    page.mouse.move(track["x"], middle, steps=5)
    page.mouse.up()
    expect(page.locator("#date")).to_have_text("3 March 2025")
    expect(column(page, "Active")).to_contain_text("I live in Oslo.")
    expect(card(page, "Rome")).to_have_count(0)


def test_a_memory_opens_on_its_curve_its_words_and_its_reasons(visit):
    page = visit()
    card(page, "the bus is late").click()
    detail = panel(page)
    expect(detail.locator(".curve polyline")).to_have_count(1)
    expect(detail.locator("blockquote")).to_have_text("Ugh, the bus is late again.")
    expect(detail.locator("del").first).to_be_visible()
    card(page, "Oslo").click()
    detail.locator(".tree button").first.click()
    expect(detail.get_by_role("heading", level=2)).to_have_text("I live in Rome.")


def test_markup_in_a_memory_shows_as_text(visit):
    page = visit()
    card(page, "My cat").click()
    expect(panel(page).locator("blockquote")).to_have_text(MARKUP)
    expect(card(page, "My cat").locator(".text")).to_have_text(MARKUP)
    expect(page.locator("main script, main img")).to_have_count(0)
    expect(page).to_have_title("memreel inspector")


def test_search_is_as_of_the_moment_and_works_by_keyboard(visit, memory):
    page = visit()
    expect(card(page, "Rome")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("live")
    expect(column(page, "Found now").locator(".card").first).to_contain_text("Rome")
    slider(page).press("Home")
    expect(column(page, "Found on 3 Mar").locator(".card").first).to_contain_text("Oslo")
    card(page, "Oslo").press("Enter")
    expect(panel(page)).to_be_focused()
    page.keyboard.press("Escape")
    expect(card(page, "Oslo")).to_be_focused()
    assert not memory.recalls("ana")


def test_two_moments_are_compared(visit):
    page = visit()
    expect(slider(page)).to_be_visible()
    button(page, "Compare").click()
    page.get_by_role("slider", name="Compare with").press("Home")
    expect(column(page, "New or changed")).to_contain_text("I live in Rome.")
    expect(column(page, "Superseded")).to_contain_text("was active")


def test_another_user_can_be_chosen(visit):
    page = visit()
    page.get_by_role("combobox", name="User").select_option("bob")
    expect(page.locator(".card .text")).to_have_text(["I keep bees."])


def test_a_token_for_one_user_is_asked_for_and_shows_that_user_alone(visit):
    page = visit(tokens=[Token(token=TOKEN, user_id="ana")])
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator("#user option:not([hidden])")).to_have_text(["ana"])
    expect(card(page, "Rome")).to_be_visible()
    go_to(page, "user=bob")
    expect(page.locator("main")).to_contain_text("Your token does not reach this")
    expect(card(page, "bees")).to_have_count(0)


def test_nonsense_finds_no_match_and_a_hint_about_deep(visit):
    page = visit("q=xqzzy+plorf")
    expect(column(page, "No match")).to_contain_text("Tick Deep")
    page.get_by_role("searchbox").fill("bus")
    expect(column(page, "No match")).to_contain_text("“bus”")
    page.get_by_label("Deep").check()
    expect(column(page, "Found")).to_contain_text("the bus is late")


def test_categories_and_readings_show_and_filter(visit, memory):
    memory.pin(memory_of(memory, "cat").id, "ana")
    category = memory_of(memory, "bus").category
    page = visit()
    card(page, "the bus").click()
    expect(panel(page).locator("dl")).to_contain_text(category)
    page.get_by_label("Category").select_option(category)
    alike = memory.memories("ana", "all", category=category)
    expect(page.locator("#board .card")).to_have_count(len(alike))
    page.get_by_label("Category").select_option("")
    page.get_by_label("Reading or link").select_option("pinned")
    expect(page.locator("#board .text")).to_have_text([MARKUP])


def test_an_address_that_names_nothing_says_so_and_offers_a_way_on(visit):
    page = visit("user=ana&at=2025-04-01")
    expect(page.locator("#date")).to_have_text("3 March 2025")
    for address, words, way_on in [
        ("user=nobody", "There is no user “nobody”", "Open “ana”"),
        ("user=constructor", "There is no user “constructor”", "Open “ana”"),
        ("user=ana&at=999999", "There is no event 999999", "Go to now"),
        ("user=ana&at=abc", "“abc” is neither", "Go to now"),
        ("user=ana&since=1999-01-01", "The history begins on 3 March 2025", "Go to now"),
        ("user=ana&open=m000000000", "no memory or turn with this id", "Close it"),
        ("user=ana&category=gossip", "category", "Start again"),
        ("user=ana&tab=agent&recall=1", "Event 1 is not a recall", "Start again"),
    ]:
        go_to(page, address)
        expect(page.locator("main")).to_contain_text(words)
        button(page, way_on).click()
        expect(card(page, "Rome")).to_be_visible()
    go_to(page, "user=bob&open=")
    expect(card(page, "bees")).to_be_visible()
    expect(panel(page)).to_have_count(0)


def test_a_shared_address_gives_the_same_view_and_a_reload_keeps_following(visit, memory):
    page = visit("q=live")
    page.get_by_label("Deep").check()
    expect(page).to_have_url(re.compile(f"at={memory.seq_at('ana')}.*deep=true"))
    shared = page.url
    memory.add("I live for the weekends.", "ana")
    page.reload()
    expect(page.get_by_label("Deep")).to_be_checked()
    expect(card(page, "weekends")).to_be_visible()
    page.goto("about:blank")
    page.goto(shared)
    expect(card(page, "Rome")).to_be_visible()
    expect(page.locator("#date")).to_have_text("3 June 2025")
    expect(card(page, "weekends")).to_have_count(0)


def test_the_agents_context_is_exact_and_nothing_is_logged(visit, memory):
    seq, question = memory.seq_at("ana"), "Do I live in Rome?"
    page = visit()
    button(page, "What the agent sees").click()
    page.get_by_label("The user says").fill(question)
    given = memory.context(question, "ana", reinforce=False)
    expect(page.locator("#context")).to_have_js_property("textContent", given.text)
    page.get_by_label("Budget").press("ControlOrMeta+a")
    page.keyboard.type("5")
    expect(column(page, "left out").locator(".card", has_text="Rome")).to_contain_text("budget")
    button(page, "Memories").click()
    card(page, "the bus").click()
    expect(panel(page).locator(".fate")).to_contain_text("It has faded")
    assert memory.seq_at("ana") == seq


def test_a_past_recall_opens_as_it_was_given_and_can_be_asked_again(visit, memory):
    given = memory.context("Do I live in Rome?", "ana", 200)
    memory.correct(memory_of(memory, "rome").id, "I live in Rome, in Trastevere.", "ana")
    page = visit("tab=agent")
    column(page, "Past recalls").get_by_role("button").click()
    expect(page.locator("#context")).to_have_js_property("textContent", given.text)
    expect(page.get_by_label("Budget")).to_have_value("200")
    assert "Rome" not in page.url
    button(page, "Ask it again now").click()
    expect(page.locator("#context")).to_contain_text("Trastevere")
