/** Finds where a canary runs, and the release to hold it against. */
import { InputError } from "../../schemas/errors.js";
import type { Selection } from "../../schemas/selection.js";
import type { Fleet } from "../../signal-store/releases/fix.js";
import { releaseNamedBy } from "../../signal-store/releases/order.js";
import type { Rivals } from "../../warehouse/canary.js";
import type { TrafficStep } from "../../warehouse/traffic.js";
import { nearestHint } from "../releases/fleet.js";
import { busiest, named, orderOf, productionTest, spellingOf } from "../releases/traffic.js";

export interface Request {
  release: string;
  against?: string | undefined;
  window: Selection;
}

export interface Choice {
  /** Undefined while there is nothing to compare. The notes then say why. */
  rivals?: Rivals;
  notes: string[];
}

function whyAbsent(release: string, { environment, service }: Selection, { deployments }: Fleet): string {
  const isNamed = releaseNamedBy(release);
  const seen = deployments.filter((one) => isNamed(one.release));
  if (!seen.length) return `The release ${release} has not been seen.${nearestHint(release, deployments)}`;
  const where = [service && ` of ${service}`, environment && ` in ${environment}`].filter(Boolean).join("");
  const places = [...new Set(seen.map((one) => `${named(one.service)} in ${named(one.environment)}`))];
  return `No session${where} on ${release} has been evaluated in this window yet. Its spans came from ${places.join(", ")}.`;
}

/** Of the releases that ran beside the canary, the busiest earlier one, or else the busiest. */
function usualRival(canary: string, beside: TrafficStep[], fleet: Fleet): string | undefined {
  const order = orderOf(beside[0]?.service ?? "", beside, fleet);
  const candidates = busiest(beside, "release").filter((name) => name && name !== canary);
  const isEarlier = (name: string): boolean =>
    order.isBefore(name, canary) || order.arrivalMs(name) < order.arrivalMs(canary);
  return candidates.find(isEarlier) ?? candidates[0];
}

function choiceIn(traffic: TrafficStep[], canary: string, { against, window }: Request, fleet: Fleet): Choice {
  const own = traffic.filter((step) => step.release === canary);
  const canaryHours = new Set(own.map((step) => step.startMs));
  const beside = traffic.filter((step) => canaryHours.has(step.startMs));
  const other = against ? spellingOf(against, beside) : usualRival(canary, beside, fleet);
  if (other === canary) throw new InputError(`${canary} cannot be held against itself. Name the release before it.`);
  if (other === undefined) {
    const why =
      against && !spellingOf(against, traffic)
        ? whyAbsent(against, window, fleet)
        : `${against ? `${against} has not` : "No other release has"} run in the same hours as ${canary}, and a ` +
          "canary needs both side by side. To compare different hours, use: signals compare";
    return { notes: [why] };
  }
  const hours = beside.filter((step) => step.release === other).map((step) => step.startMs);
  return { rivals: { window: { ...window, hours }, canary, other }, notes: [] };
}

/** `traffic` is hourly, and covers the request's window. */
export function chooseRivals(traffic: TrafficStep[], request: Request, fleet: Fleet): Choice {
  const { release, against, window } = request;
  const isNamed = releaseNamedBy(release);
  const everywhere = traffic.filter((step) => isNamed(step.release));
  if (!everywhere.length) return { notes: [whyAbsent(release, window, fleet)] };
  // A deploy job asks before production has seen the release, and a pass in staging would then be a false green.
  const isProduction = productionTest(fleet);
  const own = everywhere.filter((step) => window.environment || isProduction(step.environment));
  if (!own.length) {
    const names = busiest(everywhere, "environment").map(named).join(", ");
    return { notes: [`${release} has sessions only in ${names}. To judge it outside production, give --environment.`] };
  }
  const services = busiest(own, "service");
  const hasRival = (name: string): boolean =>
    Boolean(
      against &&
        spellingOf(
          against,
          traffic.filter((step) => step.service === name),
        ),
    );
  const [service, ...more] = services.some(hasRival) ? services.filter(hasRival) : services;
  if (more.length) {
    throw new InputError(`${services.map(named).join(" and ")} have each run ${release}. Name one with --service.`);
  }
  const ofService = own.filter((step) => step.service === service);
  const canary = spellingOf(release, ofService) ?? release;
  const environments = busiest(
    ofService.filter((step) => step.release === canary),
    "environment",
  );
  const choices = environments.map((environment) => {
    const there = traffic.filter((step) => step.service === service && step.environment === environment);
    return choiceIn(there, canary, { ...request, window: { ...window, service, environment } }, fleet);
  });
  const choice = choices.find(({ rivals }) => rivals) ?? choices[0] ?? { notes: [] };
  const left = environments.filter((name) => name !== choice.rivals?.window.environment);
  if (choice.rivals && left.length) {
    choice.notes.push(`${canary} also runs in ${left.map(named).join(", ")}. Ask about each with --environment.`);
  }
  return choice;
}
