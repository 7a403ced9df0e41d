"""Runs the C++ tests of storage/kafka against real brokers, and does to those what they ask."""

import os
import subprocess
from contextlib import ExitStack

import pytest

from tests.cluster.broker import Broker
from tests.e2e.certificates import make_certificate
from tests.e2e.server import eventually

ROUND_TRIP = "LogTest.RecordsComeBackInOrder"


@pytest.fixture
def run_tests(bin_dir, tmp_path):
    def run(pattern, brokers, address=None, **settings):
        config = tmp_path / "kafka.properties"
        config.write_text("".join(f"{k.replace('_', '.')}={v}\n" for k, v in settings.items()))
        variables = {"KAFKA_BROKERS": address or brokers[0].address, "KAFKA_CONFIG": str(config)}
        output = ""
        with subprocess.Popen(
            [bin_dir.parent / "tests/bin/kafka_test", f"--gtest_filter={pattern}"],
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                for line in process.stdout:
                    output += line
                    print(line, end="")
                    if line.startswith("broker: "):
                        command, number, *_ = [*line.split()[1:], 1]
                        getattr(brokers[int(number) - 1], command)()
                        print("done", file=process.stdin, flush=True)
                assert process.wait() == 0
            finally:
                process.kill()
        assert "[       OK ]" in output
        return output

    return run


def test_the_log(run_tests, shared_broker):
    run_tests("LogTest.*", [shared_broker])


@pytest.mark.parametrize(
    "name",
    [
        "ACancelledAppendLetsGoOfTheCallersBytes",
        "NoRecordOfARewoundLogReachesAnOlderCursor",
        pytest.param("WithKafkaDownCallsFailAndThenWorkAgain", marks=pytest.mark.long_round),
        pytest.param("RecordsThatArriveForAClosedCursorAreLetGo", marks=pytest.mark.long_round),
        pytest.param("ADeletedTopicEndsItsCursorAndIsForgotten", marks=pytest.mark.long_round),
    ],
)
def test_the_log_through_a_fault(run_tests, broker, name):
    run_tests(f"FaultTest.{name}", [broker])


@pytest.mark.long_round
def test_the_log_on_three_brokers(run_tests, broker, tmp_path):
    brokers = [broker]
    with ExitStack() as stack:
        for number in (2, 3):
            other = Broker(tmp_path / str(number), settings={"node.id": number}, joins=broker)
            brokers.append(stack.enter_context(other))
        eventually(lambda: all(each.broker_count() == 3 for each in brokers))
        run_tests("ThreeBrokersTest.*", brokers)


@pytest.mark.usefixtures("kafka")
def test_tls_and_sasl_pass_through_the_config_file(run_tests, tmp_path):
    authority = make_certificate(tmp_path, "authority")
    stranger = make_certificate(tmp_path, "stranger")
    own, client = (make_certificate(tmp_path, name, authority) for name in ("broker", "client"))
    keystore = tmp_path / "broker.pem"
    keystore.write_text(own.key.read_text() + own.cert.read_text())
    settings = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": keystore,
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": authority.cert,
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": "org.apache.kafka.common.security.plain."
        'PlainLoginModule required user_sixhop="open sesame";',
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": "org.apache.kafka.common.security."
        "scram.ScramLoginModule required;",
    }
    with Broker(tmp_path, ["SSL", "SASL_SSL"], settings) as broker:

        def connect(pattern, protocol, **settings):
            address = broker.addresses[protocol]
            settings = {"security_protocol": protocol, "ssl_ca_location": authority.cert} | settings
            return run_tests(pattern, [broker], address, **settings)

        tls = {"ssl_certificate_location": client.cert, "ssl_key_location": client.key}
        connect(ROUND_TRIP, "SSL", **tls)
        told = connect("RefusedTest.*", "SSL", **tls, ssl_ca_location=stranger.cert)
        assert told.count("certificate verify failed") >= 2  # In the status and in a warning.

        sasl = {"sasl_mechanism": "PLAIN", "sasl_username": "sixhop"}
        connect(ROUND_TRIP, "SASL_SSL", **sasl, sasl_password="open sesame")
        told = connect("RefusedTest.*", "SASL_SSL", **sasl, sasl_password="open barley")
        assert told.count("Invalid username or password") >= 2
        assert "barley" not in told

        sasl["sasl_mechanism"] = "SCRAM-SHA-512"
        told = connect("RefusedTest.*", "SASL_SSL", **sasl, sasl_password="open sesame")
        assert told.count("librdkafka before 2.6.1") >= 2
