import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { resolveOptions } from "../../src/index.ts";
import { kafkaSource, stream } from "../../src/stream/index.ts";
import { workspace } from "../cli/support.ts";
import { idsOf, unreadableIn } from "../stream/support.ts";
import { describeWith } from "../support/environment.ts";
import { KAFKA_USER, kafkaHome, startKafka } from "../support/kafka.ts";
import { expectEachOnceDespiteKills, KILLS_TIMEOUT, RECORDS, record } from "../support/stream-kills.ts";
import { newTable, rejection } from "../support/tables.ts";

const schema = "id bigint";
const values = (...ids) => ids.map((id) => `{"id":${id}}`);
const patiently = { timeout: 60_000, interval: 200 };

describeWith(join(kafkaHome, "installed"), "run scripts/install-peers", "a stream from Kafka", () => {
  let kafka: Awaited<ReturnType<typeof startKafka>>;
  beforeAll(async () => {
    kafka = await startKafka();
  }, 240_000);
  afterAll(() => kafka?.stop());
  const drain = (table, topic, options) =>
    stream(table, kafkaSource({ brokers: [kafka.broker], topic, ...options }), { once: true });

  it("lands each record once, through kill -9", { timeout: KILLS_TIMEOUT }, async () => {
    const topic = await kafka.newTopic(3);
    for (let first = 0; first < RECORDS; first += 5000) {
      const ids = Array.from({ length: Math.min(5000, RECORDS - first) }, (_, index) => first + index);
      await kafka.send(
        topic,
        ids.map((id) => ({ value: record(id), partition: id % 3 })),
      );
    }
    await expectEachOnceDespiteKills(`kafka://${kafka.broker}/${topic}`);
  });

  it("deletes for tombstones, holds what does not parse, and reads compressed batches", async () => {
    const [table, topic] = [await newTable({ schema, key: "id" }), await kafka.newTopic()];
    await kafka.send(topic, values(1, 2), kafka.newProducer({ compression: "gzip" }));
    await kafka.send(topic, values(3), kafka.newProducer({ compression: "snappy" }));
    await kafka.send(topic, values(4), kafka.newProducer({ compression: "lz4" }));
    await kafka.send(topic, [{ key: "1", value: null }, "oops"]);
    await drain(table, topic);
    expect([await idsOf(table), await unreadableIn(table)]).toEqual([
      [2, 3, 4],
      [[`${topic}/0@5`, Buffer.from("oops")]],
    ]);
  });

  it("reads only committed transactions, whose markers are no gap to the offset validator", async () => {
    const settings = { "hoodie.precommit.validators": "SparkKafkaOffsetValidator" };
    const table = await newTable({ ...(await resolveOptions({ settings })), schema, key: "id" });
    const topic = await kafka.newTopic();
    const producer = kafka.newProducer({ idempotent: true, transactionalId: topic });
    const begin = async (id) => {
      const transaction = await producer.beginTransaction();
      await kafka.send(topic, values(id), transaction);
      return transaction;
    };
    for (const [id, end] of ["abort", "commit", "abort", "commit"].entries()) await (await begin(id))[end]();
    const open = await begin(4);
    await drain(table, topic);
    expect(await idsOf(table)).toEqual([1, 3]);
    await open.commit();
    await vi.waitFor(
      async () => expect(await drain(table, topic).then(() => idsOf(table))).toEqual([1, 3, 4]),
      patiently,
    );

    await kafka.send(topic, values(5, 5));
    expect((await rejection(drain(table, topic))).message).toMatch(/passes 2 offsets but writes 1 row/);
  });

  it("stops at messages that were removed unread, but not at those removed before its first run", async () => {
    const [table, topic] = [await newTable({ schema }), await kafka.newTopic()];
    const removeBefore = (offset) =>
      kafka.admin.deleteRecords({ topics: [{ name: topic, partitions: [{ partition: 0, offset }] }] });
    await kafka.send(topic, values(0, 1));
    await removeBefore(1n);
    await drain(table, topic);
    await kafka.send(topic, values(2, 3, 4));
    await removeBefore(4n);
    await expect(drain(table, topic)).rejects.toThrow(/no longer has the offsets 2 to 3/);
    await drain(table, topic, { skipGaps: true });
    expect(await idsOf(table)).toEqual([1, 4]);
  });

  it("passes the holes in a compacted topic", async () => {
    const settings = { "cleanup.policy": "compact", "segment.ms": 1, "min.cleanable.dirty.ratio": 0 };
    const topic = await kafka.newTopic(1, settings);
    for (const id of [1, 2, 2, 2, 3, 4]) await kafka.send(topic, [{ key: `${id}`, value: `{"id":${id}}` }]);
    await vi.waitFor(async () => {
      const table = await newTable({ schema });
      await drain(table, topic);
      expect(await idsOf(table)).toEqual([1, 2, 3, 4]);
    }, patiently);
  });

  it("follows new partitions, and refuses a topic that is missing or was made again", async () => {
    const [table, topic] = [await newTable({ schema }), await kafka.newTopic()];
    await kafka.send(topic, values(1));
    await drain(table, topic);
    await kafka.admin.createPartitions({ topics: [{ name: topic, count: 2, assignments: null }] });
    await vi.waitFor(() => kafka.send(topic, [{ value: '{"id":2}', partition: 1 }], kafka.newProducer()), patiently);
    await drain(table, topic);
    expect(await idsOf(table)).toEqual([1, 2]);

    await kafka.admin.deleteTopics({ topics: [topic] });
    await vi.waitFor(() => expect(drain(table, topic)).rejects.toThrow(/has no topic/), patiently);
    await kafka.newTopic(1, {}, topic);
    await expect(drain(table, topic)).rejects.toThrow(/made again/);
  });

  it("signs in over TLS, and says what is wrong when it cannot", async () => {
    const [table, topic] = [await newTable({ schema }), await kafka.newTopic()];
    await kafka.send(topic, values(1));
    const sasl = { mechanism: "PLAIN", ...KAFKA_USER };
    const secure = { brokers: [kafka.secureBroker], tls: { ca: readFileSync(kafka.caFile) }, sasl };
    await expect(drain(table, topic, { ...secure, tls: true })).rejects.toThrow(/TLS to Kafka failed/);
    await expect(drain(table, topic, { ...secure, sasl: { ...sasl, password: "no" } })).rejects.toThrow(
      /refused the sign-in/,
    );

    vi.stubEnv("KAFKA_USERNAME", KAFKA_USER.username).stubEnv("KAFKA_PASSWORD", KAFKA_USER.password);
    const flags = ["--once", "--kafka-ca", kafka.caFile, "--kafka-sasl", "PLAIN"];
    const ran = await workspace().run(
      "stream",
      table.location,
      "--from",
      `kafka://${kafka.secureBroker}/${topic}`,
      ...flags,
    );
    expect([ran.stderr, await idsOf(table)]).toEqual(["", [1]]);
  });

  it("waits for a broker that has crashed", async () => {
    const [table, topic, stop] = [await newTable({ schema }), await kafka.newTopic(), new AbortController()];
    await kafka.send(topic, values(1));
    const running = stream(table, kafkaSource({ brokers: [kafka.broker], topic }), { signal: stop.signal });
    const holds = (ids) =>
      Promise.race([running, vi.waitFor(async () => expect(await idsOf(table)).toEqual(ids), patiently)]);
    await holds([1]);
    await kafka.restart();
    await kafka.send(topic, values(2), kafka.newProducer());
    await holds([1, 2]);
    stop.abort();
    expect((await running).rows.inserted).toBe(2);
  });
});
