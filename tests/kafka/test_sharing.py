"""Several servers: each mirrors what it owns, and any of them takes any request."""

import threading

import pytest

from memreel.errors import InvalidInput
from memreel.interfaces.http import Token, create_app, lending
from memreel.log.kafka import follower
from memreel.log.kafka.follower import Follower
from tests.kafka.servers import Server, settled
from tests.kafka.support import holding
from tests.logs import Chain, eventually

pytestmark = pytest.mark.kafka

USERS = [f"user-{n:02}" for n in range(8)]
LIMITED = "limited-0123456789abcdef"


def pair(site, **options):
    one, other = (Server(site, partitions=2, **options) for _ in range(2))
    settled(one, other)
    return one, other


def test_any_server_takes_any_request_and_mirrors_only_what_it_owns(site, monkeypatch):
    monkeypatch.setattr(lending, "PAGE_EVENTS", 2)
    one, other = pair(site)
    [ana, *_], [team, *_] = one.owned(USERS), other.owned(USERS)
    turns = [{"user_id": user, "id": "t", "content": f"I am {user}."} for user in USERS]
    assert one.post("add_turns", turns=turns[1::2])["results"] == ["added"] * 4
    assert other.post("add_turns", turns=turns)["results"] == ["added", "known"] * 4
    other.post("add", user_id=ana, messages="I keep bees.")
    assert "bees" in one.texts("bees", ana)
    assert one.post("flush")["users"] == len(USERS)

    for server in (one, other):
        assert all(user in server.texts(user, user, reinforce=False) for user in USERS)
        assert server.get("users", cursor=2, limit=3) == {"items": USERS[2:5], "next_cursor": 5}
        assert (server.get("status")["users"], server.get("stats")["turns"]) == (8, 9)
        verdict = server.post("verify", heads={team: "1:lost"})
        assert (verdict["ok"], len(verdict["problems"])) == (False, 1)
        assert sorted(verdict["heads"]) == USERS
        assert server.get("/inspector/pulse", user_id=[ana, team])["heads"].keys() == {ana, team}
        assert server.get("/inspector/board", user_id=team)["piles"]["active"]["total"] == 1
        assert (
            server.ask("GET", "seq_at", user_id="nobody").headers["Memreel-Error"] == "UnknownUser"
        )
        assert f"memreel_users {len(server.owned(USERS))}.0" in server.ask("GET", "/metrics").text
    assert [s.mirrored() for s in (one, other)] == [set(s.owned(USERS)) for s in (one, other)]

    one.post("add", user_id=team, messages={"id": "code", "content": "Our code is zanzibar."})
    assert "zanzibar" in other.texts("code", ana, also=[team])
    assert one.mirrored() == {*one.owned(USERS), team}
    one.post("erase", user_id=team, turn_id="code")
    assert "zanzibar" not in other.texts("code zanzibar", ana, also=[team], deep=True)
    assert one.post("sql", query="select count(*) as n from turns")["rows"] == [{"n": 9}]


@pytest.mark.slow
def test_a_forwarded_request_has_its_callers_rights_and_no_others(site, caplog):
    def token(**rights):
        return [Token(token=LIMITED, **rights)]

    everyone = [{"user_id": user, "scopes": ["open"]} for user in USERS]
    one, other = pair(site, tokens=token(write=everyone))
    [ana, *_], [team, *_] = one.owned(USERS), other.owned(USERS)
    one.post("add", user_id=team, messages="The open code is lisbon.", scope="open")
    one.post("add", user_id=team, messages="The shut code is zanzibar.", scope="shut")

    for found in (
        one.texts("code", team, token=LIMITED),
        other.texts("code", ana, also=[team], token=LIMITED),
    ):
        assert ("lisbon" in found, "zanzibar" in found) == (True, False)
    assert one.ask("GET", "/share/stream", LIMITED, user_id=team, after=0).content == b""
    assert one.ask("GET", "/peer/v1/status", LIMITED).status_code == 421
    assert one.ask("GET", "status", LIMITED).status_code == 403
    mixed = [
        {"user_id": ana, "content": "Fine."},
        {"user_id": team, "content": "No.", "scope": "shut"},
    ]
    assert one.ask("POST", "add_turns", LIMITED, turns=mixed).status_code == 403
    assert one.ask("POST", "add_turns", turns=[mixed[0], {"user_id": team}]).status_code == 422
    assert one.ask("POST", "search", user_id=[team], query="code").status_code == 422
    assert one.ask("GET", "/nowhere", user_id=team).status_code == 404
    assert one.get("stats", user_id=ana)["turns"] == 0

    # To this server the token allows less than to the owner.
    stricter = Server(site, worker=False, tokens=token(read=[{"user_id": team, "scopes": ["x"]}]))
    settled(one, other, others=[stricter])
    assert "lisbon" in stricter.texts("code", team)
    assert stricter.mirrored() == set()
    assert stricter.texts("code", team, token=LIMITED) == ""
    assert "a peer has other tokens" in caplog.text


