import { expect, it } from "vitest";
import { createCollectorThread } from "../../dist/collector/thread.js";
import { testCollector } from "../../test/support/collect.js";
import { chat, says, span, toProtobuf, traces } from "../../test/support/otlp.js";
import { Config } from "../schemas/config/index.js";
import { MAX_RECORDS } from "./limits.js";

it("gives each request the batch or the refusal that the collector itself would", async () => {
  const thread = createCollectorThread({ config: Config.parse({}), redactionKey: "a key that only tests use" });
  const saying = (text: string) => toProtobuf(traces([span(1, chat([says("user", text)], []))]));
  const good = [saying("I am pat@example.com"), saying("word ".repeat(10_000))];
  const expected = good.map((body) => ({ status: "fulfilled", value: testCollector()(body, "traces", 1) }));
  const bodies = [
    good[0]!,
    Buffer.from("broken"),
    toProtobuf(traces(Array(MAX_RECORDS + 1).fill({}))),
    good[1]!,
    Buffer.alloc(0),
  ];
  const [first, broken, large, second, empty] = await Promise.allSettled(
    bodies.map((body) => thread.collect({ kind: "traces", encoding: "protobuf", body, receivedAtMs: 1 })),
  );
  expect([first, second]).toEqual(expected);
  expect([broken, large, empty]).toMatchObject([
    { reason: { name: "InputError" } },
    { reason: { name: "TooLargeError" } },
    { value: { spans: [] } },
  ]);
});
