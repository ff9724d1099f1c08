"""The store changes, and the server goes away, while the page is open."""

import signal
import threading
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.inspector.support import button, card, column, go_to, look_again, panel, slider
from tests.store.support import memory_of, opened, process, tell

pytestmark = pytest.mark.browser


def test_the_present_updates_by_itself(visit, memory):
    page = visit()
    expect(card(page, "Rome")).to_be_visible()
    tell(memory, at="2024-01-01T12:00:00", cello="I play the cello.")
    expect(column(page, "Active")).to_contain_text("I play the cello.")
    expect(page.locator("#date")).to_have_text("Now")


def test_edits_users_and_rewinds_from_elsewhere_show(visit, memory):
    page, rome = visit(), memory_of(memory, "rome").id
    card(page, "Rome").click()
    memory.correct(rome, "I live in Milan.", "ana")
    memory.pin(rome, "ana")
    memory.forget("cat", "ana")
    look_again(page)
    expect(panel(page).get_by_role("heading", level=2)).to_have_text("I live in Milan.")
    expect(card(page, "Milan")).to_contain_text("pinned")
    expect(column(page, "Faded")).to_contain_text("My cat")
    memory.add("Hello.", "cy")
    memory.rewind("ana", next(memory.events("ana", types=["RequestFinished"])).seq)
    look_again(page)
    expect(panel(page).locator(".chip")).to_have_text(["taken back"])
    expect(panel(page)).not_to_contain_text("Strength")
    expect(page.locator("#user option")).to_have_text(["ana", "bob", "cy"])


def test_the_past_stays_and_tells_of_what_is_newer(visit, memory):
    page = visit()
    slider(page).press("Home")
    expect(page.locator("#date")).to_have_text("3 March 2025")
    tell(memory, cello="I play the cello.")
    look_again(page)
    expect(page.locator("#timeline")).to_contain_text("newer events")
    expect(card(page, "cello")).to_have_count(0)
    button(page, "Back to now").click()
    expect(card(page, "cello")).to_be_visible()


def test_erased_words_leave_the_page_even_in_the_past(visit, memory):
    memory.context("Where is Oslo?", "ana")
    page = visit(
        f"user=ana&tab=agent&message=live&at=2025-04-01&open={memory_of(memory, 'oslo').id}"
    )
    for part in (panel(page), page.locator("#context"), column(page, "Past recalls")):
        expect(part).to_contain_text("Oslo")
    memory.erase("ana", "oslo")
    look_again(page)
    expect(panel(page)).to_contain_text("erased")
    expect(page.locator("body")).not_to_contain_text("Oslo")
    memory.erase("ana")
    look_again(page)
    expect(page.locator("main")).to_contain_text("“ana” was erased")
    expect(page.locator("#chart, .card")).to_have_count(0)


def test_waiting_turns_show_with_what_they_wait_for(visit, memory):
    page = visit("user=cy")
    expect(page.locator("main")).to_contain_text("There is no user")
    memory.add(["I sail.", "I have a dog.", "I was born in Cork."], "cy")
    memory.seq_at("cy")
    look_again(page)
    expect(column(page, "Active")).to_contain_text("3 turns are waiting for more turns, a flush")
    button(page, "Form memories now").click()
    expect(card(page, "Cork").get_by_role("img", name="strength")).to_be_visible()
    expect(column(page, "Active")).not_to_contain_text("waiting")


def goes_stale_and_recovers(page, memory, stop, start):
    card(page, "Rome").click()
    expect(panel(page)).to_contain_text("As it was said")
    stop()
    button(page, "Close").click()
    expect(panel(page)).to_have_count(0)
    slider(page).press("Home")
    look_again(page)
    expect(page.get_by_role("alert")).to_contain_text("Check that memreel serve is running")
    expect(page.locator("#board")).to_contain_text("Out of date. This shows the present")
    start()
    tell(memory, cello="I play the cello.")
    look_again(page)
    expect(column(page, "Active")).to_contain_text("Oslo")
    expect(page.locator("#problem, .stale")).to_have_count(0)
    slider(page).press("End")
    expect(card(page, "cello")).to_be_visible()


def test_a_stopped_server_marks_the_page_and_it_recovers(visit, memory):
    page = visit()
    goes_stale_and_recovers(page, memory, page.server.stop, page.server.start)


@pytest.mark.slow
@pytest.mark.xdist_group("kafka")  # it has time-outs, so never beside the failover drill
def test_a_frozen_server_times_out_and_the_page_recovers(visit, memory, folder):
    page = visit()
    code = """
        from memreel.interfaces.http import serve
        serve(opened(folder), port=0, worker=False, on_listening=lambda url: print(url, flush=True))
    """
    with process(folder, code) as server:
        try:
            page.goto(server.stdout.readline().strip())
            freeze, thaw = (
                lambda s=s: server.send_signal(s) for s in (signal.SIGSTOP, signal.SIGCONT)
            )
            goes_stale_and_recovers(page, memory, freeze, thaw)
        finally:
            server.kill()


@pytest.mark.slow
@pytest.mark.kafka
def test_it_follows_kafka(visit, kafka_url, tmp_path):
    with ExitStack() as stack:
        served = stack.enter_context(opened(kafka_url, kafka={"cache": tmp_path / "mirror"}))
        page = visit(store=served)
        expect(page.locator("main")).to_contain_text("Nothing is remembered yet")
        served.add("I keep bees.", "bob")
        expect(page.locator("main")).to_contain_text("1 turn is in the inbox, waiting for a worker")

        elsewhere, stop = stack.enter_context(opened(kafka_url)), threading.Event()
        threading.Thread(target=elsewhere.work, args=[stop]).start()
        stack.callback(stop.set)
        tell(elsewhere, oslo="I live in Oslo.")
        tell(elsewhere, at="2025-06-03T12:00:00", rome="I live in Rome.")
        expect(card(page, "bees")).to_be_visible()
        go_to(page, "user=ana")
        goes_stale_and_recovers(page, elsewhere, page.server.stop, page.server.start)
        card(page, "cello").click()
        button(page, "Pin").click()
        expect(card(page, "cello")).to_contain_text("pinned")
        elsewhere.erase("ana", "cello")
        expect(page.locator("body")).not_to_contain_text("I play the cello")
        page.goto("about:blank")
        page.server.stop()
