import pytest
from pydantic import ValidationError

from awmd.core.model.errors import AwmdError
from awmd.stream.connection import Connection
from awmd.stream.options import KafkaOptions
from awmd.stream.topics import Topics


@pytest.mark.parametrize(
    ("given", "servers"),
    [(" a:1, b:2 ", "a:1,b:2"), ("SASL_SSL://a:1", "a:1"), ("[::1]:9092", "[::1]:9092"), ("", None)],
)
def test_servers_are_read_as_people_write_them(given, servers):
    assert KafkaOptions(kafka=given).kafka == servers


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"kafka": "a:nine"}, "host:port"),
        ({"kafka_sasl_mechanism": "scram-sha-512"}, "needs AWMD_KAFKA_USERNAME"),
        ({"kafka_sasl_mechanism": "OAUTHBEARER"}, "AWMD_KAFKA_OAUTH_TOKEN_FILE"),
        ({"kafka_username": "me", "kafka_password": "pw"}, "AWMD_KAFKA_SASL_MECHANISM"),
        ({"kafka_key_file": "key.pem"}, "AWMD_KAFKA_CERT_FILE"),
    ],
)
def test_incomplete_settings_name_what_is_missing(settings, cause):
    with pytest.raises(ValidationError, match=cause):
        KafkaOptions(**settings)


@pytest.mark.parametrize("setting", ["kafka_ca_file", "kafka_cert_file"])
def test_a_missing_tls_file_names_its_setting(tmp_path, setting):
    with pytest.raises(AwmdError, match=f"AWMD_{setting.upper()}"):
        Connection(KafkaOptions(kafka="127.0.0.1:1", **{setting: tmp_path / "missing.pem"}))


@pytest.mark.parametrize(
    ("mechanism", "tls", "protocol"),
    [
        ("PLAIN", None, "SASL_SSL"),
        ("PLAIN", False, "SASL_PLAINTEXT"),
        ("SCRAM-SHA-256", None, "SASL_PLAINTEXT"),
    ],
)
def test_a_password_goes_in_clear_text_only_if_that_is_asked_for(mechanism, tls, protocol):
    login = {"kafka_sasl_mechanism": mechanism, "kafka_username": "me", "kafka_password": "pw"}
    options = KafkaOptions(kafka="127.0.0.1:1", kafka_tls=tls, **login)
    assert Connection(options).arguments["security_protocol"] == protocol


def test_topics_and_groups_follow_the_prefix():
    default = Topics.of(KafkaOptions())
    assert [t.name for t in default.required] == [
        "awm.runs",
        "awm.judged",
        "awm.releases",
        "awm.dead-letters",
        "awm.journal",
    ]
    stages = Topics.of(KafkaOptions(topic_prefix="team.")).stages.values()
    assert [(stage.topic.name, stage.group) for stage in stages] == [
        ("team.runs", "team.judge"),
        ("team.awaiting-model", "team.model"),
        ("team.judged", "team.inducer"),
    ]
