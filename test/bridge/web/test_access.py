import pytest

from mr_sim_bridge.web.access import TOKEN_VARIABLE, Access
from mr_sim_core.errors import InputError

TOKEN = "a-token-of-this-test"


@pytest.fixture(autouse=True)
def no_token(monkeypatch):
    monkeypatch.delenv(TOKEN_VARIABLE, raising=False)


@pytest.mark.parametrize(
    ("given", "host", "port"),
    [
        (None, "127.0.0.1", 80),
        ("9000", "127.0.0.1", 9000),
        (":0", "127.0.0.1", 0),
        ("localhost", "localhost", 80),
        ("[::1]:81", "::1", 81),
    ],
)
def test_loopback_is_the_default_and_needs_no_token(given, host, port):
    assert Access.parse(given, 80) == Access(host, port, None)


@pytest.mark.parametrize("given", ["http://lab:80", "lab:70000", "lab:x", "a b", "::1", "²"])
def test_a_bad_address_is_refused(given):
    with pytest.raises(InputError, match="not an address"):
        Access.parse(given, 80)


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "lab.example", "127.0.0.1.example"])
def test_any_other_address_gets_a_token(host):
    access, other = Access.parse(host, 80), Access.parse(host, 80)
    assert access.admits(access.token)
    assert not any(map(access.admits, [None, "", other.token, "é\ud800"]))
    assert access.link(80).endswith(f"/#token={access.token}")


def test_the_network_is_never_served_without_a_good_token(monkeypatch):
    with pytest.raises(InputError, match="needs a token"):
        Access("0.0.0.0")
    monkeypatch.setenv(TOKEN_VARIABLE, "short")
    with pytest.raises(InputError, match="16 to 200"):
        Access.parse("0.0.0.0", 80)
    monkeypatch.setenv(TOKEN_VARIABLE, TOKEN)
    assert Access.parse(None, 80).token == TOKEN


@pytest.mark.parametrize(
    ("host", "origin", "trusted"),
    [
        ("127.0.0.1:80", "http://127.0.0.1:80", True),
        ("[::1]:80", "https://[::1]:80", True),
        ("localhost:80", None, True),
        ("localhost:80", "http://localhost:81", False),
        ("localhost:80", "http://site.example", False),
        ("localhost:80", "null", False),
        ("site.example:80", "http://site.example:80", False),
        ("[", None, False),
        (None, None, False),
    ],
)
def test_only_our_own_page_is_trusted(host, origin, trusted):
    assert Access().trusts(host, origin) is trusted


def test_with_a_token_any_name_of_the_machine_will_do():
    access = Access(token=TOKEN)
    assert access.trusts("lab.example:80", "https://lab.example:80")
    assert not access.trusts("lab.example:80", "https://site.example")
