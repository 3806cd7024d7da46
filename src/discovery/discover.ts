import type { Pipeline } from "../ingest/pipeline.js";
import { createPacer } from "../runtime/pacing.js";
import type { Discovery, FailureGroup } from "../schemas/api/discovery.js";
import { sha256 } from "../schemas/case-id.js";
import { messageOf } from "../schemas/errors.js";
import { windowReply } from "../schemas/selection.js";
import { iso, type Window } from "../schemas/time.js";
import { loadSessions } from "../sessions/stored-sessions.js";
import { chunksOf } from "../signal-store/store.js";
import { readSuspects } from "../warehouse/suspects.js";
import { clusterVectors } from "./clusters.js";
import { readCoverage } from "./coverage.js";
import type { Proposal } from "./drafts/file.js";
import { complaintProposal, failureProposal, groupDraft } from "./drafts/group.js";
import type { Embedder } from "./embeddings.js";
import { type CallFailure, type Complaint, callFailuresOf, complaintOf, oneLine, type Sighting } from "./failures.js";
import { readPoorScores } from "./poor-scores.js";

const SESSIONS_PER_READ = 100;
/** Grouping by meaning takes quadratic time, so it reads only this many of the newest sessions. */
const MAX_COMPLAINTS = 1000;
const MAX_GROUPS = 200;
const EXAMPLES = 3;
/** A preview of a group's draft is sure to read this many of its sessions. */
const PREVIEWED = 20;
const EXAMPLE_LENGTH = 300;
const ID_LENGTH = 8;

type BySignature = Map<string, [CallFailure, ...CallFailure[]]>;

function addBySignature(groups: BySignature, failures: CallFailure[]): BySignature {
  for (const failure of failures) {
    if (!groups.get(failure.signature)?.push(failure)) groups.set(failure.signature, [failure]);
  }
  return groups;
}

interface Gathered {
  examined: number;
  covered: number;
  bySignature: BySignature;
  complaints: Complaint[];
}

async function gather(pipeline: Pipeline, keys: string[], withCovered: boolean): Promise<Gathered> {
  const gathered: Gathered = { examined: 0, covered: 0, bySignature: new Map(), complaints: [] };
  const coverageOf = withCovered ? undefined : await readCoverage(pipeline, keys);
  const pace = createPacer();
  for (const chunk of chunksOf(keys, SESSIONS_PER_READ)) {
    const sessions = await loadSessions(pipeline, chunk);
    for (const key of chunk) {
      const session = sessions.get(key);
      if (!session) continue;
      gathered.examined++;
      const coverage = await coverageOf?.(key, session);
      const own = addBySignature(new Map(), callFailuresOf(key, session));
      for (const failures of own.values()) {
        if (await coverage?.covers(failures)) gathered.covered += failures.length;
        else addBySignature(gathered.bySignature, failures);
        await pace();
      }
      if (!own.size && coverage?.isMatched) gathered.covered++;
      else if (!own.size) gathered.complaints.push(complaintOf(key, session));
      await pace();
    }
  }
  return gathered;
}

/** The examples are the first members from different sessions. */
function groupOf(id: string, by: FailureGroup["by"], members: Sighting[], proposal: Proposal): FailureGroup {
  const bySession = new Map(members.map((member) => [member.sessionKey, member]));
  const times = members.map((member) => member.atMs).sort((a, b) => a - b);
  return {
    id,
    by,
    ...groupDraft(id, proposal),
    occurrences: members.length,
    sessions: bySession.size,
    users: new Set(members.flatMap((member) => member.userId || [])).size,
    firstSeenAt: iso(times[0] ?? 0),
    lastSeenAt: iso(times.at(-1) ?? 0),
    sessionKeys: [...bySession.keys()].slice(0, PREVIEWED),
    examples: [...bySession.values()].slice(0, EXAMPLES).map(({ sessionId, sessionKey, seq, atMs, text }) => ({
      sessionId,
      sessionKey,
      seq,
      at: iso(atMs),
      text: oneLine(text, EXAMPLE_LENGTH),
    })),
  };
}

async function groupByMeaning(
  complaints: Complaint[],
  embedder: Embedder | undefined,
  similarity: number | undefined,
): Promise<{ groups: FailureGroup[]; model: string | null; problem: string | null }> {
  if (!embedder) return { groups: [], model: null, problem: null };
  const readable = complaints.filter((complaint) => complaint.gist).slice(0, MAX_COMPLAINTS);
  if (readable.length < 2) {
    const isBlank = complaints.length >= 2;
    return { groups: [], model: null, problem: isBlank ? "They hold no message text; see signals status." : null };
  }
  let vectors: Float32Array[];
  try {
    vectors = await embedder.embed(readable.map((complaint) => complaint.gist));
  } catch (error) {
    return { groups: [], model: null, problem: messageOf(error) };
  }
  const clusters = (await clusterVectors(vectors, similarity)).filter((cluster) => cluster.length > 1);
  const groups = clusters.map((cluster) => {
    const members = cluster.flatMap((index) => readable[index] ?? []);
    // Named after its oldest session, so that the id holds while new ones join.
    const id = sha256(readable[Math.max(...cluster)]?.sessionKey ?? "").slice(0, ID_LENGTH);
    return groupOf(id, "meaning", members, complaintProposal(members));
  });
  return { groups, model: embedder.model, problem: null };
}

export interface DiscoverOptions {
  window: Window;
  limit: number;
  /** Also groups the failures that a signal covers. */
  all: boolean;
  /** Without one, nothing is grouped by meaning. */
  embedder: Embedder | undefined;
}

export async function discover(
  pipeline: Pipeline,
  { window, limit, all, embedder }: DiscoverOptions,
): Promise<Discovery> {
  const poorScores = await readPoorScores(pipeline, window);
  const keys = await readSuspects(pipeline.warehouse, { window, poorScores, limit: limit + 1 });
  const { examined, covered, bySignature, complaints } = await gather(pipeline, keys.slice(0, limit), all);
  const largest = [...bySignature].sort(([, a], [, b]) => b.length - a.length).slice(0, MAX_GROUPS);
  const exact = largest.map(([signature, failures]) => {
    const id = signature.slice(0, ID_LENGTH);
    return groupOf(id, "signature", failures, failureProposal(failures));
  });
  const { groups, model, problem } = await groupByMeaning(complaints, embedder, pipeline.config.discovery.similarity);
  const ungrouped = groups.reduce((rest, group) => rest - group.sessions, complaints.length);
  return {
    window: windowReply(window),
    examined,
    limited: keys.length > limit,
    covered,
    meaning: { sessions: complaints.length, ungrouped, model, problem },
    groups: [...exact, ...groups]
      .sort((a, b) => b.sessions - a.sessions || b.occurrences - a.occurrences || a.id.localeCompare(b.id))
      .slice(0, MAX_GROUPS),
  };
}
