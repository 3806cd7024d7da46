import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { listen } from "./listen.js";

test("closing waits for a handler whose client has left", async () => {
  const listener = await listen("127.0.0.1", 0);
  const client = new AbortController();
  const steps: string[] = [];
  listener.serve(async (_, response) => {
    client.abort();
    await once(response, "close");
    await sleep(200);
    steps.push("handled");
  });
  await expect(fetch(listener.url, { signal: client.signal })).rejects.toThrow("aborted");
  await listener.close();
  expect(steps).toEqual(["handled"]);
});
