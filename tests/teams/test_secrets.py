"""Secrets never reach the log. Every key here is random letters in a provider's shape."""

import json
import random
import string
import subprocess
import sys

import pytest

from memreel.errors import InvalidInput
from memreel.events.turn import MAX_CONTENT_BYTES
from memreel.log.protocol import Entry
from memreel.text.secrets import redact
from tests.store.support import files_holding, opened

_random = random.Random(14)


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(_random.choices(alphabet, k=length))


KEY = "ghp_" + noise(36)
BODY = "\n".join(noise(64) for _ in range(4)) + "\nAb3="
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
KEYS = [
    KEY,
    "AKIA" + noise(16, string.ascii_uppercase + string.digits),
    f"sk-proj-{noise(40)}_{noise(60)}-{noise(30)}",
    f"sk-ant-api03-{noise(90)}AA",
    f"sk-{noise(48)}",
    f"sk_live_{noise(99)}",
    f"xoxb-{noise(12, string.digits)}-{noise(12, string.digits)}-{noise(24)}",
    f"AIza{noise(35)}",
    f"hf_{noise(34)}",
    f"github_pat_{noise(22)}_{noise(59)}",
    f"glpat-{noise(20)}",
    f"eyJ{noise(30)}.eyJ{noise(80)}.{noise(43)}",
]


@pytest.mark.parametrize("frame", ["Use {}.", 'KEY="{}"', '{{"text": "a\\n{}\\n"}}', "密钥是{}。"])
def test_a_key_goes_whole_and_nothing_around_it(frame):
    for key in KEYS:
        assert redact(frame.format(key)) == (frame.format("[redacted API key]"), ("API key",))


@pytest.mark.parametrize(
    ("frame", "secret", "kind"),
    [
        ("aws_secret_access_key = {}", f"{noise(20)}/{noise(19)}", "API key"),
        ("Authorization: Bearer {}", noise(40), "API key"),
        ("my api key is {}, thanks", noise(32, "0123456789abcdef"), "API key"),
        ("postgres://app:{}@db.example:5432/main", "s3cr3t!p@ss", "password"),
        ("GITHUB_TOKEN={}", "3f76ec292c8c1e3d7e107e78286eb722f93c37e1", "API key"),
        ("AZURE_OPENAI_KEY   = '{}'", "956eeaeed67c5b757156024d94f48bb6", "API key"),
        ("run --api-key {} now", "yRbGfXfcxTtiXYsApIuuWKgOBSZRqLmN", "API key"),
        ("https://example.org/v1?key={}&q=1", "gOca8sKBtd488gnM8HQPqHtpfr8BON6y", "API key"),
        ("jdbc:postgresql://db/main?user=app&password={}&ssl=true", "hunter2", "password"),
        ("curl -u ana:{} https://example.org", "hunter2", "password"),
        ("curl -X POST example.org \\\n  --user 'ana@example.org:{}'", "s3cr3t:!", "password"),
        ('{{"command": "curl -su \\"ana:{}\\" example.org"}}', "hunter2", "password"),
        ("Server=db;User Id=sa;Password={};", "s3cr3t!", "password"),
        *(
            ("{}", f"{BEGIN}\n{BODY}\n{END}".replace("\n", between), "private key")
            for between in ("\n# ", "\n    12\t", '\\n"\n  "', "<br>", "\n-")
        ),
        ('{{"text": "Card:\\n{}"}}', "4111111111111111", "card number"),
        ("card id {}/12/28", "4111\u20091111\u20091111\u20091111", "card number"),
        ("redis://:{}@localhost", "hunter2", "password"),
        ("Here:\n{}\nWhy does it fail?", f"{BEGIN}\n{BODY}\n{END}", "private key"),
        ("{}", f"{BEGIN}\r\nProc-Type: 4,ENCRYPTED\r\n\r\n{BODY}\r\n{END}", "private key"),
        ('{{"key": "{}\\n"}}', json.dumps(f"{BEGIN}\n{BODY}\n{END}")[1:-1], "private key"),
        ("{} and it is cut off", f"{BEGIN}\n{noise(64)}", "private key"),
        ("My card is {}.", "4111 1111 1111 1111", "card number"),
        ("Pay for the order with {} 12/28", "5555-5555-5555-4444", "card number"),
        ("{} 123", "4111 1111 1111 1111", "card number"),
        ("amex {}", "3782 822463 10005", "card number"),
        ("card={}&cvc", "4242424242424242", "card number"),
    ],
)
def test_each_kind_leaves_its_marker(frame, secret, kind):
    cleaned = redact(frame.format(secret))

    assert cleaned == (frame.format(f"[redacted {kind}]"), (kind,))
    assert redact(cleaned.text) == (cleaned.text, ())