@pytest.mark.slow
def test_an_owner_that_the_operator_did_not_allow_is_never_called(site, caplog):
    owner = Server(site, partitions=1)
    wary = Server(site, worker=False, peers=["http://127.0.0.1:1", "127.0.0.2/32"])
    trusting = Server(site, worker=False, peers=[owner.url + "/"])
    settled(owner, others=[wary, trusting])

    wary.post("add", user_id="ana", messages="I keep bees.")
    wary.post("flush")
    assert "bees" in wary.texts("bees", "ana")
    assert "memreel_http_requests_total{" not in owner.ask("GET", "/metrics").text
    assert "not among --peer" in caplog.text

    assert "bees" in trusting.texts("bees", "ana")
    assert 'route="/v1/search"' in owner.ask("GET", "/metrics").text
    assert 'route="forwarded"' in trusting.ask("GET", "/metrics").text


@pytest.mark.slow
def test_a_server_drops_what_it_no_longer_owns_and_takes_it_back(site, tmp_path):
    first = Server(site, partitions=2, cache=tmp_path, keep_others_s=1)
    for user in USERS:
        first.post("add", user_id=user, messages=f"My code is zq{user}.")
    first.post("flush")
    first.post("sql", query="select 1")
    before = {user: first.get("fingerprint", user_id=user) for user in USERS}

    with site.memory(cache=tmp_path):  # another process may be relying on the same mirror
        second = Server(site)
        settled(first, second)
        first.peers.sharing._shed(float("inf"))
        assert first.mirrored() == set(USERS)
    eventually(lambda: first.mirrored() == set(first.owned(USERS)))
    gone = second.owned(USERS)[0]
    eventually(lambda: not holding(tmp_path, f"zq{gone}"))
    assert f"zq{gone}" in first.texts("code", first.owned(USERS)[0], also=[gone], reinforce=False)
    eventually(lambda: gone not in first.mirrored())

    second.stop()
    assert {user: first.get("fingerprint", user_id=user) for user in USERS} == before
    first.post("add", user_id=gone, messages="I am back.")
    first.post("flush")
    assert first.post("verify")["problems"] == []


@pytest.mark.slow
def test_a_new_owner_serves_users_while_it_is_still_mirroring(site, monkeypatch):
    log, ana, ben = site.log(partitions=1), Chain("ana/1"), Chain("ben")
    log.load(
        [ana.turn("I keep bees."), *(ben.turn() for _ in range(20)), ana.turn("Code zanzibar.")]
    )
    log.load([ana.erasure(2)])
    release, fetch = threading.Event(), Follower.fetch
    monkeypatch.setattr(follower, "FAR", 5)
    monkeypatch.setattr(Follower, "fetch", lambda *it: release.wait(120) and fetch(*it))
    server = Server(site)
    try:
        eventually(
            lambda: server.owned(["ana/1"]) and server.memory._node.log._follower.use.of[0].leases
        )
        server.post("add", user_id="ana/1", messages="I keep wasps.")
        found = server.texts("keep bees wasps code zanzibar", "ana/1", deep=True)
        assert [word in found for word in ("bees", "wasps", "zanzibar")] == [True, True, False]
        assert server.mirrored() == {"ana/1"}
    finally:
        release.set()
    server.post("flush", user_id="ana/1")
    assert (server.mirrored(), server.post("verify")["problems"]) == ({"ana/1", "ben"}, [])


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({"peers": ["server-2"]}, "--peer: must be"),
        ({"peers": ["http://user:secret@server-2"]}, "--peer: must be"),
        ({"peers": ["ftp://server-2"]}, "--peer: must be"),
        ({"advertise": "http://0.0.0.0:8700"}, "--advertise: must be"),
        ({"advertise": "http://server-1/memory"}, "--advertise: must be"),
        ({"advertise": "http://server-1:8700"}, "need a store on Kafka"),
    ],
)
def test_bad_addresses_are_refused_at_the_start(memory, options, fault):
    with pytest.raises(InvalidInput, match=fault):
        create_app(memory, **options)
