/**
 * The time of a search among 200,000 sessions. 5,000 arrive over OTLP. The warehouse then copies their facts and
 * text under new keys, users and times, since a search scans those and reads the spans only of what it finds.
 */
import { rmSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { HOUR_MS } from "../src/schemas/time.js";
import { openEmbeddedWarehouse } from "../src/warehouse/embedded.js";
import { postOtlp, tempFolder } from "../test/support/server.js";
import { turns } from "../test/support/traffic.js";
import { exportFiles, secondsOf, spread } from "./speed/measure.js";
import { dataOf, withProduct } from "./speed/product.js";
import { WORKLOAD_NAME, writeWorkload } from "./speed/workload.js";

const RUNS = 7;
const COPIES_SENT = 25;
const SESSIONS = 200_000;
/** Every word of it is common. */
const RARE = "I would like to cancel the baggage of my return flight";

async function load(folder: string): Promise<void> {
  const { files, signals, sessions } = await writeWorkload(join(folder, "requests"), COPIES_SENT);
  await withProduct({ folder, signals }, async ({ url, api }) => {
    await exportFiles(url, files);
    await api.flush();
  });
  rmSync(join(folder, "requests"), { recursive: true });
  const warehouse = await openEmbeddedWarehouse(join(dataOf(folder), "warehouse"));
  await warehouse.command("CREATE TABLE sent ENGINE = Memory AS SELECT DISTINCT session FROM facts");
  for (let copy = 1; copy * sessions < SESSIONS; copy++) {
    const key = `reinterpretAsUUID(sipHash128(one.session, ${copy})) AS session`;
    const earlier = ["hourMs", "startedMs", "endedMs"].map((time) => `${time} - ${copy * 24 * HOUR_MS} AS ${time}`);
    const sent = (table: string): string => `(SELECT * FROM ${table} FINAL WHERE session IN sent) AS one`;
    await warehouse.command(
      `INSERT INTO facts SELECT * REPLACE (${key}, ${earlier}, concat(userId, '-${copy}') AS userId) FROM ${sent("facts")}`,
    );
    await warehouse.command(`INSERT INTO texts SELECT * REPLACE (${key}, day - ${copy} AS day) FROM ${sent("texts")}`);
  }
  await warehouse.command("DROP TABLE sent");
  const [size] = await warehouse.select<{ sessions: number; text: string }>(
    "SELECT uniqExact(session) AS sessions, formatReadableSize(sum(length(text))) AS text FROM texts",
  );
  console.log(`${size?.sessions} sessions of ${WORKLOAD_NAME}, with ${size?.text} of text`);
  await warehouse.close();
}

function measure(folder: string): Promise<void> {
  return withProduct({ folder }, async ({ url, api }) => {
    const atMs = Date.now() - HOUR_MS;
    await postOtlp(url, turns({ session: "sought", user: "sought", atMs, question: `Hello. ${RARE}.` }));
    await api.flush();
    const searches: [name: string, query: object, found: number][] = [
      ["By user", { user: "sought" }, 1],
      ["By session id", { id: "sought" }, 1],
      ["A rare phrase", { text: RARE.toUpperCase() }, 1],
      ["The newest 50", {}, 50],
    ];
    for (const [name, query, found] of searches) {
      async function search(): Promise<void> {
        const { sessions } = await api.listSessions(query);
        if (sessions.length !== found) throw new Error(`${name} found ${sessions.length} sessions.`);
      }
      const seconds: number[] = [];
      for (let run = 0; run < RUNS; run++) seconds.push(await secondsOf(search));
      console.log(`${name}: ${spread(seconds, "s")}`);
    }
    // Only the sessions that were sent have spans, and they are the newest.
    const where = { where: 'toolCalls.exists(t, t.name == "none")', within: "3s" };
    let read = 0;
    const seconds = await secondsOf(async () => {
      read = (await api.listSessions(where)).progress?.read ?? 0;
    });
    console.log(`CEL: ${Math.round(read / seconds)} sessions a second, over ${read}`);
  });
}

const { values } = parseArgs({ options: { folder: { type: "string" }, loaded: { type: "boolean" } } });
const folder = values.folder ?? tempFolder();
try {
  if (!values.loaded) await load(folder);
  await measure(folder);
} finally {
  if (!values.folder) rmSync(folder, { recursive: true, force: true });
}
