/** A proxy that delays each request to a loopback server, and records when it ran and what it carried. */

import { once } from "node:events";
import { Agent, createServer, request as forward, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { monotonicMs } from "../job.ts";

export interface Exchange {
  readonly start: number;
  readonly end: number;
  /** The bytes of the two bodies. */
  readonly sent: number;
  readonly received: number;
}

export async function startProxy(target: string, latencyMs: number) {
  const exchanges: Exchange[] = [];
  const agent = new Agent({ keepAlive: true });

  async function relay(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const start = monotonicMs();
    const { method, url: path, headers } = incoming;
    const body = await buffer(incoming);
    await sleep(latencyMs);
    const [answer] = await once(forward(target, { method, path, headers, agent }).end(body), "response");
    const content = await buffer(answer);
    exchanges.push({ start, end: monotonicMs(), sent: body.length, received: content.length });
    outgoing.writeHead(answer.statusCode, answer.headers).end(content);
  }

  const server = createServer((incoming, outgoing) => relay(incoming, outgoing).catch(() => outgoing.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = (): void => {
    server.close().closeAllConnections();
    agent.destroy();
  };
  return { endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, exchanges, stop };
}

/** The most requests of which each began after the one before had been answered. */
export function longestChain(exchanges: readonly Exchange[]): number {
  let length = 0;
  let answeredAt = Number.NEGATIVE_INFINITY;
  for (const { start, end } of exchanges.toSorted((a, b) => a.end - b.end)) {
    if (start < answeredAt) continue;
    length++;
    answeredAt = end;
  }
  return length;
}
