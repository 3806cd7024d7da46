/** CPU time to redact distinct text. Run: SIGNALS_TEST_DATA=… npx tsx bench/redaction.ts */
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { createRedactor } from "../src/collector/redaction/redactor.js";
import { RedactionSettings } from "../src/schemas/config/privacy.js";

const TARGET_BYTES = 30e6;

const file = `${process.env.SIGNALS_TEST_DATA}/data/tau-airline/gpt-4o-airline.json.gz`;
const runs: { traj: { content?: string }[] }[] = JSON.parse(gunzipSync(readFileSync(file)).toString());
const messages = runs.flatMap((run) => run.traj.flatMap((message) => message.content || []));
const texts: string[] = [];
let bytes = 0;
while (bytes < TARGET_BYTES) {
  const text = Buffer.from(`${messages[texts.length % messages.length]} #${texts.length}`);
  texts.push(text.toString());
  bytes += text.length;
}

for (const [name, settings] of Object.entries({ default: {}, "one own pattern": { patterns: ["MRN-\\d+"] } })) {
  const redactor = createRedactor({ ...RedactionSettings.parse(settings), key: "the benchmark's key" });
  const before = process.cpuUsage();
  const changed = texts.filter((text) => redactor.text(text) !== text).length;
  const { user, system } = process.cpuUsage(before);
  const seconds = ((user + system) / 1e6).toFixed(2);
  console.log(`${name}: ${(bytes / 1e6).toFixed(0)} MB, ${changed} of ${texts.length} texts changed, ${seconds} CPU s`);
}
