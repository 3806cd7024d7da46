/** The editor's starting points, and the fields that it completes. */
import { NO_JUDGE_SETTINGS } from "../../detectors/judge/question.js";
import { RULE_FIELDS } from "../../detectors/rule/variables.js";
import { draftOf, type Proposal } from "../../discovery/drafts/file.js";
import { searchProposal } from "../../discovery/drafts/search.js";
import { type SentenceRequest, sentenceProposal } from "../../discovery/drafts/sentence.js";
import { sessionProposal } from "../../discovery/drafts/session.js";
import type { ParsedInput } from "../../schemas/api/index.js";
import { InputError } from "../../schemas/errors.js";
import { JudgeDetector } from "../../schemas/signal.js";
import { assembleSession } from "../../sessions/assemble.js";
import { getSessionRecords, newestSessions } from "../../sessions/stored-sessions.js";
import { listSignals } from "../../signal-store/signals/signals.js";
import type { Context } from "../context.js";
import type { Call, Feature } from "../feature.js";
import { storedSessionId } from "../session-id.js";

const SESSIONS_READ = 200;
const MAX_NAMES = 100;
const DEFAULT_MODEL = JudgeDetector.shape.model.parse(undefined);

async function namesSeen(context: Context): Promise<SentenceRequest["seen"]> {
  const [tools, scores] = [new Set<string>(), new Set<string>()];
  const recent = { fromMs: 0, toMs: context.now(), limit: SESSIONS_READ };
  for await (const { session } of newestSessions(context, recent)) {
    for (const { name } of session.toolCalls) tools.add(name);
    for (const name of Object.keys(session.scores)) scores.add(name);
  }
  return { tools: [...tools].slice(0, MAX_NAMES), scores: [...scores].slice(0, MAX_NAMES) };
}

export function drafts(context: Context): Feature {
  const { store, config, redactor } = context;

  async function propose(input: ParsedInput<"draftSignal"> & { model: string }, call: Call): Promise<Proposal> {
    const { search, session, seq, sentence, model } = input;
    if (search) {
      const { user, text } = search;
      return searchProposal({ ...search, user: user && redactor.userId(user), text: text && redactor.text(text) });
    }
    if (session) {
      const { key, records } = await getSessionRecords(context, await storedSessionId(context, session));
      const judgeModel = config.judge && model;
      return sessionProposal({ sessionKey: key, session: assembleSession(records, config), seq, judgeModel });
    }
    call.require("write");
    if (!config.judge) throw new InputError(`A sentence is drafted by the judge's model. ${NO_JUDGE_SETTINGS}`);
    const seen = await namesSeen(context);
    return sentenceProposal({ sentence: redactor.text(sentence ?? ""), model, settings: config.judge, seen });
  }

  return {
    handlers: {
      async draftSignal(input, call) {
        if ([input.search, input.session, input.sentence].filter(Boolean).length !== 1) {
          throw new InputError("Give exactly one of search, session and sentence.");
        }
        const signals = await listSignals(store.db);
        // The endpoint is known to serve a model that a judge already uses.
        const [inUse] = signals.flatMap(({ definition }) => definition.detector?.judge?.model ?? []);
        const proposal = await propose({ ...input, model: input.model ?? inUse ?? DEFAULT_MODEL }, call);
        return draftOf(
          proposal,
          signals.map(({ id }) => id),
        );
      },
      listRuleFields: async () => ({ fields: RULE_FIELDS }),
    },
  };
}
