"""The inspector, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from memreel.interfaces.http import Token
from tests.broker import unavailable
from tests.store.support import tell

pytestmark = pytest.mark.browser

MARKUP = "My cat is called <script>document.title = 'ran'</script><img src=x> at home."
TOKEN = "a-token-for-ana-alone"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        unavailable("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, memory, listen):
    """Opens the page on a short history. Afterwards: no script failed, nothing came from afar."""
    tell(memory, oslo="I live in Oslo.", bus="Ugh, the bus is late again.", cat=MARKUP)
    tell(memory, at="2025-06-03T12:00:00", rome="I live in Rome.")
    tell(memory, "bob", bees="I keep bees.")
    page, faults, requested, servers = browser.new_page(), [], [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: requested.append(request.url))

    def visit(**options):
        servers.append(listen(**options))
        page.goto(servers[0])
        return page

    yield visit
    page.close()
    assert not faults
    assert all(url.startswith(servers[0]) for url in requested)


def column(page, name):
    return page.get_by_role("region", name=name)


def card(page, text):
    return page.locator(".card", has_text=text)


def test_the_slider_changes_what_is_shown(visit):
    page = visit()
    expect(column(page, "Superseded")).to_contain_text("I live in Oslo.")
    expect(column(page, "Faded")).to_contain_text("the bus is late")
    track = page.get_by_role("slider", name="Moment", exact=True).bounding_box()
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
    detail = page.get_by_role("complementary")
    expect(detail.locator(".curve polyline")).to_have_count(1)
    expect(detail.locator("blockquote")).to_have_text("Ugh, the bus is late again.")
    expect(detail.locator("del").first).to_be_visible()
    card(page, "Oslo").click()
    detail.locator(".tree button").first.click()
    expect(detail.get_by_role("heading", level=2)).to_have_text("I live in Rome.")


def test_markup_in_a_memory_shows_as_text(visit):
    page = visit()
    card(page, "My cat").click()
    expect(page.get_by_role("complementary").locator("blockquote")).to_have_text(MARKUP)
    expect(card(page, "My cat").locator(".text")).to_have_text(MARKUP)
    expect(page.locator("main script, main img")).to_have_count(0)
    expect(page).to_have_title("memreel inspector")


def test_search_is_as_of_the_moment_and_works_by_keyboard(visit, memory):
    page = visit()
    expect(card(page, "Rome")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("live")
    expect(column(page, "Found on 3 Jun").locator(".card").first).to_contain_text("Rome")
    page.get_by_role("slider", name="Moment", exact=True).press("Home")
    expect(column(page, "Found on 3 Mar").locator(".card").first).to_contain_text("Oslo")
    card(page, "Oslo").press("Enter")
    expect(page.get_by_role("complementary")).to_be_focused()
    page.keyboard.press("Escape")
    expect(card(page, "Oslo")).to_be_focused()
    assert not memory.recalls("ana")


def test_two_moments_are_compared(visit):
    page = visit()
    page.get_by_role("button", name="Compare").click()
    page.get_by_role("slider", name="Compare with").press("Home")
    expect(column(page, "New or changed")).to_contain_text("I live in Rome.")
    expect(column(page, "Superseded")).to_contain_text("was active")


def test_another_user_can_be_chosen(visit):
    page = visit()
    page.get_by_label("User").select_option("bob")
    expect(page.locator(".card .text")).to_have_text(["I keep bees."])


def test_a_token_for_one_user_is_asked_for_and_shows_that_user_alone(visit):
    page = visit(tokens=[Token(token=TOKEN, user_id="ana")])
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator("#user option")).to_have_text(["ana"])
    expect(card(page, "Rome")).to_be_visible()
    page.evaluate("location.hash = 'user=bob'")
    expect(page.get_by_role("alert")).to_contain_text("held to 'ana'")
    expect(card(page, "bees")).to_have_count(0)
