import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Admin, Producer } from "@platformatic/kafka";

export const kafkaHome = resolve(import.meta.dirname, "../../.peers/kafka");
export const KAFKA_USER = { username: "reader", password: "test-password" };

const run = promisify(execFile);

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** A one-node cluster on loopback. `broker` is plain, and `secureBroker` needs TLS (see `caFile`) and SASL. */
export async function startKafka() {
  const folder = mkdtempSync(join(tmpdir(), "lakegate-kafka-"));
  const [plain, secure, controller] = (await freePorts(3)).map((port) => `127.0.0.1:${port}`);
  const [caFile, keyFile, storeFile, config] = ["ca.pem", "key.pem", "store.pem", "server.properties"].map((name) =>
    join(folder, name),
  );
  const certificate = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  await run("openssl", [...certificate.split(" "), "-keyout", keyFile, "-out", caFile]);
  writeFileSync(storeFile, readFileSync(keyFile, "utf8") + readFileSync(caFile, "utf8"));
  writeFileSync(
    config,
    `process.roles=broker,controller
     node.id=1
     controller.quorum.voters=1@${controller}
     controller.listener.names=CONTROLLER
     listeners=PLAINTEXT://${plain},SASL_SSL://${secure},CONTROLLER://${controller}
     listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
     sasl.enabled.mechanisms=PLAIN
     listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_${KAFKA_USER.username}="${KAFKA_USER.password}";
     ssl.keystore.type=PEM
     ssl.keystore.location=${storeFile}
     broker.session.timeout.ms=4000
     broker.heartbeat.interval.ms=500
     log.dirs=${join(folder, "data")}
     auto.create.topics.enable=false
     log.cleaner.backoff.ms=200
     log.cleaner.dedupe.buffer.size=4000000
     transaction.state.log.replication.factor=1
     transaction.state.log.min.isr=1
     transaction.state.log.num.partitions=1
     group.initial.rebalance.delay.ms=0
     offsets.topic.num.partitions=1
     offsets.topic.replication.factor=1`,
  );
  const java = ["-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", join(kafkaHome, "libs/*")];
  await run("java", [...java, "kafka.tools.StorageTool", "format", "-t", "lakegateTestCluster00A", "-c", config]);
  const launch = () => spawn("java", [...java, "kafka.Kafka", config], { stdio: "ignore" });
  let server = launch();
  const kill = () => server.kill("SIGKILL") && once(server, "exit");
  process.once("exit", kill);

  const client = { clientId: "test", bootstrapBrokers: [plain], retries: 60, retryDelay: 250, timeout: 60_000 };
  const admin = new Admin(client);
  const producers = [];
  const newProducer = (options = {}) => producers[producers.push(new Producer({ ...client, ...options })) - 1];
  const producer = newProducer();
  async function untilUp() {
    while (!(await admin.metadata({ topics: [], forceUpdate: true }).catch(() => undefined))?.brokers.size) {
      if (server.exitCode !== null) throw new Error(`Kafka exited with status ${server.exitCode}.`);
      await sleep(250);
    }
  }
  await untilUp();

  return {
    broker: plain,
    secureBroker: secure,
    caFile,
    admin,
    newProducer,
    async newTopic(partitions = 1, settings = {}, topic = randomUUID()) {
      const configs = Object.entries(settings).map(([name, value]) => ({ name, value: String(value) }));
      await admin.createTopics({ topics: [topic], partitions, replicas: 1, configs });
      // The broker learns of a topic a moment after the controller has made it.
      while (!(await producer.metadata({ topics: [topic], forceUpdate: true }).catch(() => undefined))) await sleep(50);
      return topic;
    },
    /** Each message is a value, or `{ key, value, partition }`. */
    send(topic, messages, sender = producer) {
      const bytes = (text) => (text === null || text === undefined ? undefined : Buffer.from(text));
      const shaped = messages.map((message) => (message.value === undefined ? { value: message } : message));
      return sender.send({
        messages: shaped.map(({ key, value, partition = 0 }) => ({
          topic,
          partition,
          key: bytes(key),
          value: bytes(value),
        })),
      });
    },
    async restart() {
      await kill();
      server = launch();
      await untilUp();
    },
    async stop() {
      await Promise.allSettled([admin, ...producers].map((each) => each.close()));
      await kill();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
