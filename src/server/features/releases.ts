import { judgeCanary } from "../../measures/canary/canary.js";
import { listReleases } from "../../measures/releases/list.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";
import { windowOf } from "../window.js";

export function releases(context: Context): Feature {
  return {
    handlers: {
      listReleases: ({ limit, ...span }) => listReleases(context, { window: windowOf(span, context.now()), limit }),
      getCanary({ release, against, margin, signals = [], ...span }) {
        const ids = [signals].flat().flatMap((list) => list.match(/[^\s,]+/g) ?? []);
        return judgeCanary(context, { release, against, margin, ids, window: windowOf(span, context.now()) });
      },
    },
  };
}
