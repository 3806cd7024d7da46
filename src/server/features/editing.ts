/** Signals as text: reading, checking and saving a file's worth, and renaming and deleting. */
import { z } from "zod";
import { parseYaml } from "../../runtime/yaml-file.js";
import type { Problem, SignalText } from "../../schemas/api/editing.js";
import { InputError } from "../../schemas/errors.js";
import { detectorKindOf, type SignalDefinition } from "../../schemas/signal.js";
import { iso } from "../../schemas/time.js";
import { loadBuiltIns } from "../../signal-files/built-ins.js";
import { parseSignalText, type SignalFile } from "../../signal-files/read.js";
import { editText, signalText } from "../../signal-files/write.js";
import { formerIdsOf } from "../../signal-store/signals/former-ids.js";
import { countWork, deleteSignal, renameSignal } from "../../signal-store/signals/rename.js";
import { findSignal, getSignal, listSignals, type StoredSignal } from "../../signal-store/signals/signals.js";
import { readWriter } from "../../signal-store/signals/writers.js";
import { applyDefinition, channelProblem } from "../apply.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";

const TEXT_NAME = "signal";

/** The reader of files puts each mistake on a line that starts with the file's name and a line number. */
function problemsOf({ message }: InputError): Problem[] {
  return message.split(new RegExp(`^(?=${TEXT_NAME}:\\d+: )`, "m")).map((part) => {
    const [start = "", line = 1] = new RegExp(`^${TEXT_NAME}:(\\d+): `).exec(part) ?? [];
    return { line: Number(line), message: part.slice(start.length).trimEnd() };
  });
}

/** What was typed stays as it was typed, unless the signal has been renamed since. */
function withId(text: string, id: string): string {
  const isSame = z.object({ id: z.literal(id) }).safeParse(parseYaml(text, TEXT_NAME).value).success;
  return isSame ? text : editText(text, [[["id"], id]]);
}

export function editing(context: Context): Feature {
  const { store, config, now } = context;
  let builtIns: Promise<SignalFile[]> | undefined;

  async function fileOf(signal: StoredSignal): Promise<SignalText> {
    const { id, definition } = signal;
    const { source, actor, atMs, text, revision, hadFile } = await readWriter(store.db, signal);
    return {
      id,
      yaml: text === null ? signalText(definition) : withId(text, id),
      definition,
      revision,
      writtenBy: { source, actor, at: iso(atMs) },
      hadFile: hadFile === 1,
      ignored: signal.status === "ignored",
      formerIds: await formerIdsOf(store.db, id),
    };
  }

  async function definitionOf({
    yaml,
    editing,
  }: {
    yaml: string;
    editing?: string | undefined;
  }): Promise<SignalDefinition> {
    const definition = await parseSignalText(yaml, TEXT_NAME);
    const { id } = definition;
    const problemAt = (path: string[], cause: string): InputError => parseYaml(yaml, TEXT_NAME).problem(path, cause);
    if (editing === undefined && (await findSignal(store.db, id))) {
      throw problemAt(["id"], `there is a signal "${id}" already. Choose another id, or edit that one.`);
    }
    if (editing !== undefined && (await getSignal(store.db, editing)).id !== id) {
      throw problemAt(["id"], `this is the signal "${editing}". Rename it to change its id and keep its history.`);
    }
    const problem = channelProblem(config, definition);
    if (problem) throw problemAt(["alert", "notify"], problem);
    return definition;
  }

  return {
    handlers: {
      getSignalFile: async ({ id }) => fileOf(await getSignal(store.db, id)),
      listSignalFiles: async () => ({ signals: await Promise.all((await listSignals(store.db)).map(fileOf)) }),
      async checkSignalFile({ basedOn, ...text }, { actor }) {
        try {
          const signal = await definitionOf(text);
          const options = { actor, source: "screen", basedOn, backfill: true, dryRun: true } as const;
          return { problems: [], signal, plan: await applyDefinition(context, signal, options) };
        } catch (error) {
          if (error instanceof InputError) return { problems: problemsOf(error), signal: null, plan: null };
          throw error;
        }
      },
      async saveSignalFile({ basedOn, backfill, ...text }, { actor }) {
        const definition = await definitionOf(text);
        // A new signal is based on nothing, so it cannot replace one that someone created a moment ago.
        const claim = { source: "screen", basedOn: text.editing === undefined ? "" : basedOn } as const;
        return applyDefinition(context, definition, { ...claim, actor, backfill, text: text.yaml });
      },
      async renameSignal({ id, newId }, { actor }) {
        await store.transaction(async (tx) =>
          renameSignal(tx, await getSignal(tx, id), newId, { actor, nowMs: now() }),
        );
        return { id: newId, formerId: id };
      },
      async deleteSignal({ id, dryRun }, { actor }) {
        const lost = await store.transaction(async (tx) => {
          const [signal, work] = [await getSignal(tx, id), await countWork(tx, id)];
          if (!dryRun) await deleteSignal(tx, signal, { actor, nowMs: now() });
          return work;
        });
        if (!dryRun) context.log.info({ actor, signal: id, ...lost }, "deleted a signal");
        return { id, dryRun, ...lost };
      },
      async listBuiltIns() {
        builtIns ??= loadBuiltIns();
        const present = new Set((await listSignals(store.db)).map(({ id }) => id));
        const signals = (await builtIns).map(({ text, definition: signal }) => {
          const { id, name, definition, tags } = signal;
          return {
            id,
            name,
            definition,
            tags,
            detectorKind: detectorKindOf(signal),
            yaml: text,
            added: present.has(id),
          };
        });
        return { signals };
      },
    },
  };
}
