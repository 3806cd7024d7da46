import { type Command, InvalidArgumentError } from "commander";
import type { CalibrateFlags } from "../calibrate.js";
import { connect, type ServerFlags, serverCommand } from "../connection.js";
import { wholeNumber, withSelection } from "../flags.js";
import { print, printReply } from "../output.js";
import type { TestFlags } from "../test-examples.js";

function isMatch(text: string): boolean {
  if (/^(no[-_ ]?)?match$/i.test(text)) return text.toLowerCase() === "match";
  throw new InvalidArgumentError("Give match or no-match.");
}

async function label(
  id: string,
  session: string,
  match: boolean,
  flags: ServerFlags & { note?: string },
): Promise<void> {
  const client = await connect(flags);
  const reply = await client.labelSession({ id, session, match, note: flags.note });
  const { viewVerdict } = await import("../views/alignment.js");
  printReply(flags, reply, () => {
    print(`Labelled ${reply.sessionId} as ${match ? "a match" : "no match"} for ${id}.`);
    viewVerdict(reply);
  });
}

async function labels(id: string, flags: ServerFlags & { wrong?: boolean; contested?: boolean }): Promise<void> {
  const { peopleDisagree } = await import("../../schemas/api/calibration.js");
  const { viewLabels } = await import("../views/alignment.js");
  const chosen = (await (await connect(flags)).listLabels({ id })).labels.filter(
    (one) => (!flags.wrong || one.cell?.startsWith("false")) && (!flags.contested || peopleDisagree(one)),
  );
  printReply(flags, { labels: chosen }, viewLabels);
}

export function detectorCommands(program: Command): void {
  program
    .command("test [paths...]")
    .description("Check signal files and their examples, with no server (default: signals)")
    .option("--config <file>", "where a judge's settings are (default: signals.yaml)")
    .option("--skip-judges", "call no model")
    .option("--json", "print the results as JSON")
    .action(async (paths: string[], flags: TestFlags) =>
      (await import("../test-examples.js")).testSignals(paths, flags),
    );

  serverCommand(program, "label <id> <session>", "Record your own answer for one session")
    .argument("<answer>", "match or no-match", isMatch)
    .option("--note <text>", "why")
    .action(label);

  serverCommand(program, "labels <id>", "List a signal's labels, with each person's answer and note")
    .option("--wrong", "only those on which the detector is wrong")
    .option("--contested", "only those on which people disagree")
    .action(labels);

  withSelection(serverCommand(program, "calibrate <id>", "Label a random draw of sessions, and see the corrected rate"))
    .option("--limit <count>", "random sessions to label (default: 50)", wholeNumber)
    .option("--by <dimension>", "how to slice the disagreements (default: release)")
    .option("--report", "only show the figures; --json implies it")
    .action(async (id: string, flags: CalibrateFlags) => (await import("../calibrate.js")).calibrate(id, flags));
}
