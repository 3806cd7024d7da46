import { mergeIntoDataset } from "../regression/dataset.js";
import { datasetFileOf } from "../regression/paths.js";
import { shellWord, shortId } from "../regression/queue/wording.js";
import { InputError } from "../schemas/errors.js";
import { counted } from "../text/figures.js";
import { connectPatiently, type ServerFlags } from "./connection.js";
import { type SelectionFlags, selectionOf } from "./flags.js";
import { clip, print, printReply, whileShowing } from "./output.js";

const MAX_SKIPS_SHOWN = 5;

interface PromoteFlags extends ServerFlags, SelectionFlags {
  limit?: number;
  session?: string[];
  examples?: boolean;
  labelled?: boolean;
  pull?: boolean;
  out?: string;
}

export async function promote(id: string, flags: PromoteFlags): Promise<void> {
  const { limit, session, examples, labelled } = flags;
  const choice = { limit, session, examples, labelled, ...selectionOf(flags) };
  if (flags.pull && Object.values(choice).some((value) => value !== undefined)) {
    throw new InputError("--pull adds no case, so it takes none of the options that choose sessions.");
  }
  const api = await connectPatiently(flags);
  const promotion = flags.pull ? undefined : await whileShowing("Cutting cases", api.promoteCases({ id, ...choice }));
  const reply = promotion ?? (await api.listCases({ id }));
  const file = flags.out ?? datasetFileOf(reply.signal);
  const withdrawnIds = reply.withdrawn.map((one) => one.id);
  const { added, removed, total, version } = mergeIntoDataset(file, reply.cases, withdrawnIds);
  printReply(flags, reply, () => {
    const skipped = promotion?.skipped ?? [];
    for (const { session, reason } of skipped.slice(0, MAX_SKIPS_SHOWN)) {
      print({ text: "Skipped ", style: "yellow" }, `${clip(session, 60)}: ${clip(reason, 240)}`);
    }
    if (skipped.length > MAX_SKIPS_SHOWN) print(`Skipped ${skipped.length - MAX_SKIPS_SHOWN} more; --json lists them.`);
    for (const { name, reason } of reply.withdrawn.filter((one) => removed.includes(one.id))) {
      print({ text: "Removed ", style: "yellow" }, `${clip(name, 100)}: ${clip(reason, 240)}`);
    }
    if (promotion?.reason) print(promotion.reason);
    if (total === 0) return print(`"${id}" has no cases yet. \`signals occurrences ${id}\` lists what it has matched.`);
    print(`Added ${counted(added, "case")} to ${file}. It has ${total}, at version ${shortId(version)}.`);
    print({ text: `Next: signals replay ${shellWord(file)} --command "YOUR AGENT"`, style: "dim" });
  });
}
