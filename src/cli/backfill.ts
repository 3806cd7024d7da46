import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../client/client.js";
import type { Backfill } from "../schemas/api/changes.js";
import { count, counted, dollars } from "../text/figures.js";
import { confirm } from "./confirm.js";
import { connect, type ServerFlags } from "./connection.js";
import { print, printReply, showProgress } from "./output.js";
import { when } from "./views/words.js";

export interface BackfillFlags extends ServerFlags {
  since?: string;
  dryRun?: boolean;
  yes?: boolean;
  wait: boolean;
}

const POLL_MS = 250;

function planText({ detectorVersion, from, total, done, judge }: Backfill): string {
  const work = `Detector version ${detectorVersion} has ${counted(total - done, "session")} to read, since ${when(from)}.`;
  if (!judge) return work;
  const cost = judge.costUsd === null ? "; the model's price is unknown" : `, for about ${dollars(judge.costUsd)}`;
  return `${work} The judge would get up to ${counted(judge.calls, "call")}${cost}.`;
}

async function follow(client: Client, started: Backfill): Promise<Backfill> {
  let run = started;
  try {
    while (run.state !== "done") {
      showProgress(`Backfilling: ${count(run.done)} of ${count(run.total)} sessions. Ctrl-C leaves it running.`);
      await sleep(POLL_MS);
      run = await client.getBackfill({ id: run.id });
    }
  } finally {
    showProgress("");
  }
  return run;
}

export async function backfill(id: string, flags: BackfillFlags): Promise<void> {
  const client = await connect(flags);
  const plan = await client.startBackfill({ id, since: flags.since, dryRun: true });
  if (flags.dryRun) return printReply(flags, plan, () => print(planText(plan)));
  if (plan.judge?.calls && !flags.yes) {
    if (!(await confirm(planText(plan)))) return;
  } else if (!flags.json) {
    print(planText(plan));
  }
  const started = await client.startBackfill({ id, since: flags.since });
  printReply(flags, flags.wait ? await follow(client, started) : started, ({ state, done }) => {
    if (state !== "done") return print(`Started. Run \`signals backfill ${id}\` again to follow it.`);
    const judged = plan.judge ? " The judge's answers arrive within its budget; until then they count as pending." : "";
    print(`Done: ${counted(done, "session")}.${judged}`);
  });
}
