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
