"""What a client remembers of a cluster's tokens."""

import pytest

from sixhop import _tokens
from sixhop._tokens import Tokens


@pytest.fixture
def tokens():
    return Tokens()


def reply(tokens, name, token):
    tokens.merge(name, token, tokens.header(name)[1])


def sent(tokens, name):
    return tokens.header(name)[0]


def test_the_same_id_merges_and_another_replaces(tokens):
    reply(tokens, "docs", "0=4,a1=10.2.0")
    reply(tokens, "docs", "0=3,a1=9.11.0")
    assert (sent(tokens, "docs"), sent(tokens, "other")) == ("0=4,a1=10.11.0", "0=4")
    reply(tokens, "docs", "b2=1")
    assert sent(tokens, "docs") == "0=4,b2=1"


def test_an_alias_shares_its_collections_entry(tokens):
    reply(tokens, "docs", "a1=1.1")
    reply(tokens, "live", "a1=0.5")
    assert sent(tokens, "docs") == sent(tokens, "live") == "a1=1.5"


def test_the_least_recently_used_goes(tokens, monkeypatch):
    monkeypatch.setattr(_tokens, "MAX_ENTRIES", 3)
    reply(tokens, "a", "0=1,a=1")
    reply(tokens, "b", "0=1,b=1")
    sent(tokens, "a")
    reply(tokens, "c", "0=1,c=1")
    assert [sent(tokens, name) for name in "abc"] == ["0=1,a=1", "0=1", "0=1,c=1"]


def test_a_slow_reply_does_not_bring_back_an_older_entry(tokens):
    _, stamp = tokens.header("docs")
    reply(tokens, "docs", "a1=7")
    tokens.forget()
    tokens.merge("docs", "a1=5", stamp)
    assert sent(tokens, "docs") == ""
    reply(tokens, "docs", "a1=8")
    assert sent(tokens, "docs") == "a1=8"