@pytest.mark.parametrize(
    "text",
    [
        "Order number 4111111111111111 has shipped, as has order #5555555555554444.",
        "My order number for the blue shoes is 4532015112830366.",
        "next_page_token=gOca8sKBtd488gnM8HQPqHtp CACHE_KEY=956eeaeed67c5b757156024d94f48bb6",
        "token = defaultAzureCredentialTokenProvider; connect(password=self.password)",
        "Order 112-4455667-1234567, parcel 1Z999AA10123456784, at 1712345678901234.",
        "4111 1111 1111 1112 fails its check, and 0.4111111111111111 is a fraction.",
        f"commit {noise(40, '0123456789abcdef')} sha256:{noise(64, '0123456789abcdef')}",
        "id 550e8400-e29b-41d4-a716-446655440000, ISBN 978-0-306-40615-7",
        'api_key = os.environ["OPENAI_API_KEY"]; access_token = fetch_oauth2_token_for_s3(user)',
        "OPENAI_API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxx or api_key='YOUR_API_KEY_GOES_RIGHT_HERE'",
        "postgres://user:password@host/db and mysql://root:${DB_PASSWORD}@host",
        "curl -u ana:$TOKEN example.org | docker run -u 1000:1000 app; curl -u <user>:<secret> x",
        "https://example.org:8443/@ana and http://localhost:3000?mail=ana@example.org",
        f'if line.startswith("{BEGIN}"): parse(line)',
        f"data:image/png;base64,{noise(3000)}",
        "pip install scikit-learn task-AsynchronousRunnerFactory sk-learn-is-not-its-name-at-all",
    ],
)
def test_what_only_looks_like_a_secret_is_untouched(text):
    assert redact(text) == (text, ())


def test_no_file_holds_a_secret_and_the_caller_is_told(memory, folder, caplog):
    plain = noise(32, "0123456789abcdef")
    metadata = {
        "auth": [{"api_key": plain}],
        "card": 4111111111111111,
        "order_id": "4111111111111111",
    }

    stored = memory.add(f"Deploy with {KEY} on Fridays.", "ana", metadata=metadata)
    memory.flush()
    memory.search(f"Does {KEY} deploy?", "ana")
    [made] = memory.memories("ana")
    memory.correct(made.id, f"Deploy with {KEY} on Mondays.", "ana")
    memory.sql("select 1")

    assert stored.redacted == {"API key": 2, "card number": 1}
    assert made.text == "Deploy with [redacted API key] on Fridays."
    assert made.metadata["order_id"] == "4111111111111111"
    assert memory.recalls("ana")[0].query.text == "Does [redacted API key] deploy?"
    assert files_holding(folder, KEY) == files_holding(folder, plain) == []
    assert "redacted" in caplog.text
    assert KEY not in caplog.text


def test_an_outside_producers_record_is_redacted_at_intake(memory):
    body = json.dumps({"user_id": "ana", "id": "raw", "content": f"Use {KEY}."})
    memory._node.log.publish([Entry("ana", "raw", body.encode())])
    memory.flush()

    assert memory.get("raw", "ana").text == "Use [redacted API key]."


@pytest.mark.parametrize("first", [False, True])
def test_sending_a_turn_again_is_harmless_whichever_was_redacted(folder, first):
    turn = {"id": "one", "content": f"Use {KEY}."}
    for is_on in (first, not first):
        with opened(folder, privacy={"redact": is_on}) as memory:
            assert memory.add(turn, "ana") == ["one"]
            assert (KEY in memory.get("one", "ana").text) != first
            assert memory.status().rejected_inputs == 0
            with pytest.raises(InvalidInput, match="already taken"):
                memory.add(turn | {"content": f"Never use {KEY}."}, "ana")


def test_a_turn_that_its_markers_take_past_the_limit_is_refused_at_the_door(memory):
    with pytest.raises(InvalidInput, match="over the limit"):
        memory.add("a://b:c@d " * (MAX_CONTENT_BYTES // 11), "ana")


def test_the_library_of_patterns_loads_late_and_leaves_warnings_alone():
    code = f"""
import sys, warnings
from memreel.text.secrets import redact
redact("See https://example.org/a/long/path/to/a/page for plain talk.")
assert "detect_secrets" not in sys.modules
assert redact("{KEY}").kinds
warnings.warn("still shown")
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "still shown" in done.stderr
