import { setTimeout as sleep } from "node:timers/promises";
import { context, metrics, SpanStatusCode, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { expect, it } from "vitest";
import { expectOrFail, MemoryStore, Table } from "../../src/index.ts";
import { rejection, validator } from "../support/tables.ts";

class Reader extends MetricReader {
  async onShutdown() {}
  async onForceFlush() {}
}

it("gives spans and metrics to an SDK, even one that starts after the table", async () => {
  const table = await Table.create(new MemoryStore(), {
    name: "people",
    schema: "id bigint, name string",
    key: "id",
    statsTable: false,
    errorTable: false,
    validators: [expectOrFail("positive", "id > 0"), validator("slow", () => sleep(60))],
    on: { error: ({ error }) => expect.soft(error).toBeUndefined() },
  });
  await table.upsert([{ id: 9 }]);
  const [exporter, reader] = [new InMemorySpanExporter(), new Reader()];
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));

  const inRequest = (work) => trace.getTracer("app").startActiveSpan("request", (span) => work().then(() => span));
  const requests = await Promise.all([
    inRequest(() => table.upsert([{ id: 1 }, { id: 2 }])),
    inRequest(() => rejection(table.upsert([{ id: 0, name: "Private" }]))),
  ]);

  const spans = exporter.getFinishedSpans();
  const under = (parent) => spans.filter((span) => span.parentSpanContext?.spanId === parent.spanContext().spanId);
  const [[good], [bad]] = requests.map(under);
  expect(good).toMatchObject({
    name: "upsert people",
    status: { code: SpanStatusCode.UNSET },
    attributes: { "lakegate.outcome": "committed", "lakegate.version": 2, "lakegate.rows.inserted": 2 },
  });
  expect(bad).toMatchObject({ status: { code: SpanStatusCode.ERROR }, attributes: { "error.type": "rejected" } });
  expect(under(good).map(({ name }) => name)).toEqual(expect.arrayContaining(["reading", "merging", "publishing"]));
  const [positive, slow] = under(bad).filter(({ name }) => name === "check");
  expect(positive.attributes).toMatchObject({ "lakegate.check.name": "positive", "lakegate.check.failed_rows": 1 });
  expect(slow.duration[0] + slow.duration[1] / 1e9).toBeGreaterThan(0.055);
  expect(JSON.stringify(spans.map(({ attributes, status, events }) => [attributes, status, events]))).not.toContain(
    "Private",
  );

  const [{ metrics: collected }] = (await reader.collect()).resourceMetrics.scopeMetrics;
  const by = (name, label) => {
    const { dataPoints } = collected.find(({ descriptor }) => descriptor.name === `lakegate.${name}`);
    return Object.fromEntries(dataPoints.map(({ attributes, value }) => [attributes[label], value.count ?? value]));
  };
  expect(by("write.duration", "lakegate.outcome")).toEqual({ committed: 1, rejected: 1 });
  expect(by("write.rows", "lakegate.effect")).toEqual({ input: 3, inserted: 2 });
  expect(by("step.duration", "lakegate.step")).toMatchObject({ checking: 2, publishing: 1 });
  expect(by("check.duration", "lakegate.check.name")).toMatchObject({ slow: 2 });
  expect(by("check.failed_rows", "lakegate.check.name")).toEqual({ positive: 1 });
});
