import type { Attributes, Span, Tracer } from "../../examples/support-agent/agent.js";
import type { Random } from "./random.js";

export interface RecordedSpan {
  traceId: string;
  spanId: string;
  parentSpanId: string | undefined;
  name: string;
  startMs: number;
  endMs: number;
  attributes: Attributes;
  status?: { code: number; message: string };
  events: { name: string; attributes: Attributes }[];
}

/** A tracer for one conversation, on a clock that moves only when told to, so that weeks take seconds. */
export class Recorder implements Tracer {
  /** In the order in which they ended, as an SDK exports them. */
  readonly spans: RecordedSpan[] = [];
  readonly #open: RecordedSpan[] = [];

  constructor(
    private nowMs: number,
    private readonly random: Random,
  ) {}

  wait(ms: number): void {
    this.nowMs += Math.round(ms);
  }

  startActiveSpan<Result>(
    name: string,
    { attributes }: { attributes: Attributes },
    work: (span: Span) => Promise<Result>,
  ): Promise<Result> {
    const parent = this.#open.at(-1);
    this.wait(1);
    const span: RecordedSpan = {
      traceId: parent?.traceId ?? this.random.hex(32),
      spanId: this.random.hex(16),
      parentSpanId: parent?.spanId,
      name,
      startMs: this.nowMs,
      endMs: this.nowMs,
      attributes,
      events: [],
    };
    this.#open.push(span);
    return work({
      setAttributes: (more) => Object.assign(span.attributes, more),
      setStatus: (status) => Object.assign(span, { status }),
      end: () => {
        span.endMs = this.nowMs;
        this.#open.pop();
        this.spans.push(span);
      },
    });
  }
}
