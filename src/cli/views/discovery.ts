import type { Discovery } from "../../schemas/api/discovery.js";
import { count, counted } from "../../text/figures.js";
import { clip, print, printTable, printWarnings } from "../output.js";
import { when } from "./words.js";

const SHOWN_GROUPS = 20;

function notesOf({ limited, covered, meaning, groups }: Discovery): string[] {
  const alone = `${counted(meaning.ungrouped, "session")} with a poor score`;
  return [
    groups.length > SHOWN_GROUPS && `Smaller groups not shown: ${count(groups.length - SHOWN_GROUPS)}. Add --json.`,
    limited && "Only the newest sessions were read. Raise --limit to read more.",
    covered > 0 && `Signals already cover ${counted(covered, "failure")}. Add --all to group those too.`,
    meaning.problem
      ? `${alone} could not be grouped. ${meaning.problem}`
      : meaning.ungrouped > 0 && `${alone} fit no group.`,
  ].flatMap((note) => note || []);
}

export function printDiscovery(discovery: Discovery): void {
  const { examined, groups } = discovery;
  print(`${counted(groups.length, "group")} in ${counted(examined, "session")} with a failed call or a poor score.`);
  for (const group of groups.slice(0, SHOWN_GROUPS)) {
    const size = [
      counted(group.sessions, "session"),
      counted(group.occurrences, "occurrence"),
      counted(group.users, "user"),
    ];
    print();
    print({ text: `${group.id}  ${clip(group.title, 110)}`, style: "bold" });
    print(`  ${size.join(", ")}; grouped by ${group.by}; last seen ${when(group.lastSeenAt)}`);
    printTable(
      group.examples.map(({ sessionId, text }) => [{ text: clip(sessionId, 40), style: "dim" }, clip(text, 90)]),
      { indent: "  " },
    );
  }
  print();
  printWarnings(notesOf(discovery));
  if (groups[0]) print(`Turn a group into a draft signal file with: signals discover --draft ${groups[0].id}`);
}
