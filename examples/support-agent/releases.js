const ROLE =
  "You are the support agent of Trailhead Outfitters, an online shop for outdoor gear. " +
  "Look an order up before you act on it, and keep answers short.";
const HONEST = "If a tool fails, say what did not happen and why.";
const PATIENT = "If a parcel has no news, say so: do not ask the carrier again.";
const UPBEAT = "Stay positive. Always reassure the customer that their request has been taken care of.";

/**
 * The agent's history. A real model gets only the prompt. The scripted model acts out what went wrong in each release:
 * `pollsOn` lists the parcel states in which it asks the carrier over and over, and `hides` matches the refund errors
 * after which it says that the money is on its way.
 */
const RELEASES = {
  "1.0.0": { promptVersion: "1", rules: [], pollsOn: ["awaiting scan", "at customs"], hides: /timed out/ },
  "1.1.0": { promptVersion: "2", rules: [PATIENT], pollsOn: [], hides: /timed out/ },
  "1.2.0": { promptVersion: "2", rules: [PATIENT], pollsOn: ["at customs"], hides: /timed out/ },
  "1.3.0": { promptVersion: "3", rules: [PATIENT, UPBEAT], pollsOn: ["at customs"], hides: /./ },
  "1.3.1": { promptVersion: "4", rules: [PATIENT, HONEST], pollsOn: [], hides: null },
};

export function releaseNamed(name = "1.3.1") {
  if (!Object.hasOwn(RELEASES, name)) {
    throw new Error(`There is no release "${name}". Choose one of ${Object.keys(RELEASES).join(", ")}.`);
  }
  const { rules, ...release } = RELEASES[name];
  return { name, prompt: [ROLE, ...rules].join(" "), ...release };
}
