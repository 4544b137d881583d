/** Spans and metrics, made from a table's events. They hold names and counts, and never a row's value or a message. */

import { createRequire } from "node:module";
import type * as Api from "@opentelemetry/api";
import { LakegateError } from "../errors.ts";
import { blocksWrite } from "../plugin/index.ts";
import type { Events, Judged, TableEvents, Timed, WriteInfo } from "./events.ts";

/** Every copy of the API keeps what is registered here. While it is empty, the package is not even loaded. */
const REGISTRY = Symbol.for("opentelemetry.js.api.1");
const SCOPE = "lakegate";
const SECONDS: Api.MetricOptions = {
  unit: "s",
  advice: { explicitBucketBoundaries: [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300] },
};

export function reportToOpenTelemetry(events: Events): void {
  const recordings = new WeakMap<WriteInfo, Recording>();
  let api: typeof Api | undefined;
  const load = (): typeof Api | undefined => {
    // Not `import()`: a span must start in its caller's context, before the write goes on.
    if (REGISTRY in globalThis) api ??= createRequire(import.meta.url)("@opentelemetry/api");
    return api;
  };
  const conclude = (event: Judged): void => recordings.get(event.write)?.conclude(event);
  const start = (event: TableEvents["start"]): Recording | undefined => {
    const loaded = load();
    return loaded && recordings.set(event.write, new Recording(loaded, event)).get(event.write);
  };
  events.onEach({
    start,
    step: (event) => recordings.get(event.write)?.step(event),
    check: (event) => recordings.get(event.write)?.check(event),
    committed: conclude,
    passed: conclude,
    duplicate: conclude,
    rejected: conclude,
    failed: (event) => (recordings.get(event.write) ?? start(event))?.fail(event),
    discarded: (event) => recordings.get(event.write)?.end(event, "discarded"),
    error({ source }) {
      const errors = load()?.metrics.getMeter(SCOPE).createCounter("lakegate.background.errors", { unit: "{error}" });
      errors?.add(1, { "lakegate.source": source });
    },
  });
}

class Recording {
  readonly #api: typeof Api;
  readonly #tracer: Api.Tracer;
  /** Asked for on each write: a meter that was taken before the SDK started would stay deaf. */
  readonly #meter: Api.Meter;
  readonly #span: Api.Span;
  readonly #context: Api.Context;
  readonly #labels: Api.Attributes;

  constructor(api: typeof Api, { write, startTime }: TableEvents["start"]) {
    this.#api = api;
    this.#tracer = api.trace.getTracer(SCOPE);
    this.#meter = api.metrics.getMeter(SCOPE);
    this.#labels = {
      "lakegate.table": write.table,
      "lakegate.operation": write.operation,
      ...(write.dryRun && { "lakegate.dry_run": true }),
    };
    const attributes = { ...this.#labels, "lakegate.location": write.location };
    this.#span = this.#tracer.startSpan(`${write.operation} ${write.table}`, { startTime, attributes });
    this.#context = api.trace.setSpan(api.context.active(), this.#span);
  }

  step(event: TableEvents["step"]): void {
    const attributes = { ...this.#labels, "lakegate.step": event.step };
    this.#child(event.step, event, attributes, false);
    this.#time("lakegate.step.duration", event, attributes);
  }

  check(event: TableEvents["check"]): void {
    const { name, status, evaluation, failedRows } = event.result;
    const labels = { ...this.#labels, "lakegate.check.name": name, "lakegate.check.status": status };
    const attributes = {
      ...labels,
      "lakegate.check.evaluation": evaluation,
      ...(failedRows !== null && { "lakegate.check.failed_rows": failedRows }),
    };
    this.#child("check", event, attributes, blocksWrite(event.result));
    this.#time("lakegate.check.duration", event, labels);
    if (failedRows) this.#count("lakegate.check.failed_rows", failedRows, labels);
  }

  conclude(event: Judged): void {
    const { outcome, version, instant, rows } = event.report;
    this.#span.setAttributes({ "lakegate.instant": instant, ...(version !== null && { "lakegate.version": version }) });
    for (const [effect, count] of Object.entries(rows)) {
      this.#span.setAttribute(`lakegate.rows.${effect}`, count);
      // What a write would have done, had it been committed, is not counted.
      if (count > 0 && (outcome === "committed" || effect === "input")) {
        this.#count("lakegate.write.rows", count, { ...this.#labels, "lakegate.effect": effect });
      }
    }
    this.end(event, outcome, outcome === "rejected" ? outcome : undefined);
  }

  fail(event: TableEvents["failed"]): void {
    if (event.cancelled) this.end(event, "cancelled");
    else this.end(event, "failed", event.error instanceof LakegateError ? event.error.kind : "_OTHER");
  }

  end(event: Timed, outcome: string, errorType?: string): void {
    const attributes = { "lakegate.outcome": outcome, ...(errorType && { "error.type": errorType }) };
    this.#span.setAttributes(attributes);
    this.#close(this.#span, event, errorType !== undefined);
    this.#time("lakegate.write.duration", event, { ...this.#labels, ...attributes });
  }

  #child(name: string, timed: Timed, attributes: Api.Attributes, failed: boolean): void {
    this.#close(this.#tracer.startSpan(name, { startTime: timed.startTime, attributes }, this.#context), timed, failed);
  }

  #close(span: Api.Span, { startTime, durationMs }: Timed, failed: boolean): void {
    if (failed) span.setStatus({ code: this.#api.SpanStatusCode.ERROR });
    span.end(startTime + durationMs);
  }

  #time(name: string, { durationMs }: Timed, attributes: Api.Attributes): void {
    this.#meter.createHistogram(name, SECONDS).record(durationMs / 1000, attributes, this.#context);
  }

  #count(name: string, rows: number, attributes: Api.Attributes): void {
    this.#meter.createCounter(name, { unit: "{row}" }).add(rows, attributes, this.#context);
  }
}
