import json
import subprocess
import sys
from ipaddress import ip_address

import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from hubbub.infra.settings import SettingError, Settings

NAMES = sorted(Settings().to_env())


def test_defaults_are_safe():
    settings = Settings.from_env({})
    assert (settings.signup, settings.rate_limits, settings.vote_checks) == ("open", True, "on")
    trusted = [
        a
        for a in ("127.0.0.1", "::1", "10.0.0.1")
        if any(ip_address(a) in n for n in settings.trusted_proxies)
    ]
    assert trusted == ["127.0.0.1", "::1"]


def test_case_and_stray_spaces_change_nothing():
    clean = {
        "HUBBUB_SIGNUP": "invite",
        "HUBBUB_RATE_LIMITS": "off",
        "HUBBUB_PUBLIC_URL": "https://example.org",
        "HUBBUB_VALKEY_URL": "redis://cache/1",
        "HUBBUB_DATABASE_URL": "postgresql://me:a,b@one:5432,[::1]:5433/site?sslmode=require",
        "HUBBUB_TRUSTED_PROXIES": "10.0.0.0/8,192.0.2.7/32",
    }
    typed = {
        "HUBBUB_SIGNUP": " Invite\r",
        "HUBBUB_RATE_LIMITS": "OFF ",
        "HUBBUB_PUBLIC_URL": "HTTPS://Example.org:443/",
        "HUBBUB_VALKEY_URL": "Valkey://cache/1",
        "HUBBUB_DATABASE_URL": "PostgreSQL://me:a,b@one:5432 , [::1]:5433/site?sslmode=require",
        "HUBBUB_TRUSTED_PROXIES": "10.0.0.0/8 , 192.0.2.7,",
        "HUBBUB_SMTP_URL": " ",
    }
    assert Settings.from_env(typed) == Settings.from_env(clean) != Settings()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SIGNUP", "maybe"),
        ("RATE_LIMITS", "10"),
        ("VOTE_CHECKS", "watch"),
        ("CELEBRITY_THRESHOLD", "-1"),
        ("PUBLIC_URL", "example.org"),
        ("PUBLIC_URL", "https://example.org/forum"),
        ("DATABASE_URL", "mysql://me:hunter2@db/site"),
        ("VALKEY_URL", "redis://:hunter2@cache:port"),
        ("VALKEY_URL", "valkey://:hunter2@one,two/1"),
        ("DATABASE_URL", "postgresql://me:hunter2@one:5432,two:port/site"),
        ("DATABASE_REPLICA_URL", "postgresql://me:hunter2@one,/site"),
        ("TRUSTED_PROXIES", "my-proxy"),
        ("MEDIA_URL", "/srv/media"),
        ("KAFKA_BROKERS", "kafka1"),
        ("KAFKA_BROKERS", "kafka1:9092,kafka2:99999"),
        ("KAFKA_BROKERS", "kafka://me:hunter2@kafka1:9092"),
        ("KAFKA_BROKERS", ","),
    ],
)
def test_a_wrong_value_is_named_without_its_password(name, value):
    with pytest.raises(SettingError, match=f"^HUBBUB_{name} ") as refusal:
        Settings.from_env({f"HUBBUB_{name}": value})
    assert "hunter2" not in str(refusal.value)


def test_kafka_brokers_need_the_optional_client(monkeypatch):
    typed = {"HUBBUB_KAFKA_BROKERS": "Kafka1:9092 , [::1]:9093,"}
    assert Settings.from_env(typed).kafka_brokers == ("kafka1:9092", "[::1]:9093")
    monkeypatch.setitem(sys.modules, "aiokafka", None)
    with pytest.raises(SettingError, match=r'pip install "\.\[kafka\]"'):
        Settings.from_env(typed)


def test_a_site_without_kafka_does_not_import_its_client():
    program = "import sys, hubbub.runtime.webapp, hubbub.runtime.worker as w; w.all_consumers(); print(*sys.modules)"
    assert "aiokafka" not in subprocess.check_output([sys.executable, "-c", program], text=True)


@examples(derandomize=True, max_examples=300, deadline=None)
@given(
    st.sampled_from([name for name in NAMES if name not in ("HUBBUB_DATA", "HUBBUB_CACHE")]),
    st.sampled_from(["", "https://", "valkey://", "postgres://", "none", "off", "10.0.0."]),
    st.text(max_size=12),
)
def test_any_value_is_refused_by_name_or_reaches_other_processes_unchanged(name, start, rest):
    try:
        settings = Settings.from_env({name: start + rest})
    except SettingError as error:
        assert str(error).startswith(name)
    else:
        assert Settings.from_env(settings.to_env()) == settings


def test_logs_are_json_lines_without_secrets():
    program = """
import logging, structlog
from hubbub.infra import logs
logs.configure("web")
structlog.contextvars.bind_contextvars(request_id="r1")
structlog.get_logger().debug("too quiet")
structlog.get_logger().info("two\\nlines", token="hunter2", store="redis://:hunter2@cache")
try:
    raise OSError("no postgresql://me:" + "hunter" + "2@db/site")
except OSError:
    logging.getLogger("library").exception("failed")
"""
    output = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stderr
    ours, theirs = map(json.loads, output.splitlines())
    assert (ours["event"], ours["process"], ours["request_id"]) == ("two\nlines", "web", "r1")
    assert (theirs["level"], theirs["request_id"]) == ("error", "r1")
    assert "OSError" in theirs["exception"]
    assert "hunter2" not in output
