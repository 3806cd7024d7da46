/** The rollup that tells the alert who and what is behind its counts. */
import { HOUR_MS, MINUTE_MS } from "../../schemas/time.js";
import { IS_EVALUATED, PLACE } from "../selection.js";
import type { Rollup } from "./rollup.js";

/** The bounds of one place. Beyond them a session loses its rarest labels, and still counts. */
const MAX_KEYS = 30;
const MAX_KINDS = 100;
/** For each detector, the users with the most matches. A further one has too small a part in the hour to matter. */
const NAMED_USERS = 10;
/** Among more matches than this, a user with only one is not named. */
const FEW_MATCHES = 4;
/** An id with this share of the sessions is named even without a match, as it may stand for everyone. */
const LARGE_USER = 0.25;

const LABELS = `arrayFilter(label -> label.2 != '', arrayConcat(
  [('promptVersion', toString(promptVersion))], arrayMap(one -> ('model', toString(one)), models),
  arraySort(arrayMap((name, one) -> (toString(name), one), mapKeys(cohorts), mapValues(cohorts)))))`;

const commonLabels = (facts: string): string => `
  SELECT ${PLACE}, groupArray(label) AS common FROM (
    SELECT ${PLACE}, label FROM ${facts} ARRAY JOIN ${LABELS} AS label GROUP BY ${PLACE}, label
    ORDER BY count() DESC, label LIMIT ${MAX_KEYS} BY ${PLACE}, label.1)
  GROUP BY ${PLACE}`;

/** For which detectors each user is named. The empty name stands for all. */
const namedUsers = (facts: string): string => `
  SELECT ${PLACE}, userHash, groupArray(name) AS namedFor FROM (
    SELECT * FROM (
      SELECT ${PLACE}, name, userHash, count() AS size, sum(size) OVER (PARTITION BY ${PLACE}, name) AS total
      FROM ${facts} ARRAY JOIN arrayPushFront(matched, '') AS name GROUP BY ${PLACE}, name, userHash)
    WHERE userHash != 0 AND if(name = '', size >= ${LARGE_USER} * total, size > 1 OR total <= ${FEW_MATCHES})
    ORDER BY size DESC, userHash LIMIT ${NAMED_USERS} BY ${PLACE}, name)
  GROUP BY ${PLACE}, userHash`;

const COUNTS = ["evaluated", "matches", "liveEvaluated", "liveMatches"];

/** `labels` is a JSON list of dimensions and keys, and `user` is 0 for all who are not named. */
export const kindsBy = (stepMs: number): Rollup => ({
  name: "kinds",
  columns: {
    detector: "LowCardinality(String)",
    release: "LowCardinality(String)",
    labels: "LowCardinality(String)",
    user: "UInt32",
    minute: "UInt8",
    ...Object.fromEntries(COUNTS.map((name) => [name, "UInt32"])),
  },
  cells: ({ facts, afterMs }) => `
    SELECT ${PLACE}, detector, release, if(kindRank <= ${MAX_KINDS}, toJSONString(arrayMap(one -> [one.1, one.2], kept)), '[]') AS labels,
      toUInt32(if(hasAny(detectorsNaming, [detector, '']), namedUser, 0)) AS user, minute,
      ${COUNTS.map((name) => `sum(${name}OfOne) AS ${name}`)}
    FROM (
      SELECT *, dense_rank() OVER (PARTITION BY ${PLACE} ORDER BY kindSize DESC, release, kept) AS kindRank FROM (
        SELECT ${PLACE}, release, kept, minute, namedUser, any(namedFor) AS detectorsNaming, any(detectors) AS names,
          ${COUNTS.map((name) => `sumForEach(${name}Flags) AS ${name}OfEach`)},
          sum(count()) OVER (PARTITION BY ${PLACE}, release, kept) AS kindSize
        FROM (
          SELECT ${PLACE}, release, userHash, ${LABELS} AS given, intDiv(endedMs - hourMs, ${stepMs}) * ${stepMs / MINUTE_MS} AS minute,
            verdicts.detector AS detectors, cityHash64(verdicts.detector) AS list,
            arrayMap(status -> status ${IS_EVALUATED}, verdicts.status) AS evaluatedFlags,
            arrayMap(status -> status = 'match', verdicts.status) AS matchesFlags,
            arrayMap((flag, live) -> flag AND live AND endedMs > ${afterMs}, evaluatedFlags, verdicts.live) AS liveEvaluatedFlags,
            arrayMap((flag, fresh, lastMs) -> flag AND fresh AND lastMs > ${afterMs},
              matchesFlags, liveEvaluatedFlags, verdicts.lastMs) AS liveMatchesFlags
          FROM ${facts}) AS sessions
        LEFT JOIN (${commonLabels(facts)}) AS labelled USING (${PLACE})
        LEFT JOIN (${namedUsers(facts)}) AS named USING (${PLACE}, userHash)
        GROUP BY ${PLACE}, release, arrayFilter(label -> has(common, label), given) AS kept, minute, list,
          if(empty(namedFor), 0, userHash) AS namedUser))
    ARRAY JOIN names AS detector, ${COUNTS.map((name) => `${name}OfEach AS ${name}OfOne`)}
    GROUP BY ${PLACE}, detector, release, labels, user, minute HAVING evaluated > 0`,
});

/** Only the last days are needed by five minutes, and storing all of them so would take as much room as the facts. */
export const KINDS = kindsBy(HOUR_MS);
