import type { VNode } from "preact";
import type { RouteReply } from "../../../schemas/api/index.js";
import type { Release } from "../../../schemas/api/releases.js";
import { counted } from "../../text/numbers.js";
import { moment, msOf, period } from "../../text/times.js";

const HEIGHT = 32;
/** A day's trial would otherwise be a few huge bars. */
const FEWEST_STEPS = 24;

/** One for all the releases of a service, so that a rollout shows as one taking over from another. */
export interface Scale {
  fromMs: number;
  stepMs: number;
  steps: number;
  peak: number;
}

export function scaleOf(releases: Release[], { window, stepMs }: RouteReply<"listReleases">): Scale {
  const points = releases.flatMap((release) => release.points);
  const endMs = Math.ceil(msOf(window.to) / stepMs) * stepMs;
  const fromMs = points.reduce((first, { at }) => Math.min(first, msOf(at)), endMs - FEWEST_STEPS * stepMs);
  const peak = points.reduce((most, { sessions }) => Math.max(most, sessions), 1);
  return { fromMs, stepMs, steps: (endMs - fromMs) / stepMs, peak };
}

export function TrafficBars({ release, scale }: { release: Release; scale: Scale }): VNode {
  const { fromMs, stepMs, steps, peak } = scale;
  return (
    <svg
      class="release-traffic"
      viewBox={`0 0 ${steps} ${HEIGHT}`}
      preserveAspectRatio="none"
      role="img"
      aria-label={`It had sessions over ${period(release.ran.from, release.ran.to)}`}
    >
      {release.points.map(({ at, sessions }) => {
        const height = Math.max(1.5, (sessions / peak) * HEIGHT);
        return (
          <rect key={at} x={(msOf(at) - fromMs) / stepMs} y={HEIGHT - height} width="0.85" height={height}>
            <title>{`${moment(at)}: ${counted(sessions, "session")}`}</title>
          </rect>
        );
      })}
    </svg>
  );
}
