import type { Command } from "commander";
import type { Digest } from "../../schemas/api/digest.js";
import { digestText } from "../../text/digest.js";
import { connect, type ServerFlags, serverCommand } from "../connection.js";
import { type TrafficFlags, withTraffic } from "../flags.js";
import { print, printError, printHeading, printReply } from "../output.js";

function viewDigest(digest: Digest): void {
  const { title, sections, summary } = digestText(digest);
  print(title);
  for (const { heading, lines } of sections) {
    printHeading(heading);
    for (const line of lines) print(`  ${line}`);
  }
  print(`\n${summary}`);
}

async function digest({
  url,
  json,
  send,
  ...query
}: ServerFlags & TrafficFlags & { since?: string; send?: boolean }): Promise<void> {
  const client = await connect({ url });
  if (!send) return printReply({ json }, await client.getDigest(query), viewDigest);
  const reply = await client.sendDigest(query);
  printReply({ json }, reply, viewDigest);
  for (const { channel, error } of reply.sent) {
    if (error) printError(`It was not sent to ${channel}: ${error}`);
    else if (!json) print(`Sent to ${channel}.`);
  }
  if (reply.sent.some(({ error }) => error)) process.exitCode = 1;
}

export function digestCommands(program: Command): void {
  withTraffic(serverCommand(program, "digest", "What got better and worse, what is new, and what is blind"))
    .option("--since <when>", "an age, a date or a time; it is compared with as long before (default: 7d)")
    .option("--send", "also send it to the channels under digest.notify in the server's settings")
    .action(digest);
}
