import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Command } from "commander";
import type { Discovery } from "../../schemas/api/discovery.js";
import { InputError, messageOf } from "../../schemas/errors.js";
import { connect, type ServerFlags, serverCommand } from "../connection.js";
import { type TrafficFlags, wholeNumber, withTraffic } from "../flags.js";
import { print, printReply, whileShowing } from "../output.js";
import { printDiscovery } from "../views/discovery.js";

interface DiscoverFlags extends ServerFlags, TrafficFlags {
  since?: string;
  limit?: number;
  all?: boolean;
  draft?: string;
  out?: string;
}

/** Not `signals/`, which the server applies at start: a person must move a draft there. */
const DRAFTS_FOLDER = "drafts";
/** A judge's preview reads few sessions, so it is told of some of its group's. */
const NAMED_SESSIONS = 5;

function writeDraft({ groups }: Discovery, id: string, flags: DiscoverFlags): void {
  const group = groups.find((candidate) => candidate.id === id.trim().toLowerCase());
  if (!group) {
    throw new InputError(`There is no group "${id}". List the groups again, with the same options.`);
  }
  const file = flags.out ?? join(DRAFTS_FOLDER, `${group.draft.id}.yaml`);
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, group.draft.yaml, { flag: "wx" });
  } catch (error) {
    throw new InputError(
      `Cannot write a new file ${file} (${messageOf(error).split(",")[0]}). Name another with --out.`,
    );
  }
  printReply(flags, { ...group, file }, () => {
    print(`Wrote ${file}. It is not a signal yet.`);
    const named = group.by === "meaning" ? ` --session ${group.sessionKeys.slice(0, NAMED_SESSIONS).join(" ")}` : "";
    print(`Edit it, try it with: signals preview ${file}${named}`);
    print("Then move it to signals/ and run: signals apply");
  });
}

export function discoveryCommands(program: Command): void {
  withTraffic(serverCommand(program, "discover", "Group the failures that no signal covers"))
    .option("--since <when>", "an age, a date or a time (default: 30d)")
    .option("--limit <sessions>", "the most sessions to read, newest first (default: 2000)", wholeNumber)
    .option("--all", "include the failures that a signal covers")
    .option("--draft <group>", "write a draft signal file for this group")
    .option("--out <file>", `where the draft goes (default: ${DRAFTS_FOLDER}/<id>.yaml)`)
    .action(async (flags: DiscoverFlags) => {
      const { since, environment, service, limit, all, draft, out } = flags;
      if (out && !draft) throw new InputError("--out names the file of a draft. Add --draft with a group's id.");
      const reply = await whileShowing(
        "Grouping failures",
        (await connect(flags)).discover({ since, environment, service, limit, all }),
      );
      if (draft === undefined) printReply(flags, reply, printDiscovery);
      else writeDraft(reply, draft, flags);
    });
}
