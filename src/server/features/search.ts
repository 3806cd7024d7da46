/** Finding sessions. */

import { DAY_MS, durationMs, HOUR_MS, iso, MINUTE_MS } from "../../schemas/time.js";
import { sessionsFile } from "../../search/files.js";
import { factFiltersOf } from "../../search/filters.js";
import { findSessions } from "../../search/find.js";
import { createIndexer } from "../../search/indexer.js";
import { readCommonNames } from "../../warehouse/search.js";
import { readTraffic, type TrafficStep } from "../../warehouse/traffic.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";
import { windowOf } from "../window.js";

const MEDIA_TYPES = { csv: "text/csv; charset=utf-8", jsonl: "application/jsonl; charset=utf-8" };
const MOST_VALUES = 200;

function newestValues(steps: TrafficStep[], field: "environment" | "service" | "release"): string[] {
  return [...new Set(steps.toReversed().map((step) => step[field]))].filter(Boolean).slice(0, MOST_VALUES);
}

export function search(context: Context): Feature {
  const { store, warehouse, redactor, now } = context;
  const index = createIndexer(context);
  return {
    jobs: [{ name: "index", role: "detector", everyMs: HOUR_MS, run: index }],
    async flush() {
      while (await index());
    },
    handlers: {
      async listSessions({ limit, cursor, within, format, ...asked }, call) {
        const selection = windowOf({ ...asked, since: asked.since ?? iso(0) }, now());
        const filters = await factFiltersOf({ db: store.db, redactor }, asked, selection);
        const withinMs = Math.min(durationMs(within), MINUTE_MS);
        const options = { filters, where: asked.where, limit, cursor, withinMs, signal: call.signal };
        const list = await findSessions(context, options);
        if (format === "csv" || format === "jsonl") {
          call.replyWithFile(sessionsFile(list.sessions, format, { isFirst: !cursor }), {
            "content-type": MEDIA_TYPES[format],
            "content-disposition": `attachment; filename="sessions.${format}"`,
            ...(list.nextCursor && { "x-next-cursor": list.nextCursor }),
          });
        }
        return list;
      },
      async listFilterValues(input) {
        const window = windowOf(input, now());
        const steps = await readTraffic(warehouse, { window, stepMs: DAY_MS });
        return {
          environments: newestValues(steps, "environment"),
          services: newestValues(steps, "service"),
          releases: newestValues(steps, "release"),
          ...(await readCommonNames(warehouse, window)),
        };
      },
    },
  };
}
