/** The few requests that a stream makes. It joins no consumer group and commits no offset: the table holds them. */

import type * as Client from "@platformatic/kafka";
import { LakegateError } from "../../errors.ts";
import type { KafkaConnection } from "./connection.ts";

export interface Topic {
  readonly id: string;
  /** The broker that leads each partition. */
  readonly leaders: readonly number[];
}

export type Fetched = Client.fetchV13.FetchResponsePartition;

const READ_COMMITTED = 1;
const TIMESTAMPS = { first: -2n, end: -1n };
const LONGEST_WAIT_MS = 250;
/** A response is parsed without a pause, so it is kept small. A larger batch of records still comes whole. */
const RESPONSE_BYTES = 1024 * 1024;

export class Cluster {
  readonly #library: typeof Client;
  readonly #client: Client.Consumer;
  readonly #topic: string;

  private constructor(library: typeof Client, { brokers, tls, sasl }: KafkaConnection, topic: string) {
    this.#library = library;
    this.#topic = topic;
    this.#client = new library.Consumer({
      clientId: "lakegate",
      groupId: "lakegate",
      bootstrapBrokers: [...brokers],
      retries: 0,
      ...(tls && { tls: tls === true ? {} : tls, tlsServerName: brokers.every((broker) => /^[a-z]/i.test(broker)) }),
      ...(sasl && { sasl }),
    });
  }

  static async open(connection: KafkaConnection, topic: string): Promise<Cluster> {
    const library = await import("@platformatic/kafka").catch((cause) => {
      const message = "Reading Kafka needs its client. Install it: npm install @platformatic/kafka@1";
      throw new LakegateError("unsupported", message, { cause });
    });
    return new Cluster(library, connection, topic);
  }

  /** At most a few seconds old. */
  async topic(): Promise<Topic> {
    const { topics } = await this.#client.metadata({ topics: [this.#topic], autocreateTopics: false });
    const { id, partitions } = topics.get(this.#topic) as Client.ClusterTopicMetadata;
    return { id, leaders: partitions.map(({ leader }) => leader) };
  }

  /** For each partition. The end is where the first open transaction starts, if there is one. */
  async offsets(which: keyof typeof TIMESTAMPS): Promise<number[]> {
    const request = { topics: [this.#topic], timestamp: TIMESTAMPS[which], isolationLevel: READ_COMMITTED };
    return ((await this.#client.listOffsets(request)).get(this.#topic) ?? []).map(Number);
  }

  /** The client's own `fetch` lets some aborted records through, so the request is made directly. */
  async fetch(
    topicId: string,
    leader: number,
    offsets: readonly (readonly [partition: number, offset: number])[],
    waits: boolean,
  ): Promise<Fetched[]> {
    const connection = (await this.#client.connectToBrokers([leader])).get(leader);
    if (!connection) throw new Error("A partition has no leader.");
    const partitions = offsets.map(([partition, offset]) => ({
      partition,
      fetchOffset: BigInt(offset),
      currentLeaderEpoch: -1,
      lastFetchedEpoch: -1,
      partitionMaxBytes: RESPONSE_BYTES,
    }));
    const [noSession, noEpoch] = [0, -1];
    const { responses } = await this.#library.fetchV13.api.async(
      connection,
      waits ? LONGEST_WAIT_MS : 0,
      1,
      RESPONSE_BYTES,
      READ_COMMITTED,
      noSession,
      noEpoch,
      [{ topicId, partitions }],
      [],
      "",
    );
    return responses.flatMap((response) => response.partitions);
  }

  forgetLeaders(): void {
    this.#client.clearMetadata();
  }

  close(): Promise<void> {
    return this.#client.close();
  }
}
